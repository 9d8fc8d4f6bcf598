#include "cloud/deploy/archive.h"

#include <stdlib.h>
#include <unistd.h>

#include "farm/runs/run_copy.h"
#include "net/files/weight_file.h"

static bool stage_make(const char *parent, Path *stage, Error *error) {
    *stage = path_format("%s/.flipfarm.XXXXXX", parent);
    return mkdtemp(stage->text) || error_errno(error, "cannot make a folder in %s", parent);
}

static void stage_remove(const Path *stage) {
    Error ignored;
    tool_run(&(ToolCall){.words = WORDS("rm", "-rf", "--", stage->text)}, &ignored);
}

// It has no name, so nothing is left of it once it is closed.
static FILE *open_archive(const Path *stage, Error *error) {
    Path path = path_format("%s/archive.tar", stage->text);
    FILE *file = fopen(path.text, "w+be");
    if (!file)
        error_errno(error, "cannot write %s", path.text);
    unlink(path.text);
    return file;
}

static bool rewind_archive(FILE *archive, Error *error) {
    return fseek(archive, 0, SEEK_SET) == 0 || error_errno(error, "cannot read an archive back");
}

typedef struct {
    const char *run_folder;
    const Model *weights;
    const atomic_bool *stop;
} Seed;

static bool stage_seed(void *context, const Path *stage, Error *error) {
    const Seed *seed = context;
    Hash origin;
    if (seed->run_folder) {
        Run *copy =
            run_copy(seed->run_folder, path_format("%s/run", stage->text).text, seed->stop, error);
        if (!copy)
            return false;
        origin = run_latest(copy)->weights;
        run_close(copy);
    } else if (!weight_file_write(path_format("%s/" START_WEIGHTS, stage->text).text, seed->weights,
                                  &origin, error)) {
        return false;
    }
    HashText text = hash_text(origin);
    return file_write(path_format("%s/origin", stage->text).text, text.text, sizeof text.text - 1,
                      error);
}

FILE *archive_make(StageFiller fill, void *context, bool compress, const atomic_bool *stop,
                   Error *error) {
    const char *temporary = getenv("TMPDIR");
    Path stage;
    if (!stage_make(temporary && *temporary ? temporary : "/tmp", &stage, error))
        return NULL;
    FILE *archive = open_archive(&stage, error);
    ToolCall tar = {WORDS("tar", "-c", "-h", "-f", "-", "-C", stage.text),
                    compress ? WORDS("-I", "gzip -1", ".") : WORDS("."), .output_file = archive,
                    .stop = stop};
    bool ok = archive && fill(context, &stage, error) && tool_run(&tar, error) &&
              rewind_archive(archive, error);
    stage_remove(&stage);
    if (!ok && archive)
        fclose(archive);
    return ok ? archive : NULL;
}

FILE *archive_seed(const char *run_folder, const Model *weights, const atomic_bool *stop,
                   Error *error) {
    return archive_make(stage_seed, &(Seed){run_folder, weights, stop}, false, stop, error);
}

Run *archive_fetch(const DeployTarget *target, const Deployment *deployment, const char *folder,
                   Error *error) {
    bool existed = path_exists(folder);
    Path stage;
    if (!folder_make(folder, error) || !stage_make(folder, &stage, error))
        return NULL;
    FILE *archive = open_archive(&stage, error);
    ToolCall tar = {.words = WORDS("tar", "-x", "--no-same-owner", "-f", "-", "-C", stage.text),
                    .input_file = archive,
                    .stop = deployment->stop};
    bool ok = archive && target->fetch(deployment, archive, error) &&
              rewind_archive(archive, error) && tool_run(&tar, error);
    if (archive)
        fclose(archive);
    Run *run = ok ? run_copy(stage.text, folder, deployment->stop, error) : NULL;
    stage_remove(&stage);
    if (!run && !existed)
        rmdir(folder);
    return run;
}
