#include "cli/workers/ssh_workers.h"

#include "cloud/ssh/address.h"
#include "cloud/ssh/hosts_file.h"

bool ssh_workers_check(const Call *call, const char *address, Error *error) {
    SshAddress parsed;
    return ssh_address_parse(address, &parsed, error) &&
           ssh_options_check(&call->worker_options->ssh, error);
}

static void stop_hosts(void *hosts) {
    host_set_stop(hosts);
}

static void begin_stop_hosts(void *hosts) {
    host_set_begin_stop(hosts);
}

static const char *name_host(void *workers, const char *url) {
    return workers_unique_name(workers, url);
}

static HostSet *open_hosts(Workers *workers, Error *error) {
    if (workers->ssh_hosts)
        return workers->ssh_hosts;
    const WorkerOptions *options = workers->call->worker_options;
    Log log = console_log(workers->call->console);
    workers->ssh_fleet =
        ssh_fleet_open(workers->farm, &options->ssh, options->lease_seconds, log, error);
    if (!workers->ssh_fleet)
        return NULL;
    workers->ssh_hosts =
        host_set_new(&(HostSetSetup){workers->farm, workers->ssh_fleet, log, name_host, workers});
    workers_keep(workers, (Transport){workers->ssh_hosts, stop_hosts, begin_stop_hosts});
    return workers->ssh_hosts;
}

bool ssh_workers_add(Workers *workers, const char *address, Error *error) {
    HostSet *hosts = open_hosts(workers, error);
    return hosts && host_set_add(hosts, address, error);
}

bool ssh_workers_check_files(const Call *call, Error *error) {
    const SshOptions *options = &call->worker_options->ssh;
    for (size_t i = 0; i < options->hosts_files.count; i++) {
        const char *path = options->hosts_files.items[i];
        if (hosts_file_is_stream(path))
            continue;
        HostsFile *file = hosts_file_open(path, call->common.encoding, error);
        if (!file)
            return error_prefix(error, "--hosts");
        hosts_file_close(file);
    }
    return options->hosts_files.count == 0 || ssh_options_check(options, error);
}

bool ssh_workers_follow_files(Workers *workers, Error *error) {
    const Call *call = workers->call;
    TextList paths = call->worker_options->ssh.hosts_files;
    if (paths.count == 0)
        return true;
    HostSet *hosts = open_hosts(workers, error);
    return (hosts && host_set_follow(hosts, paths, call->common.encoding, error)) ||
           error_prefix(error, "--hosts");
}
