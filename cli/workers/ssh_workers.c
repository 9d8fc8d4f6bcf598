#include "cli/workers/ssh_workers.h"

#include <sys/stat.h>

#include "base/file.h"
#include "cloud/ssh/address.h"

static bool check_address(void *context, const char *text, Error *error) {
    (void)context;
    SshAddress address;
    return ssh_address_parse(text, &address, error);
}

bool ssh_workers_check(const Call *call, const char *address, Error *error) {
    return check_address(NULL, address, error) &&
           ssh_options_check(&call->worker_options->ssh, error);
}

static void stop_worker(void *worker) {
    ssh_worker_stop(worker);
}

static void begin_stop_worker(void *worker) {
    ssh_worker_begin_stop(worker);
}

bool ssh_workers_add(Workers *workers, const char *address, Error *error) {
    Path url = path_format("ssh://%s", address);
    if (workers_have_name(workers, url.text))
        return true; // a host that is listed twice has no more cores
    SshAddress parsed;
    SshFleet *fleet = workers_ssh_fleet(workers, error);
    if (!fleet || !ssh_address_parse(address, &parsed, error))
        return false;
    SshWorker *worker =
        ssh_worker_start(fleet, workers_unique_name(workers, url.text), &parsed.target, error);
    if (worker)
        workers_keep(workers, (Transport){worker, stop_worker, begin_stop_worker});
    return worker != NULL;
}

static bool add_address(void *workers, const char *address, Error *error) {
    return ssh_workers_add(workers, address, error);
}

static bool path_is_pipe(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool ssh_workers_visit_files(const Call *call, Workers *workers, Error *error) {
    const SshOptions *options = &call->worker_options->ssh;
    for (size_t i = 0; i < options->hosts_files.count; i++) {
        const char *path = options->hosts_files.items[i];
        if (!workers && path_is_pipe(path))
            continue; // a pipe can be read only once
        if (!ssh_hosts_visit(path, call->common.encoding, workers ? add_address : check_address,
                             workers, error))
            return error_prefix(error, "--hosts");
    }
    return workers || options->hosts_files.count == 0 || ssh_options_check(options, error);
}
