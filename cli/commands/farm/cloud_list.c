// `flipfarm cloud list`: list the VMs that flipfarm made.
#include <stdlib.h>

#include "cli/gce/view.h"

static bool run_command(const Call *call, Error *error) {
    const GceOptions *options = call->settings;
    Scope scope;
    if (!gce_options_scope(options, &scope, error))
        return false;
    if (options->dry_run)
        return gce_print_requests(call, &scope, true, NULL, NULL, error);
    ApiSetup setup = gce_options_api(options, call->common.encoding);
    Api *api = api_open(&setup, console_log(call->console), error);
    InstanceList list = {0};
    bool ok = api && instances_list(api, &scope, &list, call->stop, error);
    if (ok)
        gce_print_instances(call, &list, NULL);
    free(list.items);
    api_close(api);
    return ok;
}

const Command cloud_list_command = {
    .name = "cloud list",
    .summary = "List the VMs that flipfarm made",
    .details = "It looks only in the zones that you name.",
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(GceOptions),
    .groups = {GCE_COMMAND_GROUPS},
    .examples =
        {
            {"cloud list --project my-project --zone us-central1-a,us-central1-b",
             "Their states and addresses"},
        },
    .run = run_command,
};
