#include "cli/deploy/gce/up.h"

#include <math.h>

#include "base/clock.h"
#include "cli/deploy/description.h"
#include "cli/deploy/gce/session_plan.h"
#include "cli/gce/plan_view.h"
#include "cli/runs/run_view.h"
#include "farm/runs/run_open.h"

// The managers' VMs of an earlier deployment count towards this one's budget too.
static void take_rentals(Visit *visit, const Run *run) {
    Bill *own = &visit->manager.rental.bill, all = {0};
    for (size_t i = 0; i < run->bill.count; i++)
        if (run->bill.items[i].is_manager && !bill_find(own, run->bill.items[i].name))
            bill_put(&all, run->bill.items[i]);
    for (size_t i = 0; i < own->count; i++)
        bill_put(&all, own->items[i]);
    bill_free(own);
    *own = all;
}

// Sets *json to the run of --from-run, if there is one. Its VMs count for all that they may cost.
static bool read_local_run(Visit *visit, cJSON **json, Error *error) {
    const char *folder = visit->options->deploy.from_run;
    Run *run = folder ? run_open(folder, DATABASE_READ, error) : NULL;
    if (!run)
        return !folder;
    *json = run_json(run);
    if (run->bill.count > 0)
        json_set(*json, "workers_cost",
                 cJSON_CreateNumber(bill_part(&run->bill, false, INFINITY).cost));
    take_rentals(visit, run);
    run_close(run);
    return true;
}

static bool plan_first_session(SessionPlan *plan, Visit *visit, cJSON **run, Error *error) {
    return session_plan_price(plan, visit, error) && read_local_run(visit, run, error) &&
           session_plan_fit(plan, visit, *run, error);
}

bool gce_render(const Deployment *deployment, Buffer *manifest, Error *error) {
    Visit visit;
    SessionPlan plan;
    cJSON *run = NULL;
    bool ok = visit_open(&visit, deployment, VISIT_OFFLINE, error) &&
              plan_first_session(&plan, &visit, &run, error);
    if (ok) {
        plan.manager.public_key = "ssh-ed25519 YOUR+PUBLIC+KEY";
        Lifetime lifetime = session_plan_record(&plan, &visit);
        cJSON *result = cJSON_CreateObject();
        json_add(result, "manager",
                 manager_vm_plan(&visit.manager, &plan.manager, &plan.labelled, plan.account.text,
                                 lifetime)
                     .body);
        json_add(result, "train",
                 gce_train_options(visit.description, &visit.setup, &visit.manager, &visit.api,
                                   &plan.rental));
        description_print(result, manifest);
    }
    cJSON_Delete(run);
    return visit_close(&visit, false, ok, error);
}

static void remember_place(const Visit *visit) {
    const ManagerVm *manager = &visit->manager;
    cJSON *place = cJSON_CreateObject();
    json_set_text(place, "project", manager->place.project);
    json_set_text(place, "zones", scope_zones_text(&manager->place).text);
    place_remember("gce", manager->name, place, visit->host.log);
    cJSON_Delete(place);
}

static bool install(Visit *visit, FILE *seed, Error *error) {
    return manager_host_prepare(&visit->host, false, &visit->status, error) &&
           manager_host_install(&visit->host, &visit->status, seed,
                                json_get(visit->description, "train"), error);
}

// The VM gets its startup script last, so that no earlier boot resumes the run on old terms.
static bool configure(Visit *visit, const SessionPlan *plan, Error *error) {
    ManagerVm *manager = &visit->manager;
    cJSON *train =
        gce_train_options(visit->description, &visit->setup, manager, &visit->api, &plan->rental);
    cJSON *rental = manager_rental_json(&manager->rental),
          *retire = gce_retire_options(manager, &visit->api);
    Buffer script = {0};
    manager_host_put_boot_script(manager->name, plan->manager.user, &script);
    bool ok = manager_host_put(&visit->host, "train.json", train, error) &&
              manager_host_put(&visit->host, "rental.json", rental, error) &&
              manager_host_put(&visit->host, "retire.json", retire, error) &&
              manager_vm_save(manager, buffer_text(&script), error);
    buffer_free(&script);
    cJSON_Delete(train);
    cJSON_Delete(rental);
    cJSON_Delete(retire);
    return ok;
}

// Nothing is left running after a failure, or Ctrl-C.
static bool take_back(Visit *visit, bool deletes, Error *error) {
    if (!visit->manager.resource)
        return false;
    visit->manager.stop = visit->host.remote.stop = NULL;
    Error later;
    bool ok = deletes ? manager_vm_delete(&visit->manager, &later) : visit_shut_down(visit, &later);
    return error_set(error, error->kind, "%s; %s", error->message,
                     !ok ? later.message
                     : deletes
                         ? "no VM is left"
                         : "its VM is stopped with the disk kept; repeat `up`, or use `down`");
}

static bool start(Visit *visit, const SessionPlan *plan, Error *error) {
    return (configure(visit, plan, error) &&
            manager_host_start(&visit->host, "startup-script", error)) ||
           take_back(visit, false, error);
}

static bool begin(Visit *visit, FILE *seed, Error *error) {
    SessionPlan plan;
    cJSON *run = NULL;
    bool ok = visit_find_key(visit, error) && plan_first_session(&plan, visit, &run, error);
    if (ok) {
        plan_log(&plan.rental, visit->host.log);
        plan.manager.public_key = buffer_text(&visit->public_key);
        remember_place(visit);
        log_line(visit->host.log, "creating the manager's VM");
        ok = manager_vm_create(&visit->manager, &plan.manager, &plan.labelled, plan.account.text,
                               session_plan_record(&plan, visit), error) &&
             visit_connect(visit, visit->setup.patience, error) && install(visit, seed, error);
        ok = ok ? start(visit, &plan, error) : take_back(visit, true, error);
    }
    cJSON_Delete(run);
    return ok;
}

// A seed changes the run, so that the last fetch and the noted end no longer tell of it.
static bool forget_end(Visit *visit, Error *error) {
    cJSON *record = visit->manager.record;
    cJSON_DeleteItemFromObject(record, "fetched");
    json_set_int(record, "session", json_int(record, "session") + 1);
    return manager_vm_save(&visit->manager, NULL, error);
}

// Google takes a new lifetime only for a stopped VM, and only the run tells what money is left.
static bool renew(Visit *visit, SessionPlan *plan, FILE *seed, Error *error) {
    ManagerVm *manager = &visit->manager;
    bool ok =
        (!seed || forget_end(visit, error)) && install(visit, seed, error) &&
        manager_host_run(&visit->host, WORDS("put", "state", "stopped"), (RemoteCall){0}, error) &&
        visit_shut_down(visit, error);
    cJSON *run = cJSON_Duplicate(visit->status.run, true), *local = NULL;
    ok = ok && read_local_run(visit, &local, error) && session_plan_fit(plan, visit, run, error);
    if (ok) {
        plan_log(&plan->rental, visit->host.log);
        remember_place(visit);
        log_line(visit->host.log, "starting %s", manager->vm.name.text);
        ok = manager_vm_start(manager, session_plan_record(plan, visit), &(Path){0}, error) &&
             visit_connect(visit, visit->setup.patience, error);
    }
    ok = ok ? start(visit, plan, error) : take_back(visit, false, error);
    cJSON_Delete(run);
    cJSON_Delete(local);
    return ok;
}

static bool is_as_asked(const Visit *visit) {
    const cJSON *record = visit->manager.record;
    bool has_zones = visit->options->given.gce.zones.count == 0 ||
                     json_is(record, "zones", scope_zones_text(&visit->manager.place).text);
    return has_zones && !call_given(visit->call, "worker-program") &&
           host_is_training(&visit->status) &&
           cJSON_Compare(visit->description, json_get(record, "description"), true);
}

static bool go_on(Visit *visit, FILE *seed, Error *error) {
    GceSetup before;
    SessionPlan plan;
    bool ok = gce_setup_read(&before, json_get(visit->manager.record, "description"), error) &&
              gce_setup_check_change(&before, &visit->setup, error);
    gce_setup_free(&before);
    if (!ok || !session_plan_price(&plan, visit, error) || !visit_reach(visit, error))
        return false;
    if (!manager_host_offer_seed(&visit->host, &visit->status, &seed, error))
        return false;
    if (is_as_asked(visit))
        return true;
    // What can be refused now is refused before the manager is stopped.
    rental_end(manager_vm_latest_rental(&visit->manager), clock_date());
    const cJSON *run = visit->status.run;
    return (seed || (description_check_run(visit->description, run, error) &&
                     session_plan_fit(&plan, visit, run, error))) &&
           renew(visit, &plan, seed, error);
}

static bool show_plan(const Deployment *deployment, Error *error) {
    Visit visit;
    SessionPlan plan;
    cJSON *run = NULL;
    bool ok = visit_open(&visit, deployment, VISIT_OFFLINE, error) &&
              plan_first_session(&plan, &visit, &run, error);
    if (ok)
        plan_print(&plan.rental, visit.call->common.json);
    deployment->report->is_printed = true;
    cJSON_Delete(run);
    return visit_close(&visit, false, ok, error);
}

bool gce_up(const Deployment *deployment, Error *error) {
    const Call *call = deployment->options;
    if (((const GceDeployOptions *)call->settings)->given.gce.dry_run)
        return show_plan(deployment, error);
    Visit visit;
    bool ok = visit_open(&visit, deployment, VISIT_ANY, error) &&
              (visit.manager.resource ? go_on : begin)(&visit, deployment->seed, error);
    return visit_close(&visit, !ok, ok, error);
}

bool gce_scale(const Deployment *deployment, int workers, Error *error) {
    if (workers < 1 || workers > MAX_VMS)
        return error_set(error, ERROR_INPUT, "a manager has 1 to %d workers; `down` stops it",
                         MAX_VMS);
    Visit visit;
    bool ok = visit_open(&visit, deployment, VISIT_ANY, error);
    if (ok && !(visit.manager.resource && instance_is_alive(&visit.manager.vm)))
        ok = error_set(error, ERROR_INPUT, "%s is not running; `up %s --workers %d` starts it",
                       visit.manager.name, visit.manager.name, workers);
    if (ok) {
        json_set_format(visit.description, "vms", "%d", workers);
        visit.setup.gce.vms = workers;
        ok = go_on(&visit, NULL, error);
    }
    return visit_close(&visit, !ok, ok, error);
}
