#include "cli/gce/plan.h"

#include <math.h>

#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/machine_type.h"
#include "farm/learn/loop.h"

Quote plan_quote(const Catalogue *catalogue, const VmSpec *spec, double given, bool keeps_disk) {
    Quote quote = catalogue_quote(catalogue, spec, keeps_disk);
    return given > 0 ? (Quote){given, quote.disk_month, NAN} : quote;
}

void plan_open_catalogue(Catalogue *catalogue, Api *api, const Scope *scope,
                         const atomic_bool *stop) {
    catalogue_open(catalogue, api, scope, stop);
    if (catalogue->failure.kind != ERROR_NONE && keep_going(stop, &(Error){0}))
        log_line(api_log(api), "cannot read Google's prices: %s", catalogue->failure.message);
}

Quote plan_find_quote(const GceOptions *options, Api *api, const Scope *scope,
                      const atomic_bool *stop) {
    Catalogue catalogue;
    plan_open_catalogue(&catalogue, options->price > 0 ? NULL : api, scope, stop);
    Quote quote = plan_quote(&catalogue, &options->spec, options->price, false);
    catalogue_close(&catalogue);
    return quote;
}

int plan_threads(const RentalPlan *plan) {
    int cores = machine_type_of(plan->workers.spec->machine_type).cores;
    return plan->workers.count * (plan->threads > 0 ? plan->threads : cores);
}

static double manager_price(const RentalPlan *plan) {
    return plan->manager.count > 0 ? plan->manager.quote.hour : 0;
}

static double total_price(const RentalPlan *plan) {
    return plan->workers.count * plan->workers.quote.hour + manager_price(plan);
}

// What the budget must hold before any worker's first second.
static double fixed_cost(const RentalPlan *plan) {
    return plan->spent + plan->reserve + plan->manager_extra_seconds * manager_price(plan) / 3600;
}

double plan_paid_seconds(const RentalPlan *plan) {
    return plan->budget > 0 ? lifetime_for(plan->budget - fixed_cost(plan), total_price(plan))
                            : INFINITY;
}

static bool check_price(const PlanItem *item, const char *option, Error *error) {
    return item->count == 0 || !isnan(item->quote.hour) ||
           error_set(error, ERROR_INPUT,
                     "a budget needs a price, and that of %s is not known; give %s, or run "
                     "'flipfarm cloud check', which reads and remembers Google's",
                     item->spec->machine_type, option);
}

bool plan_check_prices(const RentalPlan *plan, Error *error) {
    return plan->budget == 0 || (check_price(&plan->workers, "--price", error) &&
                                 check_price(&plan->manager, "--manager-price", error));
}

bool plan_check(const RentalPlan *plan, bool may_be_spent, Error *error) {
    if (plan->budget == 0)
        return true;
    if (!plan_check_prices(plan, error))
        return false;
    if (isnan(plan->spent))
        return error_set(error, ERROR_INPUT,
                         "the budget counts earlier VMs of another kind, whose price is not known; "
                         "give --price, which then stands for them too");
    if (plan_paid_seconds(plan) >= SHORTEST_LIFETIME || (may_be_spent && plan->spent > 0))
        return true;
    double least = fixed_cost(plan) + lifetime_cost(SHORTEST_LIFETIME + 1, total_price(plan));
    return error_set(error, ERROR_INPUT,
                     "a budget of %s does not pay for the shortest life of these VMs%s; give at "
                     "least --budget %.2f, or ask for fewer or smaller VMs",
                     money_text(plan->budget).text,
                     plan->spent > 0 ? " beside what has been spent" : "", ceil(100 * least) / 100);
}

bool plan_run_needs_workers(const Run *run) {
    return !run->ledger || loop_needs_workers(run);
}

double plan_seconds_of_run(const Run *run) {
    return plan_run_needs_workers(run) ? loop_seconds_left(run, run_latest(run)->elapsed) : 0;
}

Run plan_preview_run(const TrainPlan *plan, Iteration *first) {
    *first = (Iteration){0};
    return (Run){.plan = *plan, .iterations = first, .iteration_count = 1};
}
