#include "cloud/gce/fleet/fleet.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/fleet/rate_limit.h"
#include "cloud/timer_thread.h"
#include "farm/manager/transport.h"

#define FLEET_KEY "flipfarm-run"

enum { LABEL_DIGITS = 16 };

static const Error BUDGET_SPENT = {ERROR_SPENT,
                                   "the budget pays for no more VMs; a higher --budget goes on"};
static const Error TIME_SPENT = {ERROR_SPENT, "the lifetime of the manager's VM is at its end"};

struct Fleet {
    FleetSetup setup;
    char *public_key;
    Name design;
    Scope stamp; // the scope, with the design's label
    Api *api;
    TimerThread timer;
    RateLimit limit;
    ChangeList members;  // the inserts that made, or may have made, our VMs
    ChangeList removals; // the deletes that are under way, or have just ended
    size_t next_zone;
    Account *account;
    bool is_spent; // the farm has been halted
};

static Name short_hash(const char *text) {
    HashText digits = hash_text(hash_of(text, strlen(text)));
    Name name = {0};
    memcpy(name.text, digits.text, LABEL_DIGITS);
    return name;
}

bool fleet_add_label(Scope *scope, const char *run_folder, Error *error) {
    Name value = name_random(LABEL_DIGITS);
    if (run_folder) {
        char folder[PATH_MAX];
        char host[HOST_NAME_MAX + 1] = "";
        if (!realpath(run_folder, folder) || gethostname(host, sizeof host - 1) != 0)
            return error_errno(error, "cannot derive a label from %s", run_folder);
        value = short_hash(path_format("%s %u %s", host, getuid(), folder).text);
    }
    return scope_add_label(scope, path_format(FLEET_KEY "=%s", value.text).text, error);
}

static Name design_of(const VmSpec *spec, const Scope *scope) {
    const Name any = {"any"};
    cJSON *instance = vm_spec_instance(spec, scope, &any, &any);
    char *text = cJSON_PrintUnformatted(instance);
    Name design = short_hash(text);
    cJSON_free(text);
    cJSON_Delete(instance);
    return design;
}

// Two fleets that get the same lists have the same name.
static Name name_of(const Scope *scope) {
    Buffer options = {0};
    scope_put_options(scope, &options);
    Name name = short_hash(buffer_text(&options));
    buffer_free(&options);
    return name;
}

Account *fleet_account(Fleet *fleet) {
    return fleet->account;
}

static void plan_removal(ChangeList *removals, const Name *zone, const Name *name) {
    if (!changes_find(removals, name))
        changes_add(removals, change_new(CHANGE_DELETE, zone, name, NULL));
}

// A member that the list lacks is deleted too: if the list is merely late, it is not doubled.
static void drop_lost_members(Fleet *fleet, const InstanceList *list) {
    size_t kept = 0;
    for (size_t i = 0; i < fleet->members.count; i++) {
        Change *member = &fleet->members.items[i];
        const Instance *vm = instances_find(list, &member->zone, &member->name);
        bool is_there = vm ? instance_is_alive(vm) : member->state == CHANGE_UNSURE;
        bool has_ended = clock_date() >= account_end_of(fleet->account, &member->name);
        if (is_there && !has_ended) {
            fleet->members.items[kept++] = *member;
            continue;
        }
        log_line(fleet->setup.log, "the VM %s is %s", member->name.text,
                 has_ended ? "at the end of its lifetime"
                 : vm      ? vm->status.text
                           : "gone");
        // Its successor may have been refused for the quota that it held.
        fleet->limit.resume_at = has_ended ? 0 : fleet->limit.resume_at;
        plan_removal(&fleet->removals, &member->zone, &member->name);
        cJSON_Delete(member->body);
    }
    fleet->members.count = kept;
}

static void adopt_or_remove(Fleet *fleet, const Instance *vm) {
    if (!instance_is_alive(vm) || strcmp(vm->design.text, fleet->design.text) != 0 ||
        fleet->members.count >= fleet->setup.size || changes_find(&fleet->removals, &vm->name) ||
        !(clock_date() < account_end_of(fleet->account, &vm->name)) ||
        account_is_overdrawn(fleet->account)) {
        plan_removal(&fleet->removals, &vm->zone, &vm->name);
        return;
    }
    log_line(fleet->setup.log, "adopting the VM %s, which this run left", vm->name.text);
    Change member = change_new(CHANGE_INSERT, &vm->zone, &vm->name, NULL);
    member.state = CHANGE_DONE;
    changes_add(&fleet->members, member);
}

// One that failed is planned anew if its VM is listed.
static void forget_ended_removals(ChangeList *removals) {
    size_t kept = 0;
    for (size_t i = 0; i < removals->count; i++)
        if (removals->items[i].state == CHANGE_UNSURE)
            removals->items[kept++] = removals->items[i];
    removals->count = kept;
}

// Settles who the members are, and begins to delete every other VM in the scope. That may take
// minutes, in which other members need successors.
static bool take_stock(Fleet *fleet, const atomic_bool *stop, Error *error) {
    const Scope *scope = &fleet->setup.scope;
    changes_run(fleet->api, scope, &fleet->members, stop);
    account_note_changes(fleet->account, &fleet->members);
    InstanceList list = {0};
    bool ok = instances_list(fleet->api, scope, &list, stop, error);
    if (ok) {
        forget_ended_removals(&fleet->removals);
        account_note_list(fleet->account, &list, &fleet->members);
        drop_lost_members(fleet, &list);
        for (size_t i = 0; i < list.count; i++)
            if (!changes_find(&fleet->members, &list.items[i].name))
                adopt_or_remove(fleet, &list.items[i]);
        changes_advance(fleet->api, scope, &fleet->removals, stop);
        account_note_changes(fleet->account, &fleet->removals);
    }
    free(list.items);
    return ok;
}

// Whether all `count` were made.
static bool grow(Fleet *fleet, size_t count, const double *lifetimes, const atomic_bool *stop,
                 Error *error) {
    const VmSpec *spec = &fleet->setup.spec;
    log_line(fleet->setup.log, "creating %zu VM%s", count, count == 1 ? "" : "s");
    ChangeList inserts = {0};
    provision_plan(&fleet->stamp, spec, count, fleet->next_zone, &inserts);
    fleet->next_zone += count;
    bool ok = account_rent(fleet->account, &inserts, lifetimes, error);
    if (ok) {
        provision_run(fleet->api, &fleet->stamp, spec, &inserts, stop);
        account_note_changes(fleet->account, &inserts);
        ok = changes_check(&inserts, error);
    }
    for (size_t i = 0; i < inserts.count; i++) {
        Change *it = &inserts.items[i];
        if (it->state == CHANGE_DONE || it->state == CHANGE_UNSURE) {
            changes_add(&fleet->members, *it);
            it->body = NULL;
        }
    }
    changes_free(&inserts);
    return ok;
}

static void halt_if_spent(Fleet *fleet) {
    const FleetSetup *setup = &fleet->setup;
    if (setup->size == 0 || account_seconds_paid(fleet->account) > 0)
        return;
    bool is_late = setup->terms.until > 0 && !horizon_extends(setup->terms.until, clock_date());
    fleet->is_spent = true;
    farm_halt(setup->farm, is_late ? &TIME_SPENT : &BUDGET_SPENT);
}

static void replace_members(Fleet *fleet, const atomic_bool *stop) {
    const FleetSetup *setup = &fleet->setup;
    double lifetimes[MAX_VMS];
    size_t before = fleet->members.count;
    size_t due = account_plan(fleet->account, &fleet->members, setup->size, lifetimes);
    size_t count = rate_limit_grant(&fleet->limit, due, clock_seconds());
    if (count == 0 || *stop || fleet->is_spent)
        return;
    Error error;
    if (!grow(fleet, count, lifetimes, stop, &error) && !*stop)
        farm_report(setup->farm, setup->name, WORKER_LOST, &error);
    rate_limit_charge(&fleet->limit, count, fleet->members.count - before, 2 * setup->poll_seconds,
                      clock_seconds());
    if (fleet->limit.credit < 1)
        log_line(setup->log, "VMs are being lost quickly, so further replacements will be slow");
}

static void tend(void *context, const atomic_bool *stop) {
    Fleet *fleet = context;
    if (take_stock(fleet, stop, &(Error){0})) // vm_workers.c reports lists that fail
        replace_members(fleet, stop);
    halt_if_spent(fleet);
}

Fleet *fleet_open(const FleetSetup *setup, Error *error) {
    Name design = design_of(&setup->spec, &setup->scope), name = name_of(&setup->scope);
    Fleet *fleet = memory_new(1, sizeof *fleet);
    *fleet = (Fleet){
        .setup = *setup,
        .public_key = memory_copy_text(setup->spec.public_key),
        .design = design,
        .stamp = setup->scope,
        .timer = {.tick = tend, .context = fleet, .seconds = setup->poll_seconds},
        .limit = rate_limit_new(setup->size, clock_seconds()),
    };
    fleet->setup.spec.public_key = fleet->public_key;
    if (scope_add_label(&fleet->stamp, path_format(DESIGN_KEY "=%s", design.text).text, error) &&
        (fleet->api = api_open(&setup->api, setup->log, error)) &&
        (fleet->account =
             account_open(setup->database, &setup->terms, &setup->spec, &name, error)) &&
        (account_budget(fleet->account) == 0 ||
         scope_add_label(&fleet->stamp, BUDGET_KEY "=yes", error)))
        return fleet;
    fleet_close(fleet);
    return NULL;
}

bool fleet_start(Fleet *fleet, const atomic_bool *stop, Error *error) {
    if (!take_stock(fleet, stop, error))
        return false;
    // Until they are gone, VMs that were left hold money and quota.
    changes_run(fleet->api, &fleet->setup.scope, &fleet->removals, stop);
    account_note_changes(fleet->account, &fleet->removals);
    double lifetimes[MAX_VMS];
    size_t missing = account_plan(fleet->account, &fleet->members, fleet->setup.size, lifetimes);
    halt_if_spent(fleet);
    if (missing > 0 && !grow(fleet, missing, lifetimes, stop, error)) {
        size_t made = changes_count(&fleet->members, CHANGE_DONE);
        if (made == 0 || *stop)
            return false;
        log_line(fleet->setup.log, "%s; going on with %zu of %zu VMs", error->message, made,
                 fleet->setup.size);
        rate_limit_charge(&fleet->limit, missing, 0, 2 * fleet->setup.poll_seconds,
                          clock_seconds());
    }
    return timer_thread_start(&fleet->timer, error);
}

bool fleet_stop(Fleet *fleet, Error *error) {
    timer_thread_stop(&fleet->timer);
    ChangeList deletes = {0};
    const ChangeList *removals = &fleet->removals;
    for (size_t i = 0; i < removals->count; i++) {
        const Change *it = &removals->items[i];
        if (it->state == CHANGE_FAILED)
            plan_removal(&deletes, &it->zone, &it->name);
        else if (it->state != CHANGE_DONE)
            changes_add(&deletes, *it);
    }
    bool ok = provision_undo(fleet->api, &fleet->setup.scope, &fleet->members, &deletes, error);
    account_note_changes(fleet->account, &deletes);
    Spending spent = account_spending(fleet->account);
    if (ok && deletes.count > 0)
        log_line(fleet->setup.log, "no VM is left; %.3f VM-hours were used, and their cost is %s",
                 spent.hours, money_text(spent.cost).text);
    changes_free(&deletes);
    return ok;
}

void fleet_close(Fleet *fleet) {
    if (!fleet)
        return;
    changes_free(&fleet->members);
    changes_free(&fleet->removals);
    if (fleet->account)
        account_close(fleet->account);
    api_close(fleet->api);
    free(fleet->public_key);
    free(fleet);
}
