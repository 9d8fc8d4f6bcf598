#include "cli/gce/change_command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/json.h"

static const char *const past[] = {
    [CHANGE_START] = "started", [CHANGE_STOP] = "stopped", [CHANGE_DELETE] = "deleted"};

// A change for each name, in the first zone, since only a list tells where a VM is.
static bool plan_by_name(const Call *call, const Scope *scope, ChangeKind kind, ChangeList *named,
                         Error *error) {
    for (size_t i = 0; i < call->arguments.count; i++) {
        Name name;
        if (!name_parse(call->arguments.items[i], "VM name", &name, error))
            return false;
        changes_add(named, change_new(kind, &scope->zones[0], &name, NULL));
    }
    return true;
}

static bool check_ours(const ChangeList *named, const InstanceList *ours, Error *error) {
    for (size_t i = 0; i < named->count; i++)
        if (!instances_find(ours, NULL, &named->items[i].name))
            return error_set(error, ERROR_INPUT,
                             "%s is not a VM with the label " OWNER_KEY "=" OWNER_VALUE
                             " and those given, in these zones, so nothing was changed; 'flipfarm "
                             "cloud list' shows the VMs that it may change",
                             named->items[i].name.text);
    return true;
}

static bool is_wanted(const Instance *vm, const ChangeList *named, ChangeKind kind) {
    if ((kind == CHANGE_START && instance_is_alive(vm)) ||
        (kind == CHANGE_STOP && strcmp(vm->status.text, "TERMINATED") == 0))
        return false;
    for (size_t i = 0; i < named->count; i++)
        if (strcmp(named->items[i].name.text, vm->name.text) == 0)
            return true;
    return named->count == 0;
}

// A VM that was not named is passed over, with a note.
static bool may_change(const Instance *vm, ChangeKind kind, Error *error) {
    if (vm->is_manager)
        return error_set(error, ERROR_INPUT,
                         "%s holds a run, so it is left to 'flipfarm deploy gce up' and 'down'",
                         vm->name.text);
    return kind != CHANGE_START || !vm->has_budget ||
           error_set(error, ERROR_INPUT,
                     "%s is not started, since a second lifetime could pass its budget; delete it "
                     "and create another",
                     vm->name.text);
}

static void print_done(const Call *call, ChangeKind kind, const ChangeList *changes) {
    if (call->common.json) {
        cJSON *result = cJSON_CreateObject();
        cJSON *names = cJSON_AddArrayToObject(result, past[kind]);
        for (size_t i = 0; i < changes->count; i++)
            json_add_text(names, NULL, changes->items[i].name.text);
        json_print(result);
        return;
    }
    if (changes->count == 0)
        printf("no VM needed to be %s\n", past[kind]);
    for (size_t i = 0; i < changes->count; i++)
        printf("%s %s\n", past[kind], changes->items[i].name.text);
}

static bool apply(const Call *call, Api *api, const Scope *scope, ChangeKind kind,
                  const ChangeList *named, Error *error) {
    InstanceList ours = {0};
    ChangeList changes = {0};
    bool ok =
        instances_list(api, scope, &ours, call->stop, error) && check_ours(named, &ours, error);
    for (size_t i = 0; ok && i < ours.count; i++) {
        const Instance *vm = &ours.items[i];
        if (!is_wanted(vm, named, kind))
            continue;
        if (may_change(vm, kind, error))
            changes_add(&changes, change_new(kind, &vm->zone, &vm->name, NULL));
        else if ((ok = named->count == 0))
            log_line(api_log(api), "%s", error->message);
    }
    if (!ok)
        changes_free(&changes);
    if (changes.count > 0)
        log_line(api_log(api), "waiting for %zu VM%s to be %s", changes.count,
                 changes.count == 1 ? "" : "s", past[kind]);
    changes_run(api, scope, &changes, call->stop);
    if (ok && !changes_check(&changes, error))
        ok = error_set(error, error->kind, "%s; run the command again to finish", error->message);
    if (ok)
        print_done(call, kind, &changes);
    changes_free(&changes);
    free(ours.items);
    return ok;
}

bool change_command_run(const Call *call, ChangeKind kind, Error *error) {
    const GceOptions *options = call->settings;
    Log log = console_log(call->console);
    Scope scope;
    ChangeList named = {0};
    bool ok = gce_options_scope(options, &scope, error) &&
              plan_by_name(call, &scope, kind, &named, error);
    if (ok && options->dry_run) {
        ok = gce_print_requests(call, &scope, true, &named, NULL, error);
        if (ok)
            log_line(log, "a real run sends one request for each %sVM that the lists show",
                     named.count ? "named " : "");
    } else if (ok) {
        ApiSetup setup = gce_options_api(options, call->common.encoding);
        Api *api = api_open(&setup, log, error);
        ok = api && apply(call, api, &scope, kind, &named, error);
        api_close(api);
    }
    changes_free(&named);
    return ok;
}
