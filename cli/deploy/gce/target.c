#include "cli/deploy/gce/target.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/deploy/description.h"
#include "cli/deploy/gce/up.h"
#include "cli/deploy/gce/visit.h"
#include "cli/gce/plan_view.h"
#include "farm/runs/run_open.h"

static bool is_fetched(const ManagerVm *manager) {
    RunEnd end;
    double iterations = json_real(manager->record, "fetched");
    return iterations >= (manager_vm_read_end(manager, &end) ? end.iterations : 0);
}

static void report_disk(const ManagerVm *manager, DeployReport *report) {
    double price = json_real(manager->record, "disk_month");
    json_add_real(report->json, "disk_cost_per_month", price);
    buffer_printf(&report->text,
                  "disk         %s a month, outside any budget, until it is deleted; %s\n",
                  money_text(price).text,
                  is_fetched(manager) ? "`down` does that" : "`fetch` and then `down` do that");
}

// The VM is not started for this, so the figures are those of its label and its record.
static void report_stopped(const ManagerVm *manager, Container *it, DeployReport *report) {
    RunEnd end;
    if (!manager_vm_read_end(manager, &end))
        end = (RunEnd){"stopped", -1, {NAN, NAN}};
    bool is_spent = strcmp(end.state, "spent") == 0;
    snprintf(it->state, sizeof it->state, "%s", is_spent ? "finished" : end.state);
    snprintf(it->detail, sizeof it->detail, "its VM is stopped%s",
             is_spent                           ? "; the budget or its lifetime ended the run"
             : strcmp(end.state, "failed") == 0 ? "; `logs` shows why"
             : end.iterations < 0               ? "; only the run tells its cost, so `fetch` it"
                                                : "");
    Spending own = bill_spending(&manager->rental.bill, clock_date());
    Spending all = {own.cost + end.workers.cost, own.hours + end.workers.hours};
    double budget = json_real(manager->record, "budget");
    json_add(report->json, "run", cJSON_CreateNull());
    json_add_real(report->json, "iterations", end.iterations < 0 ? NAN : end.iterations);
    spending_add_json(all, budget, report->json);
    if (end.iterations >= 0) {
        buffer_printf(&report->text, "\niterations   %d\n", end.iterations);
        spending_put(&report->text, all, budget);
    }
}

static void report_running(const Visit *visit, ContainerList *containers, DeployReport *report) {
    const cJSON *run = visit->status.run;
    host_status_report(&visit->status, containers, report);
    json_add_real(report->json, "iterations", json_real(run, "iterations"));
    spending_add_json((Spending){json_real(run, "cost"), json_real(run, "vm_hours")},
                      json_real(visit->manager.record, "budget"), report->json);
}

static bool add_workers(const ManagerVm *manager, ContainerList *containers, Error *error) {
    InstanceList list = {0};
    bool ok = manager_vm_list_workers(manager, &list, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        const Instance *vm = &list.items[i];
        Container *it = containers_add(containers);
        it->role = ROLE_WORKER;
        snprintf(it->name, sizeof it->name, "%s", vm->name.text);
        snprintf(it->state, sizeof it->state, "%s",
                 instance_is_running(vm) ? "running"
                 : instance_is_alive(vm) ? "pending"
                                         : "stopping");
        snprintf(it->detail, sizeof it->detail, "%s%s in %s", vm->spot ? "Spot " : "",
                 vm->machine_type.text, vm->zone.text);
    }
    free(list.items);
    return ok;
}

static bool describe_manager(Visit *visit, ContainerList *containers, DeployReport *report,
                             Error *error) {
    ManagerVm *manager = &visit->manager;
    Error silence = {0};
    if (!manager_vm_is_stopped(manager) && visit_connect(visit, 0, &silence)) {
        report_running(visit, containers, report);
        return true;
    }
    if (silence.kind == ERROR_INPUT || silence.kind == ERROR_INTERRUPTED) {
        *error = silence;
        return false;
    }
    if (silence.kind != ERROR_NONE && !manager_vm_find(manager, error))
        return false;
    Container *it = containers_add(containers);
    it->role = ROLE_MANAGER;
    report_stopped(manager, it, report);
    if (!manager_vm_is_stopped(manager)) {
        snprintf(it->state, sizeof it->state, "%s",
                 instance_is_running(&manager->vm) ? "unreachable"
                 : instance_is_alive(&manager->vm) ? "pending"
                                                   : "stopping");
        snprintf(it->detail, sizeof it->detail, "%.500s", silence.message);
    }
    return true;
}

static bool status(const Deployment *deployment, ContainerList *containers, Error *error) {
    Visit visit;
    DeployReport *report = deployment->report;
    bool ok = visit_open(&visit, deployment, VISIT_EXISTING, error) &&
              describe_manager(&visit, containers, report, error) &&
              add_workers(&visit.manager, containers, error);
    if (ok) {
        snprintf(containers->items[0].name, sizeof containers->items[0].name, "%s",
                 visit.manager.vm.name.text);
        json_add(report->json, "fetched", cJSON_CreateBool(is_fetched(&visit.manager)));
        buffer_printf(&report->text, "%s", visit.status.run ? "\n" : "");
        report_disk(&visit.manager, report);
    }
    return visit_close(&visit, true, ok, error);
}

static bool logs(const Deployment *deployment, Role role, FILE *out, Error *error) {
    (void)role;
    Visit visit;
    bool ok = visit_open(&visit, deployment, VISIT_EXISTING, error) && visit_reach(&visit, error) &&
              manager_host_run(&visit.host, WORDS("logs", deployment->follow ? "follow" : "all"),
                               (RemoteCall){.output_file = out}, error);
    return visit_close(&visit, true, ok, error);
}

static bool fetch(const Deployment *deployment, FILE *archive, Error *error) {
    Visit visit;
    bool ok = visit_open(&visit, deployment, VISIT_EXISTING, error) && visit_reach(&visit, error);
    if (ok) {
        // After a boot, or during an `up`, a manager may be about to start.
        bool is_at_rest = *visit.rental.text || strcmp(visit.status.state, "finished") == 0 ||
                          strcmp(visit.status.state, "failed") == 0;
        visit.options->fetched_session = is_at_rest ? json_int(visit.manager.record, "session") : 0;
        ok = manager_host_run(&visit.host, WORDS("pack"), (RemoteCall){.output_file = archive},
                              error);
        if (!ok && *visit.rental.text && json_real(visit.manager.record, "budget") > 0)
            log_line(deployment->log, "if the VM's time ran out, a higher --budget gives it more");
    }
    return visit_close(&visit, true, ok, error);
}

// Only the VM's record knows how long the VM has run since the manager started.
static bool complete_bill(const ManagerVm *manager, Run *copy, Error *error) {
    Run *run = run_open(copy->folder.text, DATABASE_WRITE, error);
    bool ok = run && manager_rental_enter(&manager->rental, run, error);
    run_close(run);
    return ok && bill_read(ledger_database(copy->ledger), &copy->bill, error);
}

static bool fetched(const Deployment *deployment, Run *copy, Error *error) {
    Visit visit;
    ManagerVm *manager = &visit.manager;
    bool ok = visit_open(&visit, deployment, VISIT_EXISTING, error) &&
              complete_bill(manager, copy, error);
    if (ok && visit.options->fetched_session == json_int(manager->record, "session") &&
        !is_fetched(manager)) {
        json_set_int(manager->record, "fetched", run_latest(copy)->number);
        ok = manager_vm_save(manager, NULL, error);
    }
    return visit_close(&visit, false, ok, error) ||
           error_prefix(error, "the run is in %s, but the fetch is not noted", copy->folder.text);
}

static bool down(const Deployment *deployment, Error *error) {
    Visit visit;
    ManagerVm *manager = &visit.manager;
    DeployReport *report = deployment->report;
    bool ok = visit_open(&visit, deployment, VISIT_EXISTING, error);
    if (ok && instance_is_running(&manager->vm) && !visit_connect(&visit, 0, error)) {
        log_line(deployment->log, "%s; the VM is stopped all the same", error->message);
        visit.target.host = NULL;
    }
    ok = ok && visit_shut_down(&visit, error);
    report->data_deleted |= is_fetched(manager);
    if (ok && report->data_deleted) {
        ok = !manager->resource || manager_vm_delete(manager, error);
        if (ok)
            place_forget("gce", manager->name);
    } else if (ok) {
        report_disk(manager, report);
    }
    return visit_close(&visit, false, ok, error);
}

const DeployTarget GCE_TARGET = {gce_render, gce_up, status,          gce_scale,         logs,
                                 fetch,      down,   .is_host = true, .fetched = fetched};
