// `flipfarm cloud create`: create Compute Engine VMs to work on.
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "cli/gce/view.h"
#include "cloud/gce/login_key.h"
#include "cloud/gce/provision.h"

static const Option key_options[] = {
    {"ssh-key", OPTION_TEXT, offsetof(GceOptions, ssh_key), "FILE",
     .help = "The private key that may log in; without it, one is made under ~/.config/flipfarm"},
    {0},
};

static bool read_public_key(const GceOptions *options, Buffer *key, Error *error) {
    if (options->dry_run && !(options->ssh_key && path_exists(options->ssh_key))) {
        buffer_printf(key, "ssh-ed25519 YOUR+PUBLIC+KEY");
        return true;
    }
    Path path;
    return login_key_find(options->ssh_key, &path, error) &&
           login_key_public(path.text, key, error);
}

// The VMs exist by now, so if their addresses cannot be had, their names are shown without.
static void print_created(const Call *call, Api *api, const Scope *scope, const RentalPlan *plan,
                          const ChangeList *inserts) {
    InstanceList all = {0};
    Error error;
    if (!instances_list(api, scope, &all, call->stop, &error))
        log_line(api_log(api), "%s", error.message);
    InstanceList made = {memory_new(inserts->count, sizeof(Instance)), inserts->count,
                         inserts->count};
    for (size_t i = 0; i < inserts->count; i++) {
        const Change *insert = &inserts->items[i];
        const Instance *found = instances_find(&all, &insert->zone, &insert->name);
        made.items[i] =
            found ? *found : (Instance){insert->name, insert->zone, .status = {"UNKNOWN"}};
    }
    gce_print_instances(call, &made, plan);
    free(made.items);
    free(all.items);
}

static bool create(const Call *call, Api *api, const Scope *scope, const RentalPlan *plan,
                   ChangeList *inserts, Error *error) {
    const VmSpec *spec = plan->workers.spec;
    plan_log(plan, api_log(api));
    log_line(api_log(api), "creating %zu VM%s, each to be deleted after running for %s",
             inserts->count, inserts->count == 1 ? "" : "s",
             duration_text(spec->max_lifetime).text);
    provision_run(api, scope, spec, inserts, call->stop);
    if (changes_check(inserts, error)) {
        print_created(call, api, scope, plan, inserts);
        return true;
    }
    ChangeList deletes = {0};
    Error undo;
    bool undone = provision_undo(api, scope, inserts, &deletes, &undo);
    changes_free(&deletes);
    return error_set(error, error->kind, "%s; %s", error->message,
                     undone ? "no new VM is left" : undo.message);
}

// Cuts the lifetime to fit the budget.
static bool draw_up(const Call *call, Api *api, Scope *scope, VmSpec *spec, RentalPlan *plan,
                    Error *error) {
    const GceOptions *options = call->settings;
    plan->workers.spec = spec;
    plan->workers.quote = plan_find_quote(options, api, scope, call->stop);
    plan->seconds = spec->max_lifetime;
    plan->budget = options->budget;
    if (!keep_going(call->stop, error) || !plan_check(plan, false, error))
        return false;
    spec->max_lifetime = fmin(spec->max_lifetime, plan_paid_seconds(plan));
    return plan->budget == 0 || scope_add_label(scope, BUDGET_KEY "=yes", error);
}

static bool run_command(const Call *call, Error *error) {
    static const Option number = {"N", OPTION_INT, .min = 1, .max = MAX_VMS};
    const GceOptions *options = call->settings;
    VmSpec spec = options->spec;
    Scope scope;
    int count;
    if (!option_parse(&number, call->arguments.items[0], &count, error))
        return error_prefix(error, "the number of VMs");
    if (!gce_options_scope(options, &scope, error) || !vm_spec_check(&spec, error))
        return false;

    ApiSetup setup = gce_options_api(options, call->common.encoding);
    Api *api = options->dry_run ? NULL : api_open(&setup, console_log(call->console), error);
    Buffer key = {0};
    ChangeList inserts = {0};
    RentalPlan plan = {.workers.count = count};
    bool ok = (api || options->dry_run) && read_public_key(options, &key, error) &&
              draw_up(call, api, &scope, &spec, &plan, error);
    if (ok) {
        spec.public_key = buffer_text(&key);
        provision_plan(&scope, &spec, (size_t)count, 0, &inserts);
        ok = api ? create(call, api, &scope, &plan, &inserts, error)
                 : gce_print_requests(call, &scope, false, &inserts, &plan, error);
    }
    changes_free(&inserts);
    buffer_free(&key);
    api_close(api);
    return ok;
}

const Command cloud_create_command = {
    .name = "cloud create",
    .summary = "Create Compute Engine VMs to work on",
    .usage = "N",
    .details = "The VMs are spread over the zones, and one that finds no room moves to the next. "
               "You get all N or none: after a failure or Ctrl-C, those already made are deleted. "
               "Use them with --worker gce://PROJECT/ZONE.",
    .min_arguments = 1,
    .max_arguments = 1,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(GceOptions),
    .groups = {GCE_COMMAND_GROUPS,
               {GCE_BLUEPRINT_OPTIONS, 0, "The VMs"},
               {.table = GCE_MONEY_OPTIONS},
               {.table = key_options}},
    .examples =
        {
            {"cloud create 4 --project my-project --zone us-central1-a --spot --dry-run",
             "See the plan and its cost, and send nothing"},
            {"cloud create 4 --project my-project --zone us-central1-a --spot --max-lifetime 1h",
             "Four Spot VMs for at most an hour"},
        },
    .run = run_command,
};
