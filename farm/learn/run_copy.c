#include "farm/learn/run_copy.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { ATTEMPTS = 5 };

// A file that is missing is no error: the manager may have just pruned it.
static bool copy_file(const char *from, const char *to, Error *error) {
    unlink(to);
    if (link(from, to) == 0)
        return true;
    FILE *source = fopen(from, "rbe");
    if (!source)
        return errno == ENOENT || error_errno(error, "cannot read %s", from);
    AtomicFile copy = {0};
    bool ok = atomic_file_open(&copy, to, error);
    char chunk[1 << 16];
    while (ok && !feof(source) && !ferror(source))
        fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, source), copy.stream);
    ok = ok && (!ferror(source) || error_errno(error, "cannot read %s", from)) &&
         atomic_file_commit(&copy, error);
    atomic_file_discard(&copy);
    fclose(source);
    return ok;
}

static bool copy_new_nets(const char *from, const char *to, Error *error) {
    DIR *folder = opendir(path_format("%s/nets", from).text);
    if (!folder)
        return error_errno(error, "cannot read %s/nets", from);
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(folder));) {
        const char *suffix = strrchr(entry->d_name, '.');
        Path copy = path_format("%s/nets/%s", to, entry->d_name);
        if (suffix && strcmp(suffix, ".safetensors") == 0 && !path_exists(copy.text))
            ok = copy_file(path_format("%s/nets/%s", from, entry->d_name).text, copy.text, error);
    }
    closedir(folder);
    return ok;
}

static bool check_earlier(const Run *old, const Run *source, Error *error) {
    size_t count = old->iteration_count;
    if (count == 0 || (count <= source->iteration_count &&
                       hash_equal(run_latest(old)->weights, source->iterations[count - 1].weights)))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s holds another run, or one that has gone further; name a new folder",
                     old->folder.text);
}

static bool move_into_place(const Path *staged, const char *to, const char *name, Error *error) {
    return !path_exists(staged->text) ||
           rename(staged->text, path_format("%s/%s", to, name).text) == 0 ||
           error_errno(error, "cannot write %s/%s", to, name);
}

// The trainer's state is taken before the ledger, so that it is never the newer of the two. Nets
// are taken on both sides of it, since the manager adds and prunes them meanwhile.
static bool copy_once(const Run *source, const char *to, Error *error) {
    const char *from = source->folder.text;
    Path state = path_format("%s/.trainer.copy", to);
    Path ledger = path_format("%s/.ledger.copy", to);
    Run *old = run_open(to, DATABASE_WRITE, error);
    if (!old)
        return false;
    unlink(ledger.text);
    bool ok = check_earlier(old, source, error);
    // A net that its ledger never recorded may differ from the source's.
    if (ok)
        unlink(run_net_file(old, (int)old->iteration_count).text);
    ok = ok && copy_file(path_format("%s/trainer.state", from).text, state.text, error) &&
         copy_new_nets(from, to, error) &&
         database_run(ledger_database(source->ledger), "VACUUM INTO ?", VALUES(TEXT(ledger.text)),
                      error) &&
         copy_new_nets(from, to, error);
    run_close(old);
    if (ok) {
        unlink(path_format("%s/ledger.sqlite-wal", to).text);
        unlink(path_format("%s/ledger.sqlite-shm", to).text);
    }
    ok = ok && move_into_place(&ledger, to, "ledger.sqlite", error) &&
         move_into_place(&state, to, "trainer.state", error);
    unlink(ledger.text);
    unlink(state.text);
    return ok;
}

static bool has_needed_nets(const Run *run) {
    int latest = run_latest(run)->number;
    bool ok = path_exists(run_net_file(run, latest).text);
    for (int i = MAX(0, latest - run->plan.settings.lag); ok && i <= latest; i++)
        ok = path_exists(run_net_file(run, run->iterations[i].best).text);
    return ok;
}

Run *run_copy(const char *from, const char *to, Error *error) {
    if (path_is_same_file(from, to, false)) {
        error_set(error, ERROR_INPUT, "%s and %s are the same folder", from, to);
        return NULL;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Run *source = run_open(from, DATABASE_READ, error);
        bool ok = source && copy_once(source, to, error);
        run_close(source);
        Run *copy = ok ? run_open(to, DATABASE_READ, error) : NULL;
        if (!copy || has_needed_nets(copy))
            return copy;
        run_close(copy);
    }
    error_set(error, ERROR_INPUT, "the run %s lacks its latest or its best net", from);
    return NULL;
}
