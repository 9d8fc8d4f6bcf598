#include "farm/runs/staged_copy.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "farm/runs/rewind.h"

Path staged_copy_folder(const Run *run) {
    return path_format("%s/replacement.copied", run->folder.text);
}

static Path waiting_file(const Run *run, Path file) {
    return path_format("%s%s", staged_copy_folder(run).text, file.text + strlen(run->folder.text));
}

// The latest net tells which ledger the files go with, so it is the last to be moved.
static bool is_committed(const Run *run) {
    return run->iteration_count > 0 &&
           file_has_hash(waiting_file(run, run_net_file(run, run_latest(run)->number)).text,
                         run_latest(run)->weights);
}

Path staged_copy_find(const Run *run, Path file) {
    Path waiting = waiting_file(run, file);
    return path_exists(waiting.text) && is_committed(run) ? waiting : file;
}

static bool take(const Run *run, Path file, Error *error) {
    Path waiting = waiting_file(run, file);
    return !path_exists(waiting.text) || file_move(waiting.text, file.text, error);
}

static bool take_net(const Run *run, int number, Error *error) {
    Path file = run_net_file(run, number), moved;
    bool is_in_the_way = path_exists(waiting_file(run, file).text) && path_exists(file.text) &&
                         !file_has_hash(file.text, run->iterations[number].weights);
    return (!is_in_the_way || file_move_aside(file.text, &moved, error)) && take(run, file, error);
}

static bool take_all(const Run *run, Error *error) {
    int latest = run_latest(run)->number;
    bool ok = rewind_finish(run, error) && take(run, run_state_file(run), error) &&
              take(run, run_exchange_file(run, latest - 1), error) &&
              take(run, run_exchange_file(run, latest), error);
    for (int number = 0; ok && number <= latest; number++)
        ok = take_net(run, number, error);
    return ok;
}

static bool delete_folder(Path path, Error *error) {
    DIR *folder = opendir(path.text);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    return rmdir(path.text) == 0 || errno == ENOENT ||
           error_errno(error, "cannot delete %s", path.text);
}

bool staged_copy_finish(const Run *run, Error *error) {
    Path folder = staged_copy_folder(run);
    return !path_exists(folder.text) ||
           ((!is_committed(run) || take_all(run, error)) &&
            delete_folder(path_format("%s/nets", folder.text), error) &&
            delete_folder(path_format("%s/exchange", folder.text), error) &&
            delete_folder(folder, error) && path_sync(run->folder.text, error));
}
