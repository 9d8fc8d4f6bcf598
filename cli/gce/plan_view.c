#include "cli/gce/plan_view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "cli/output/json.h"
#include "cloud/gce/machine_type.h"
#include "farm/runs/utilisation.h"

typedef struct {
    double seconds; // of the workers
    double hours, cost;
    bool is_open;       // the job's length is not known, so the figures are for one lifetime
    const char *remark; // on the seconds
} Figures;

static Figures figures_of(const RentalPlan *plan) {
    bool has_manager = plan->manager.count > 0;
    double lifetime = has_manager ? plan->manager_lifetime - plan->manager_extra_seconds
                                  : plan->workers.spec->max_lifetime;
    double paid = fmax(0, plan_paid_seconds(plan));
    Figures it = {plan->seconds, .is_open = isnan(plan->seconds), .remark = ""};
    if (it.is_open || (has_manager && lifetime < it.seconds)) {
        it.seconds = lifetime;
        it.remark = has_manager ? ", all that --manager-lifetime allows"
                                : ", one --max-lifetime; the job may be shorter or longer";
    }
    if (paid <= it.seconds && !(paid >= plan->seconds))
        it = (Figures){paid, .remark = ", shortened to fit the budget"};
    it.hours = plan->workers.count * it.seconds / 3600;
    it.cost = it.hours * plan->workers.quote.hour;
    if (plan->manager.count > 0) {
        double hours = (it.seconds + plan->manager_extra_seconds) / 3600;
        it.hours += hours;
        it.cost += hours * plan->manager.quote.hour;
    }
    return it;
}

static int cores_of(const PlanItem *item) {
    return item->count * machine_type_of(item->spec->machine_type).cores;
}

static const char *left_out(const RentalPlan *plan) {
    return isnan(plan->workers.quote.date) && !isnan(plan->workers.quote.hour)
               ? "network traffic, taxes, and whatever --price does not hold"
               : "network traffic, image licences, taxes, discounts and later changes of price";
}

typedef struct {
    enum { USE_UNKNOWN, USE_ALL, USE_SOME } share;
    Advice advice;
} Use;

static Use use_of(const RentalPlan *plan) {
    int threads = plan_threads(plan);
    Use use = {threads > 0 && (plan->run || plan->games > 0) ? USE_ALL : USE_UNKNOWN, {""}};
    if (plan->run)
        use.advice = utilisation_excess(plan->run, (FarmSize){threads, true});
    else if (plan->games > 0 && plan->games < (uint64_t)threads)
        snprintf(use.advice.text, sizeof use.advice.text,
                 "the farm has %d threads, and the job has only %" PRIu64 " games", threads,
                 plan->games);
    else if (plan->games == 0) // no job has been named, so a new run's limit stands for it
        use.advice = utilisation_ceiling(threads);
    use.share = use.advice.text[0] ? USE_SOME : use.share;
    return use;
}

static void put_item(Buffer *text, const char *title, const PlanItem *item) {
    buffer_printf(text, "%-12s %d %s%s, ", title, item->count, item->spec->spot ? "Spot " : "",
                  item->spec->machine_type);
    if (cores_of(item) > 0)
        buffer_printf(text, "%d cores, ", cores_of(item));
    if (isnan(item->quote.hour)) {
        buffer_printf(text, "at an unknown price\n");
        return;
    }
    buffer_printf(text, "at %s a VM-hour", money_text(item->quote.hour).text);
    char day[32];
    struct tm date;
    if (fabs(item->quote.date) < 1e11 && gmtime_r(&(time_t){(time_t)item->quote.date}, &date) &&
        strftime(day, sizeof day, "%F", &date))
        buffer_printf(text, " (Google's price on %s)", day);
    buffer_printf(text, "\n");
}

static void put_budget(Buffer *text, const RentalPlan *plan) {
    buffer_printf(text, "budget       %s, ", money_text(plan->budget).text);
    if (plan->spent > 0)
        buffer_printf(text, "of which %s is spent, ", money_text(plan->spent).text);
    buffer_printf(text, "pays for %s", duration_text(plan_paid_seconds(plan)).text);
    if (plan->reserve > 0)
        buffer_printf(text, " and keeps %s for fetching", money_text(plan->reserve).text);
    buffer_printf(text, "\n");
}

static void put_plan(Buffer *text, const RentalPlan *plan) {
    Figures figures = figures_of(plan);
    put_item(text, plan->manager.count > 0 ? "workers" : "VMs", &plan->workers);
    if (plan->manager.count > 0)
        put_item(text, "manager", &plan->manager);
    buffer_printf(text, "time         %s%s\n", duration_text(figures.seconds).text, figures.remark);
    buffer_printf(text, "VM-hours     %.*f\n", figures.hours < 1 ? 3 : 1, figures.hours);
    buffer_printf(text, "cost         %s%s\n", money_text(figures.cost).text,
                  isnan(figures.cost) ? "; give a price, or run 'flipfarm cloud check'" : "");
    if (plan->budget > 0)
        put_budget(text, plan);
    if (plan->manager.count > 0)
        buffer_printf(text, "disk         the manager's %d GB, kept until `down`: %s a month\n",
                      plan->manager.spec->disk_size,
                      money_text(plan->manager.quote.disk_month).text);
    buffer_printf(text, "left out     the minutes in which VMs start and end, %s\n",
                  left_out(plan));
    Use use = use_of(plan);
    if (use.share != USE_UNKNOWN)
        buffer_printf(text, "use          %s\n",
                      use.share == USE_ALL ? "the job can keep all the cores busy"
                                           : use.advice.text);
}

void plan_log(const RentalPlan *plan, Log log) {
    Buffer text = {0};
    put_plan(&text, plan);
    for (char *rest = (char *)text.data, *line; *(line = strsep(&rest, "\n"));)
        log_line(log, "%s", line);
    buffer_free(&text);
}

void plan_add_json(const RentalPlan *plan, cJSON *result) {
    Figures figures = figures_of(plan);
    json_add_count(result, "vm_count", (uint64_t)plan->workers.count);
    json_add_real(result, "cores", cores_of(&plan->workers) > 0 ? cores_of(&plan->workers) : NAN);
    json_add_real(result, "price", plan->workers.quote.hour);
    json_add_real(result, "seconds", figures.seconds);
    json_add(result, "open_ended", cJSON_CreateBool(figures.is_open));
    spending_add_json((Spending){figures.cost, figures.hours}, plan->budget, result);
    json_add_real(result, "spent", plan->spent);
    json_add_text(result, "left_out", left_out(plan));
    if (plan->manager.count > 0) {
        json_add_real(result, "manager_price", plan->manager.quote.hour);
        json_add_real(result, "disk_cost_per_month", plan->manager.quote.disk_month);
    }
    Use use = use_of(plan);
    json_add(result, "uses_all_cores",
             use.share == USE_UNKNOWN ? cJSON_CreateNull()
                                      : cJSON_CreateBool(use.share == USE_ALL));
    json_add_text(result, "advice", use.advice.text[0] ? use.advice.text : NULL);
}

void plan_print(const RentalPlan *plan, bool json) {
    if (json) {
        cJSON *result = cJSON_CreateObject();
        plan_add_json(plan, result);
        json_print(result);
        return;
    }
    Buffer text = {0};
    put_plan(&text, plan);
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
}

void spending_add_json(Spending spending, double budget, cJSON *result) {
    json_add_real(result, "vm_hours", spending.hours);
    json_add_real(result, "cost", spending.cost);
    json_add_real(result, "budget", budget > 0 ? budget : NAN);
}

void spending_put(Buffer *text, Spending spending, double budget) {
    buffer_printf(text, "VM-hours     %.3f\ncost         %s%s%s\n", spending.hours,
                  money_text(spending.cost).text, budget > 0 ? " of a budget of " : "",
                  budget > 0 ? money_text(budget).text : "");
}

void spending_print(FILE *out, Spending spending, double budget) {
    Buffer text = {0};
    spending_put(&text, spending, budget);
    fputs(buffer_text(&text), out);
    buffer_free(&text);
}
