#include "cloud/ssh/host_set.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "cloud/ssh/address.h"
#include "cloud/ssh/hosts_file.h"
#include "cloud/timer_thread.h"
#include "farm/manager/transport.h"

static const double POLL_SECONDS = 0.4;

// An address. It is kept after it has gone, so that it returns under the same name.
typedef struct {
    char *address, *endpoint; // the latter is HOST:PORT
    const char *name;
    SshWorker *worker;
    bool fixed;           // named by itself, so no file removes it
    bool listed, present; // by the files now; as last acted on
} Host;

struct HostSet {
    HostSetSetup setup;
    Host *hosts;
    size_t count, capacity;
    HostsFile **files;
    size_t file_count;
    TimerThread timer; // once it runs, the rest is its own
};

HostSet *host_set_new(const HostSetSetup *setup) {
    HostSet *set = memory_new(1, sizeof *set);
    set->setup = *setup;
    return set;
}

// Adds it if it is new.
static Host *find_host(HostSet *set, const char *address, Error *error) {
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->hosts[i].address, address) == 0)
            return &set->hosts[i];
    SshAddress parsed;
    if (!ssh_address_parse(address, &parsed, error))
        return NULL;
    set->hosts = memory_reserve(set->hosts, &set->capacity, set->count + 1, sizeof(Host));
    set->hosts[set->count] = (Host){
        memory_copy_text(address),
        memory_copy_text(path_format("%s:%d", parsed.target.host, parsed.target.port).text),
        .name = set->setup.name(set->setup.context, path_format("ssh://%s", address).text),
    };
    return &set->hosts[set->count++];
}

// Other settings do not make it another machine.
static bool was_caught(const HostSet *set, const Host *host) {
    for (const Host *other = set->hosts; other < set->hosts + set->count; other++)
        if (strcasecmp(other->endpoint, host->endpoint) == 0 &&
            farm_worker_is_caught(set->setup.farm, other->name))
            return true;
    return false;
}

static bool start_host(HostSet *set, Host *host, Error *error) {
    SshAddress parsed;
    if (!ssh_address_parse(host->address, &parsed, error))
        return false;
    farm_readmit(set->setup.farm, host->name);
    host->worker = ssh_worker_start(set->setup.fleet, host->name, &parsed.target, error);
    return host->present = host->worker != NULL;
}

bool host_set_add(HostSet *set, const char *address, Error *error) {
    Host *host = find_host(set, address, error);
    if (!host)
        return false;
    host->fixed = host->listed = true;
    return host->present || start_host(set, host, error);
}

static bool mark_listed(HostSet *set, Error *error) {
    for (size_t i = 0; i < set->count; i++)
        set->hosts[i].listed = set->hosts[i].fixed;
    for (size_t i = 0; i < set->file_count; i++) {
        TextList addresses = hosts_file_addresses(set->files[i]);
        for (size_t line = 0; line < addresses.count; line++) {
            Host *host = find_host(set, addresses.items[line], error);
            if (!host)
                return false;
            host->listed = true;
        }
    }
    return true;
}

static bool start_listed(HostSet *set, Log log, Error *error) {
    for (size_t i = 0; i < set->count; i++) {
        Host *host = &set->hosts[i];
        if (!host->listed || host->present)
            continue;
        if (was_caught(set, host)) {
            host->present = true;
            log_line(log, "worker %s stays disabled: its host was caught with a wrong result",
                     host->name);
            continue;
        }
        log_line(log, "worker %s is added", host->name);
        if (!start_host(set, host, error))
            return error_prefix(error, "%s", host->name);
    }
    return true;
}

// Waits for the workers of hosts that are not present.
static void finish_stopping(HostSet *set) {
    for (size_t i = 0; i < set->count; i++) {
        Host *host = &set->hosts[i];
        if (host->worker && !host->present) {
            ssh_worker_stop(host->worker);
            host->worker = NULL;
        }
    }
}

static void stop_unlisted(HostSet *set) {
    for (size_t i = 0; i < set->count; i++) {
        Host *host = &set->hosts[i];
        if (host->listed || !host->present)
            continue;
        host->present = false;
        farm_remove(set->setup.farm, host->name);
        log_line(set->setup.log, "worker %s is removed", host->name);
        if (host->worker)
            ssh_worker_begin_stop(host->worker);
    }
    finish_stopping(set);
}

// Hosts are added first, so that a changed line never leaves the farm without a usable worker.
static void follow_files(void *context, const atomic_bool *stop) {
    (void)stop;
    HostSet *set = context;
    bool changed = false;
    for (size_t i = 0; i < set->file_count; i++)
        changed |= hosts_file_poll(set->files[i], clock_seconds(), set->setup.log);
    if (!changed)
        return;
    Error error;
    if (!mark_listed(set, &error) || !start_listed(set, set->setup.log, &error))
        log_line(set->setup.log, "--hosts: %s; trying again at the next change", error.message);
    stop_unlisted(set);
}

bool host_set_follow(HostSet *set, TextList paths, const char *encoding, Error *error) {
    set->files = (HostsFile **)memory_new(paths.count + 1, sizeof(HostsFile *));
    for (; set->file_count < paths.count; set->file_count++)
        if (!(set->files[set->file_count] =
                  hosts_file_open(paths.items[set->file_count], encoding, error)))
            return false;
    set->timer = (TimerThread){.tick = follow_files, .context = set, .seconds = POLL_SECONDS};
    return mark_listed(set, error) && start_listed(set, (Log){0}, error) &&
           timer_thread_start(&set->timer, error);
}

void host_set_begin_stop(HostSet *set) {
    timer_thread_stop(&set->timer);
    for (size_t i = 0; i < set->count; i++) {
        Host *host = &set->hosts[i];
        host->present = false;
        if (host->worker)
            ssh_worker_begin_stop(host->worker);
    }
}

void host_set_stop(HostSet *set) {
    host_set_begin_stop(set);
    finish_stopping(set);
    for (size_t i = 0; i < set->count; i++) {
        free(set->hosts[i].address);
        free(set->hosts[i].endpoint);
    }
    for (size_t i = 0; i < set->file_count; i++)
        hosts_file_close(set->files[i]);
    free((void *)set->files);
    free(set->hosts);
    free(set);
}
