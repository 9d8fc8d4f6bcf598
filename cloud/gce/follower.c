#include "cloud/gce/follower.h"

#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/ticker.h"
#include "farm/manager/transport.h"

enum { POLLS_BEFORE_KEYS_ARE_LATE = 10 };

typedef struct {
    Instance vm;
    SshWorker *worker; // NULL until its host keys have come
    int polls;         // that found no keys
    Hash complaint;    // of the last one reported
} Host;

struct Follower {
    FollowerSetup setup;
    Path key_file;
    Api *api;
    SshFleet *ssh;
    Ticker ticker;
    Host *hosts;
    size_t count, capacity;
    Hash complaint;
};

static Path host_name(const Follower *follower, const Host *host) {
    return path_format("%s/%s/%s", follower->setup.name, host->vm.zone.text, host->vm.name.text);
}

static const char *host_address(const Follower *follower, const Instance *vm) {
    return follower->setup.address.internal ? vm->internal_ip.text : vm->external_ip.text;
}

// Says each thing once, however many polls find it.
static void complain(const Follower *follower, const char *name, Hash *last, const Error *cause) {
    Hash hash = hash_of(cause->message, strlen(cause->message));
    if (cause->kind != ERROR_INTERRUPTED && !hash_equal(hash, *last))
        farm_report(follower->setup.farm, name, WORKER_LOST, cause);
    *last = hash;
}

static bool is_same_boot(const Instance *a, const Instance *b) {
    return strcmp(a->id.text, b->id.text) == 0 && strcmp(a->started.text, b->started.text) == 0 &&
           strcmp(a->internal_ip.text, b->internal_ip.text) == 0 &&
           strcmp(a->external_ip.text, b->external_ip.text) == 0;
}

static void drop_departed(Follower *follower, const InstanceList *list) {
    size_t kept = 0;
    for (size_t i = 0; i < follower->count; i++) {
        Host *host = &follower->hosts[i];
        const Instance *vm = instances_find(list, &host->vm.zone, &host->vm.name);
        if (vm && instance_is_running(vm) && is_same_boot(vm, &host->vm))
            follower->hosts[kept++] = *host;
        else if (host->worker)
            ssh_worker_stop(host->worker);
        else
            farm_report(follower->setup.farm, host_name(follower, host).text, WORKER_LOST, NULL);
    }
    follower->count = kept;
}

static void add_arrival(Follower *follower, const Instance *vm) {
    for (size_t i = 0; i < follower->count; i++)
        if (strcmp(follower->hosts[i].vm.name.text, vm->name.text) == 0 &&
            strcmp(follower->hosts[i].vm.zone.text, vm->zone.text) == 0)
            return;
    follower->hosts =
        memory_reserve(follower->hosts, &follower->capacity, follower->count + 1, sizeof(Host));
    Host *host = &follower->hosts[follower->count++];
    *host = (Host){.vm = *vm};
    farm_report(follower->setup.farm, host_name(follower, host).text, WORKER_CONNECTING, NULL);
}

static bool connect_host(Follower *follower, Host *host, const char *keys, Error *error) {
    const FollowerSetup *setup = &follower->setup;
    SshTarget target = {
        .user = setup->user,
        .host = host_address(follower, &host->vm),
        .port = setup->address.port,
        .threads = setup->address.threads,
        .key_file = setup->key_file,
        .host_keys = keys,
        .internal_address = host->vm.internal_ip.text[0] ? host->vm.internal_ip.text : NULL,
        .network = host->vm.network[0] ? host->vm.network : NULL,
        .keep_trying = true,
    };
    if (!*target.host)
        return error_set(error, ERROR_INPUT,
                         "the VM has no external address; from inside its network, use "
                         "--internal-ip");
    if (host->worker)
        ssh_worker_retarget(host->worker, &target);
    else
        host->worker =
            ssh_worker_start(follower->ssh, host_name(follower, host).text, &target, error);
    return host->worker != NULL;
}

// Returns false if there is something to report.
static bool take_keys(Follower *follower, Host *host, const ApiCall *call, Error *error) {
    Buffer keys = {0};
    host_keys_parse(call->reply, &keys);
    bool ok = true;
    if (keys.size > 0) {
        ok = connect_host(follower, host, buffer_text(&keys), error);
    } else if (!host->worker && !call->reply && call->status != 404) {
        *error = call->error;
        ok = error_prefix(error, "cannot read its host keys");
    } else if (!host->worker && ++host->polls >= POLLS_BEFORE_KEYS_ARE_LATE) {
        ok = error_set(error, ERROR_SYSTEM,
                       "the VM has published no host keys yet; its image needs Google's guest "
                       "agent, and its metadata enable-guest-attributes=TRUE");
    }
    buffer_free(&keys);
    return ok;
}

// A host that is not working is asked again, since the keys seen first may be an earlier boot's.
static bool needs_keys(const Follower *follower, const Host *host) {
    WorkerState state = farm_worker_state(follower->setup.farm, host_name(follower, host).text);
    return state != WORKER_SET_ASIDE && (!host->worker || state != WORKER_READY);
}

static void fetch_keys(Follower *follower, const atomic_bool *stop) {
    ApiCall *calls = memory_new(follower->count + 1, sizeof *calls);
    size_t *askers = memory_new(follower->count + 1, sizeof *askers);
    size_t count = 0;
    for (size_t i = 0; i < follower->count; i++) {
        if (!needs_keys(follower, &follower->hosts[i]))
            continue;
        askers[count] = i;
        calls[count++] =
            instance_host_keys_call(&follower->setup.address.scope, &follower->hosts[i].vm);
    }
    api_send(follower->api, calls, count, stop);
    for (size_t i = 0; i < count; i++) {
        Host *host = &follower->hosts[askers[i]];
        Error error = {0};
        if (!take_keys(follower, host, &calls[i], &error))
            complain(follower, host_name(follower, host).text, &host->complaint, &error);
        api_call_free(&calls[i]);
    }
    free(askers);
    free(calls);
}

static bool follow(Follower *follower, const atomic_bool *stop, Error *error) {
    const FollowerSetup *setup = &follower->setup;
    InstanceList list = {0};
    bool ok = instances_list(follower->api, &setup->address.scope, &list, stop, error);
    if (ok) {
        drop_departed(follower, &list);
        for (size_t i = 0; i < list.count; i++)
            if (instance_is_running(&list.items[i]))
                add_arrival(follower, &list.items[i]);
        fetch_keys(follower, stop);
    }
    free(list.items);
    if (ok && follower->count == 0 && !setup->has_fleet) {
        Error none = {0};
        error_set(&none, ERROR_SYSTEM,
                  "no running VM in these zones has the labels; make some with 'flipfarm cloud "
                  "create', or add --vms N");
        complain(follower, setup->name, &follower->complaint, &none);
    } else if (ok && !hash_equal(follower->complaint, (Hash){0})) {
        farm_report(setup->farm, setup->name, WORKER_READY, NULL);
        follower->complaint = (Hash){0};
    }
    return ok;
}

static void tick(void *context, const atomic_bool *stop) {
    Follower *follower = context;
    Error error = {0};
    if (!follow(follower, stop, &error))
        complain(follower, follower->setup.name, &follower->complaint, &error);
}

Follower *follower_start(const FollowerSetup *setup, const atomic_bool *stop, Error *error) {
    Follower *follower = memory_new(1, sizeof *follower);
    follower->setup = *setup;
    follower->ticker = (Ticker){.tick = tick, .context = follower, .seconds = setup->poll_seconds};
    if (setup->key_file) {
        follower->key_file = path_format("%s", setup->key_file);
        follower->setup.key_file = follower->key_file.text;
    }
    follower->api = api_open(&setup->api, setup->log, error);
    if (follower->api)
        follower->ssh =
            ssh_fleet_open(setup->farm, setup->ssh, setup->lease_seconds, setup->log, error);
    if (follower->ssh && follow(follower, stop, error) && ticker_start(&follower->ticker, error))
        return follower;
    follower_stop(follower);
    return NULL;
}

void follower_stop(Follower *follower) {
    ticker_stop(&follower->ticker);
    for (size_t i = 0; i < follower->count; i++)
        if (follower->hosts[i].worker)
            ssh_worker_begin_stop(follower->hosts[i].worker);
    for (size_t i = 0; i < follower->count; i++)
        if (follower->hosts[i].worker)
            ssh_worker_stop(follower->hosts[i].worker);
    ssh_fleet_close(follower->ssh);
    api_close(follower->api);
    free(follower->hosts);
    free(follower);
}
