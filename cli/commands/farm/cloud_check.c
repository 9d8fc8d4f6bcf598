// `flipfarm cloud check`: test a project before anything is rented.
#include <string.h>

#include "cli/args/command.h"
#include "cli/gce/manager_options.h"
#include "cli/gce/options.h"
#include "cli/output/json.h"
#include "cloud/gce/check/check.h"

typedef struct {
    GceOptions gce;
    ManagerOptions manager;
    bool deploy;
    TextList programs;
} Settings;

static const Option options[] = {
    {"vms", OPTION_INT, offsetof(Settings, gce.vms), "N", "1", "The VMs that the quotas must hold",
     1, MAX_VMS},
    {"deploy", OPTION_FLAG, offsetof(Settings, deploy),
     .help = "For `deploy gce`: also the manager's VM and its service account, and Spot workers"},
    {"worker-program", OPTION_LIST, offsetof(Settings, programs), "FILE",
     .help = "A flipfarm-worker for another CPU family"},
    {0},
};

static void print_findings(const cJSON *findings) {
    for (const cJSON *it = findings->child; it; it = it->next) {
        console_print(stdout, "%-8s %-12s %s\n", json_text(it, "state"), json_text(it, "name"),
                      json_text(it, "detail"));
        for (const cJSON *command = json_first(it, "fix"); command; command = command->next)
            console_print(stdout, "    %s\n", command->valuestring);
    }
}

static bool present(const Call *call, cJSON *findings, Error *error) {
    int failures = 0;
    for (const cJSON *it = findings->child; it; it = it->next)
        failures += json_is(it, "state", "failed");
    if (call->common.json) {
        cJSON *result = cJSON_CreateObject();
        json_add(result, "ok", cJSON_CreateBool(failures == 0));
        json_add(result, "checks", findings);
        json_print(result);
    } else {
        print_findings(findings);
        cJSON_Delete(findings);
    }
    return failures == 0 ||
           error_set(error, ERROR_SYSTEM, "%d of the checks failed; mend %s, and check again",
                     failures, failures == 1 ? "it" : "them");
}

static bool run_command(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    Scope scope;
    VmSpec workers = settings->gce.spec, manager;
    Path account;
    if (!gce_options_scope(&settings->gce, &scope, error) || !vm_spec_check(&workers, error) ||
        (settings->deploy &&
         !manager_options_vm(&settings->manager, &workers, &scope, &manager, &account, error)))
        return false;
    workers.internal_ip |= settings->deploy;
    workers.spot |= settings->deploy && !call_given(call, "spot");
    ApiSetup setup = gce_options_api(&settings->gce, call->common.encoding);
    Check check = {.api = api_open(&setup, console_log(call->console), error),
                   .scope = &scope,
                   .workers = &workers,
                   .count = settings->gce.vms,
                   .manager = settings->deploy ? &manager : NULL,
                   .account = account.text,
                   .programs = settings->programs,
                   .stop = call->stop};
    if (!check.api)
        return false;
    cJSON *findings = check_project(&check);
    api_close(check.api);
    if (keep_going(call->stop, error))
        return present(call, findings, error);
    cJSON_Delete(findings);
    return false;
}

const Command cloud_check_command = {
    .name = "cloud check",
    .summary = "Test a project before anything is rented",
    .details =
        "It only reads: the API, permissions, policies, quotas, the network and its firewall, "
        "the image and the prices, which it remembers for --dry-run. Each failure comes with "
        "the command that mends it.",
    .ignores = "size seed worker evaluator max-lifetime manager-price",
    .settings_size = sizeof(Settings),
    .groups = {{.table = GCE_SCOPE_OPTIONS},
               {.table = options},
               {.table = GCE_API_OPTIONS},
               {GCE_BLUEPRINT_OPTIONS, 0, "The VMs"},
               {MANAGER_OPTIONS, offsetof(Settings, manager), NULL}},
    .examples =
        {
            {"cloud check --project my-project --zone us-central1-a --vms 8 --spot",
             "For eight Spot VMs"},
            {"cloud check --project my-project --zone us-central1-a --vms 8 --deploy",
             "For a manager in the cloud too"},
        },
    .run = run_command,
};
