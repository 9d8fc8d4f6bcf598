#include "cli/deploy/gce/visit.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/deploy/description.h"
#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/login_key.h"
#include "cloud/ssh/ssh_worker.h"

enum { SHORTEST_VISIT = 300, LONGEST_VISIT = 7200 };

static const double FIRST_PAUSE = 0.1, LONGEST_PAUSE = 5;

static bool find_place(Visit *visit, Error *error) {
    GceOptions place = {.project = visit->options->given.gce.project,
                        .zones = visit->options->given.gce.zones};
    cJSON *known = place_recall("gce", visit->manager.name);
    const char *zones = json_text(known, "zones");
    if (known && !place.project)
        place.project = json_text(known, "project");
    if (known && place.zones.count == 0)
        place.zones = (TextList){&zones, 1};
    bool ok = gce_options_scope(&place, &visit->manager.place, error);
    cJSON_Delete(known);
    return ok;
}

bool visit_open(Visit *visit, const Deployment *deployment, VisitKind kind, Error *error) {
    const Call *call = deployment->options;
    GceDeployOptions *options = call->settings;
    const char *name = deployment->experiment->name;
    *visit =
        (Visit){call, options, gce_options_api(&options->given.gce, call->common.encoding),
                .manager = {.name = name, .stop = deployment->stop},
                .host = {{&options->ssh, &visit->target, deployment->stop}, name, deployment->log}};
    ManagerVm *manager = &visit->manager;
    if (!find_place(visit, error) ||
        (kind != VISIT_OFFLINE &&
         !((manager->api = api_open(&visit->api, deployment->log, error)) &&
           manager_vm_find(manager, error))))
        return false;
    if (kind == VISIT_EXISTING && !manager->resource)
        return error_set(error, ERROR_INPUT,
                         "there is no experiment '%s' in %s; `flipfarm deploy gce up %s` makes one",
                         name, manager->place.project, name);
    const cJSON *stored = json_get(manager->record, "description");
    visit->description =
        kind == VISIT_EXISTING ? cJSON_Duplicate(stored, true) : gce_describe(call, stored);
    bool ok = gce_setup_read(&visit->setup, visit->description, error);
    if (call_given(call, "patience"))
        visit->setup.patience = options->given.patience;
    return ok;
}

static bool end_visit(Visit *visit, Error *error) {
    ManagerVm *manager = &visit->manager;
    if (visit->status.program && *visit->status.program)
        manager_host_run(&visit->host, WORDS("await_visitors"), (RemoteCall){0}, error);
    manager->stop = NULL;
    return manager_vm_find(manager, error) &&
           (!manager->resource ||
            strcmp(manager_vm_latest_rental(manager)->name, visit->rental.text) != 0 ||
            manager_vm_stop(manager, error));
}

bool visit_close(Visit *visit, bool stops, bool ok, Error *error) {
    Error later;
    if (stops && *visit->rental.text && !end_visit(visit, ok ? error : &later)) {
        log_line(visit->host.log, "the manager's VM runs until its lifetime ends, or until `down`");
        ok = false;
    }
    host_status_free(&visit->status);
    gce_setup_free(&visit->setup);
    cJSON_Delete(visit->description);
    buffer_free(&visit->public_key);
    buffer_free(&visit->host_keys);
    manager_vm_free(&visit->manager);
    api_close(visit->manager.api);
    return ok;
}

bool visit_find_key(Visit *visit, Error *error) {
    return visit->public_key.size > 0 ||
           (ssh_options_check(&visit->options->ssh, error) &&
            login_key_find(visit->options->ssh.key_file, &visit->key_file, error) &&
            login_key_public(visit->key_file.text, &visit->public_key, error));
}

// They are kept in the record, since a VM answers only ten such queries a minute.
static bool find_host_keys(Visit *visit, KeyQueries *queries, Error *error) {
    ManagerVm *manager = &visit->manager;
    buffer_clear(&visit->host_keys);
    buffer_printf(&visit->host_keys, "%s", json_text(manager->record, "host_keys"));
    if (visit->host_keys.size > 0)
        return true;
    if (!pause_unless_stopped(fmax(0, queries->next - clock_seconds()), manager->stop))
        return keep_going(manager->stop, error);
    ApiCall call = instance_host_keys_call(&manager->place, &manager->vm);
    api_send(manager->api, &call, 1, manager->stop);
    key_queries_note(queries, false, clock_seconds());
    host_keys_parse(call.reply, &visit->host_keys);
    *error = call.error;
    if (call.reply || call.status == 404)
        error_set(error, ERROR_SYSTEM,
                  "%s has published no host keys; its image needs Google's guest agent",
                  manager->vm.name.text);
    else if (strstr(error->message, "constraints/"))
        error->kind = ERROR_INPUT;
    api_call_free(&call);
    if (visit->host_keys.size == 0)
        return false;
    json_set_text(manager->record, "host_keys", buffer_text(&visit->host_keys));
    return manager_vm_save(manager, NULL, error);
}

static bool try_to_connect(Visit *visit, KeyQueries *queries, Error *error) {
    ManagerVm *manager = &visit->manager;
    const VmSpec *spec = &visit->setup.gce.spec;
    if (!instance_is_running(&manager->vm))
        return error_set(error, ERROR_SYSTEM, "%s is %s", manager->vm.name.text,
                         manager->vm.status.text);
    if (!manager_vm_admit(manager, spec->user, buffer_text(&visit->public_key), error) ||
        !find_host_keys(visit, queries, error))
        return false;
    visit->address = spec->internal_ip ? manager->vm.internal_ip : manager->vm.external_ip;
    visit->target = (SshTarget){.user = spec->user,
                                .host = visit->address.text,
                                .port = visit->setup.ssh_port,
                                .key_file = visit->key_file.text,
                                .host_keys = buffer_text(&visit->host_keys),
                                .keep_trying = true};
    return manager_host_status(&visit->host, &visit->status, error);
}

static bool wait_and_look(Visit *visit, double *pause, Error *error) {
    ManagerVm *manager = &visit->manager;
    pause_unless_stopped(*pause, manager->stop);
    *pause = MIN(2 * *pause, LONGEST_PAUSE);
    return keep_going(manager->stop, error) && manager_vm_find(manager, error) &&
           (manager->resource ||
            error_set(error, ERROR_SYSTEM, "the VM of %s has been deleted", manager->name));
}

bool visit_connect(Visit *visit, double seconds, Error *error) {
    double deadline = clock_seconds() + seconds, pause = FIRST_PAUSE;
    KeyQueries queries = {0};
    if (!visit_find_key(visit, error))
        return false;
    // The guest takes a moment to learn of a key.
    if (!manager_vm_admits(&visit->manager, visit->setup.gce.spec.user,
                           buffer_text(&visit->public_key)))
        deadline = fmax(deadline, clock_seconds() + MIN(visit->setup.patience, 30));
    while (!try_to_connect(visit, &queries, error)) {
        if (error->kind != ERROR_SYSTEM || manager_vm_is_stopped(&visit->manager))
            return false;
        if (clock_seconds() >= deadline)
            return error_set(error, error->kind, "%s%s", error->message,
                             seconds > 0 ? "; 'flipfarm cloud check --deploy' tests the firewall"
                                         : "");
        if (!wait_and_look(visit, &pause, error))
            return false;
    }
    return true;
}

// A higher --budget adds to the allowance, and so does what the workers are known to have left.
static double money_for_visits(Visit *visit) {
    ManagerVm *manager = &visit->manager;
    double budget = json_real(manager->record, "budget"),
           allowance = json_real(manager->record, "allowance");
    if (!(budget > 0))
        return INFINITY;
    double given = visit->options->given.gce.budget;
    if (given > budget) {
        allowance += given - budget;
        budget = given;
        json_set(manager->record, "budget", cJSON_CreateNumber(budget));
        json_set(manager->record, "allowance", cJSON_CreateNumber(allowance));
    }
    RunEnd end;
    if (manager_vm_read_end(manager, &end) && !isnan(end.workers.cost))
        allowance = budget - end.workers.cost;
    return allowance - bill_spending(&manager->rental.bill, INFINITY).cost;
}

// If this machine dies meanwhile, the VM runs on, so half of the money is left for another try.
static bool wake(Visit *visit, Error *error) {
    ManagerVm *manager = &visit->manager;
    double price = manager_vm_latest_rental(manager)->price, money = money_for_visits(visit);
    double seconds =
        isinf(money) ? LONGEST_VISIT
                     : fmin(LONGEST_VISIT, fmax(SHORTEST_VISIT, lifetime_for(money / 2, price)));
    if (!isinf(money) && !(lifetime_cost(seconds, price) <= money))
        return error_set(error, ERROR_INPUT,
                         "the budget has no room to start the manager's VM, whose disk holds the "
                         "run; add --budget %.2f",
                         ceil(100 * (json_real(manager->record, "budget") - money +
                                     2 * lifetime_cost(2 * SHORTEST_VISIT, price))) /
                             100);
    log_line(visit->host.log, "starting %s for up to %s, to reach its disk", manager->vm.name.text,
             duration_text(seconds).text);
    return manager_vm_start(manager, (Lifetime){seconds, price}, &visit->rental, error);
}

static bool is_about_to_stop(const HostStatus *status) {
    return status->is_active && status->retires && !host_is_training(status);
}

bool visit_reach(Visit *visit, Error *error) {
    double deadline = clock_seconds() + visit->setup.patience, pause = FIRST_PAUSE;
    ManagerVm *manager = &visit->manager;
    if (!visit_find_key(visit, error))
        return false;
    while (!manager_vm_is_stopped(manager)) {
        if (!visit_connect(visit, visit->setup.patience, error))
            break;
        if (!is_about_to_stop(&visit->status) || clock_seconds() >= deadline)
            return true;
        if (!wait_and_look(visit, &pause, error))
            return false;
    }
    return manager_vm_is_stopped(manager) && wake(visit, error) &&
           visit_connect(visit, visit->setup.patience, error);
}

static bool note_end(Visit *visit, Error *error) {
    if (!manager_host_status(&visit->host, &visit->status, error))
        return false;
    const cJSON *run = visit->status.run;
    RunEnd end = {.iterations = json_int(run, "iterations")};
    if (json_get(run, "vm_hours"))
        end.workers =
            (Spending){json_real(run, "workers_cost"), json_real(run, "workers_vm_hours")};
    run_end_set_state(&end, visit->status.state, cJSON_IsTrue(json_get(run, "finished")));
    return !run || (manager_vm_find(&visit->manager, error) &&
                    manager_vm_note_end(&visit->manager, &end, error));
}

// A manager that cannot be reached may make more workers until its VM has stopped.
bool visit_shut_down(Visit *visit, Error *error) {
    ManagerVm *manager = &visit->manager;
    if (instance_is_running(&manager->vm) && visit->target.host &&
        !(manager_host_run(&visit->host, WORDS("down"), (RemoteCall){0}, error) &&
          manager_vm_delete_workers(manager, error) && note_end(visit, error)))
        log_line(visit->host.log, "the run's end is not noted: %s", error->message);
    visit->rental = (Path){0};
    bool is_stopped = manager_vm_stop(manager, error);
    return (!manager->resource ||
            manager_vm_delete_workers(manager, is_stopped ? error : &(Error){0})) &&
           is_stopped;
}
