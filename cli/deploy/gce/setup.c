#include "cli/deploy/gce/setup.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/deploy/description.h"

#define FIELD(name) offsetof(GceSetup, name)

enum { USUAL_WORKERS = 2 };

const Option GCE_DEPLOY_OPTIONS[] = {
    {"manager-lifetime", OPTION_DURATION, FIELD(lifetime), "D", NULL,
     "The run ends before this, and Google stops the manager's VM; without it, an hour more than "
     "1.5 times the run's time, or a day",
     900, 120 * 86400},
    {"threads", OPTION_INT, FIELD(threads), "N", NULL, "Of each worker; without it, all its cores",
     1, 4096},
    {"ssh-port", OPTION_INT, FIELD(ssh_port), "N", "22", "Of the VMs' sshd", 1, 65535},
    {"patience", OPTION_DURATION, FIELD(patience), "D", "5m",
     "Wait this long for the manager's VM to answer, and there for a worker", 0.1, 1e7},
    {0},
};

// The first ones go on to the manager's `train`.
static const OptionGroup PARTS[] = {
    {.table = GCE_FLEET_OPTIONS},
    {.table = GCE_BLUEPRINT_OPTIONS},
    {.table = GCE_LABEL_OPTIONS},
    {.table = GCE_MONEY_OPTIONS},
    {.table = MANAGER_OPTIONS, .offset = FIELD(manager)},
    {.table = GCE_DEPLOY_OPTIONS},
};

enum { PARTS_FOR_TRAIN = 3 };

static bool is_kept(const cJSON *before, const cJSON *after, const char *option) {
    return strcmp(json_text(before, option), json_text(after, option)) == 0;
}

cJSON *gce_describe(const Call *call, const cJSON *stored) {
    const GceDeployOptions *options = call->settings;
    cJSON *description = description_new(call, stored);
    for (const OptionGroup *part = PARTS; part < PARTS + COUNT_OF(PARTS); part++)
        description_add(description, call, part->table,
                        (const char *)&options->given + part->offset);
    if (call_given(call, "workers"))
        json_set_format(description, "vms", "%d", options->deploy.experiment.workers);
    // Another kind of VM has another price.
    if (!call_given(call, "price") &&
        !(is_kept(stored, description, "machine-type") && is_kept(stored, description, "spot")))
        cJSON_DeleteItemFromObject(description, "price");
    return description;
}

bool gce_setup_read(GceSetup *setup, const cJSON *description, Error *error) {
    *setup = (GceSetup){.gce = {.vms = USUAL_WORKERS, .spec.spot = true}};
    for (const OptionGroup *part = PARTS; part < PARTS + COUNT_OF(PARTS); part++) {
        option_set_defaults(part->table, (char *)setup + part->offset);
        if (!description_read(description, part->table, (char *)setup + part->offset, error))
            return false;
    }
    return vm_spec_check(&setup->gce.spec, error);
}

void gce_setup_free(GceSetup *setup) {
    free(setup->gce.labels.items);
    setup->gce.labels = (TextList){0};
}

bool gce_setup_check_change(const GceSetup *before, const GceSetup *after, Error *error) {
    static const char *const FIXED[] = {
        "manager-type", "manager-disk-size", "service-account", "network",
        "subnet",       "internal-ip",       "ssh-user"};
    bool ok = true;
    for (const OptionGroup *part = PARTS; part < PARTS + COUNT_OF(PARTS); part++) {
        for (size_t i = 0; ok && i < COUNT_OF(FIXED); i++) {
            const Option *option = option_find(part->table, FIXED[i]);
            if (!option)
                continue;
            Buffer was = {0}, is = {0};
            option_format(option, (const char *)before + part->offset, &was);
            option_format(option, (const char *)after + part->offset, &is);
            ok = strcmp(buffer_text(&was), buffer_text(&is)) == 0 ||
                 error_set(error, ERROR_INPUT,
                           "the manager's VM was made with another --%s; leave it out, or fetch "
                           "the run and deploy it under a new name with --from-run",
                           option->name);
            buffer_free(&was);
            buffer_free(&is);
        }
    }
    return ok;
}

VmSpec gce_workers_spec(const GceSetup *setup) {
    VmSpec spec = setup->gce.spec;
    spec.internal_ip = true;
    return spec;
}

// The VM has its own credentials, so it is told only where the services are.
static void add_api(cJSON *options, const ApiSetup *api) {
    Buffer endpoint = {0};
    const char *metadata = credentials_metadata_server(&api->credentials, &(Error){0});
    if (api_endpoint(api, &endpoint, &(Error){0}))
        json_set_text(options, "endpoint", buffer_text(&endpoint));
    if (metadata)
        json_set_text(options, "metadata-server", metadata);
    json_set_bool(options, "attached-account", true);
    buffer_free(&endpoint);
}

cJSON *gce_train_options(const cJSON *description, const GceSetup *setup, const ManagerVm *manager,
                         const ApiSetup *api, const RentalPlan *plan) {
    cJSON *train = cJSON_Duplicate(json_get(description, "train"), true);
    for (const cJSON *it = description->child; it; it = it->next)
        for (size_t i = 0; i < PARTS_FOR_TRAIN; i++)
            if (option_find(PARTS[i].table, it->string))
                json_put(train, it->string, cJSON_Duplicate(it, true));
    json_set_int(train, "vms", setup->gce.vms);
    json_set_bool(train, "spot", setup->gce.spec.spot);
    json_set_bool(train, "internal-ip", true);
    json_set_format(train, "patience", "%.3fs", setup->patience);
    if (!isnan(plan->workers.quote.hour))
        json_set_format(train, "price", "%.17g", plan->workers.quote.hour);
    if (plan->budget > 0)
        json_set_format(train, "budget", "%.17g", plan->budget);
    Path threads = setup->threads ? path_format("&threads=%d", setup->threads) : (Path){0};
    json_set_format(train, "worker", "gce://%s/%s?label=" DEPLOYMENT_KEY "=%s&port=%d%s",
                    manager->place.project, json_text(manager->record, "zones"),
                    json_text(manager->record, "id"), setup->ssh_port, threads.text);
    json_set_text(train, "manager-rental", "rental.json");
    add_api(train, api);
    return train;
}

cJSON *gce_retire_options(const ManagerVm *manager, const ApiSetup *api) {
    cJSON *options = cJSON_CreateObject();
    json_set_text(options, "project", manager->place.project);
    json_set_text(options, "zone", manager->vm.zone.text);
    json_set_text(options, "experiment", manager->name);
    add_api(options, api);
    return options;
}
