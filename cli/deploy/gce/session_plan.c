#include "cli/deploy/gce/session_plan.h"

#include <math.h>

#include "base/clock.h"
#include "cli/deploy/description.h"
#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/machine_type.h"
#include "cloud/ssh/programs.h"

enum {
    SETUP_SECONDS = 420,   // in which the manager's VM boots and gets the program
    WRAP_UP_SECONDS = 180, // in which it deletes the workers and stops
    VISITS_SECONDS = 2400, // for which it can be started afterwards, to fetch the run
    LONGEST_LIFETIME = 119 * 86400,
};

static bool find_prices(SessionPlan *plan, Visit *visit, Error *error) {
    const GceSetup *setup = &visit->setup;
    ManagerVm *manager = &visit->manager;
    Scope scope = manager->place;
    if (visit->options->given.gce.zones.count == 0 && manager->resource &&
        !scope_add_zones(&scope, json_text(manager->record, "zones"), error))
        return false;
    if (manager->resource && !scope_add_zones(&scope, manager->vm.zone.text, error))
        return false;
    Catalogue catalogue;
    plan_open_catalogue(&catalogue, manager->api, &scope, manager->stop);
    plan->rental.workers.quote = plan_quote(&catalogue, &plan->workers, setup->gce.price, false);
    plan->rental.manager.quote = plan_quote(&catalogue, &plan->manager, setup->manager.price, true);
    catalogue_close(&catalogue);
    return keep_going(manager->stop, error);
}

bool session_plan_price(SessionPlan *plan, Visit *visit, Error *error) {
    const GceSetup *setup = &visit->setup;
    *plan = (SessionPlan){.rental = {.workers = {.spec = &plan->workers, .count = setup->gce.vms},
                                     .manager = {.spec = &plan->manager, .count = 1},
                                     .threads = setup->threads,
                                     .manager_extra_seconds = SETUP_SECONDS + WRAP_UP_SECONDS,
                                     .budget = setup->gce.budget},
                          .workers = gce_workers_spec(setup),
                          .labelled = visit->manager.place};
    if (!manager_options_vm(&setup->manager, &setup->gce.spec, &plan->labelled, &plan->manager,
                            &plan->account, error) ||
        !gce_options_labels(&setup->gce, &plan->labelled, error) ||
        !credentials_metadata_server(&visit->api.credentials, error))
        return false;
    if (!programs_check_for(visit->options->ssh.programs,
                            machine_type_of(plan->workers.machine_type).cpu, error))
        return error_prefix(error, "%s", plan->workers.machine_type);
    if (!call_given(visit->call, "budget"))
        plan->rental.budget = fmax(plan->rental.budget, json_real(visit->manager.record, "budget"));
    return find_prices(plan, visit, error) && plan_check_prices(&plan->rental, error);
}

static double choose_lifetime(const RentalPlan *rental, double asked) {
    enum { HOUR = 3600, DAY = 24 * HOUR };
    static const double SLACK = 1.5; // for waits, which a run's time leaves out
    double paid = plan_paid_seconds(rental) + rental->manager_extra_seconds;
    double usual = !isnan(rental->seconds) ? SLACK * rental->seconds + HOUR
                   : isinf(paid)           ? DAY
                                           : paid;
    return floor(fmin(fmin(asked > 0 ? asked : usual, paid), LONGEST_LIFETIME));
}

bool session_plan_fit(SessionPlan *plan, const Visit *visit, const cJSON *run, Error *error) {
    TrainPlan train = plan_default();
    if (!description_read_plan(json_get(run, "settings"), &train, error) ||
        !description_read_plan(json_get(visit->description, "train"), &train, error))
        return false;
    plan_limit_new_run(&train);
    plan->preview = plan_preview_run(&train, &plan->first);
    plan->first.elapsed = run ? json_real(run, "seconds") : 0;
    RentalPlan *rental = &plan->rental;
    rental->run = &plan->preview;
    rental->seconds = plan_seconds_of_run(&plan->preview);
    if (rental->budget == 0)
        rental->budget = fmax(0, json_real(run, "budget"));
    // Workers without a price get the present one, as they will from the manager.
    double workers = json_real(run, "workers_cost");
    if (isnan(workers))
        workers = json_get(run, "vm_hours")
                      ? json_real(run, "workers_vm_hours") * rental->workers.quote.hour
                      : 0;
    const Bill *bill = &visit->manager.rental.bill;
    for (size_t i = 0; i < bill->count; i++)
        if (isnan(bill->items[i].price))
            bill->items[i].price = rental->manager.quote.hour;
    rental->spent = workers + bill_spending(bill, INFINITY).cost;
    rental->reserve = rental->budget > 0 ? VISITS_SECONDS * rental->manager.quote.hour / 3600 : 0;
    rental->manager_lifetime = choose_lifetime(rental, visit->setup.lifetime);
    return plan_check(rental, false, error);
}

Lifetime session_plan_record(const SessionPlan *plan, Visit *visit) {
    const RentalPlan *rental = &plan->rental;
    ManagerVm *manager = &visit->manager;
    Lifetime lifetime = {rental->manager_lifetime, rental->manager.quote.hour};
    if (!manager->record) {
        manager->record = cJSON_CreateObject();
        json_set_text(manager->record, "id", name_random(16).text);
    }
    cJSON *record = manager->record;
    if (visit->options->given.gce.zones.count > 0 || !json_get(record, "zones"))
        json_set_text(record, "zones", scope_zones_text(&manager->place).text);
    double allowance = bill_spending(&manager->rental.bill, INFINITY).cost +
                       lifetime_cost(lifetime.seconds, lifetime.price) + rental->reserve;
    json_set(record, "description", cJSON_Duplicate(visit->description, true));
    json_set_int(record, "session", json_int(record, "session") + 1);
    cJSON_DeleteItemFromObject(record, "fetched");
    json_set(record, "budget", cJSON_CreateNumber(rental->budget));
    json_set(record, "allowance", cJSON_CreateNumber(allowance));
    json_set(record, "disk_month", cJSON_CreateNumber(rental->manager.quote.disk_month));
    manager->rental.reserve = rental->reserve;
    manager->rental.until = clock_date() + lifetime.seconds - WRAP_UP_SECONDS;
    return lifetime;
}
