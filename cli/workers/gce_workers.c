#include "cli/workers/gce_workers.h"

#include <string.h>

#include "cloud/gce/login_key.h"
#include "cloud/gce/vm_workers.h"

bool gce_check_vms(const Call *call, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < call->common.workers.count; i++)
        count += strncmp(call->common.workers.items[i], GCE_PREFIX, strlen(GCE_PREFIX)) == 0;
    return count == 1 || !call_given(call, "vms") ||
           error_set(error, ERROR_INPUT,
                     "--vms needs exactly one --worker gce://PROJECT/ZONE[,ZONE], which says where "
                     "to create the VMs");
}

// A label of the user's own also finds VMs that flipfarm did not make. They are used, not changed.
static bool read_address(const GceOptions *options, const char *text, GceAddress *address,
                         Error *error) {
    if (!gce_address_parse(text, address, error) ||
        !gce_options_labels(options, &address->scope, error))
        return false;
    address->internal |= options->spec.internal_ip;
    return (address->scope.label_count > 0 && options->vms == 0) ||
           scope_add_owner(&address->scope, error);
}

bool gce_worker_check(const Call *call, const char *address, Error *error) {
    const GceOptions *options = &call->worker_options->gce;
    GceAddress parsed;
    if (!read_address(options, address, &parsed, error) || !vm_spec_check(&options->spec, error))
        return false;
    ApiSetup setup = gce_options_api(options, call->common.encoding);
    Api *api = api_open(&setup, (Log){0}, error);
    bool ok = api && ssh_options_check(&call->worker_options->ssh, error);
    api_close(api);
    return ok;
}

// Narrows the workers' scope to the new fleet.
static bool start_fleet(Workers *workers, VmWorkersSetup *vm_workers, const char *key_file,
                        Error *error) {
    const Call *call = workers->call;
    const GceOptions *options = &call->worker_options->gce;
    Buffer key = {0};
    if (!fleet_add_label(&vm_workers->address.scope, options->run_folder, error) ||
        !login_key_public(key_file, &key, error))
        return false;
    FleetSetup setup = {
        .farm = vm_workers->farm,
        .name = vm_workers->name,
        .api = vm_workers->api,
        .scope = vm_workers->address.scope,
        .spec = options->spec,
        .size = options->run_is_over ? 0 : (size_t)options->vms,
        .poll_seconds = options->poll_seconds,
        .log = vm_workers->log,
    };
    setup.spec.public_key = buffer_text(&key);
    Fleet *fleet = fleet_open(&setup, error);
    buffer_free(&key);
    workers->fleet = fleet;
    return fleet && fleet_start(fleet, call->stop, error);
}

static void stop_vm_workers(void *vm_workers) {
    vm_workers_stop(vm_workers);
}

bool gce_worker_add(Workers *workers, const char *address, Error *error) {
    const Call *call = workers->call;
    const WorkerOptions *options = call->worker_options;
    Path key_file;
    VmWorkersSetup setup = {
        .farm = workers->farm,
        .api = gce_options_api(&options->gce, call->common.encoding),
        .ssh = &options->ssh,
        .user = options->gce.spec.user,
        .key_file = options->ssh.key_file ? NULL : key_file.text,
        .has_fleet = options->gce.vms > 0,
        .poll_seconds = options->gce.poll_seconds,
        .lease_seconds = options->lease_seconds,
        .log = console_log(call->console),
    };
    if (!read_address(&options->gce, address, &setup.address, error) ||
        !login_key_find(options->ssh.key_file, &key_file, error))
        return false;
    setup.name = workers_unique_name(
        workers, path_format(GCE_PREFIX "%s", setup.address.scope.project).text);
    if (setup.has_fleet && !start_fleet(workers, &setup, key_file.text, error))
        return false;
    VmWorkers *vm_workers = vm_workers_start(&setup, call->stop, error);
    if (vm_workers)
        workers_keep(workers, (Transport){.self = vm_workers, .stop = stop_vm_workers});
    return vm_workers != NULL;
}
