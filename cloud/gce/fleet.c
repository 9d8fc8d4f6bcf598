#include "cloud/gce/fleet.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/rate_limit.h"
#include "cloud/timer_thread.h"
#include "farm/manager/transport.h"

#define FLEET_KEY "flipfarm-run"

enum { LABEL_DIGITS = 16 };

struct Fleet {
    FleetSetup setup;
    char *public_key;
    Name design;
    Scope stamp; // the scope, with the design's label
    Api *api;
    TimerThread timer;
    RateLimit limit;
    ChangeList members;  // the inserts that made, or may have made, our VMs
    ChangeList removals; // the latest deletes
    size_t next_zone;

    pthread_mutex_t lock; // for the rest
    double vm_seconds, counted_at;
    size_t counted;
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

// Brings the hours up to date, with `extra` seconds more, and counts the members from now on.
static void count_members(Fleet *fleet, double extra) {
    pthread_mutex_lock(&fleet->lock);
    double now = clock_seconds();
    fleet->vm_seconds += (double)fleet->counted * (now - fleet->counted_at) + extra;
    fleet->counted_at = now;
    fleet->counted = fleet->members.count;
    pthread_mutex_unlock(&fleet->lock);
}

double fleet_vm_hours(Fleet *fleet) {
    pthread_mutex_lock(&fleet->lock);
    double running = (double)fleet->counted * (clock_seconds() - fleet->counted_at);
    double seconds = fleet->vm_seconds + running;
    pthread_mutex_unlock(&fleet->lock);
    return seconds / 3600;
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
        if (vm ? instance_is_alive(vm) : member->state == CHANGE_UNSURE) {
            fleet->members.items[kept++] = *member;
            continue;
        }
        log_line(fleet->setup.log, "the VM %s is %s", member->name.text,
                 vm ? vm->status.text : "gone");
        plan_removal(&fleet->removals, &member->zone, &member->name);
        cJSON_Delete(member->body);
    }
    fleet->members.count = kept;
}

static void adopt_or_remove(Fleet *fleet, const Instance *vm) {
    if (!instance_is_alive(vm) || strcmp(vm->design.text, fleet->design.text) != 0 ||
        fleet->members.count >= fleet->setup.size) {
        plan_removal(&fleet->removals, &vm->zone, &vm->name);
        return;
    }
    log_line(fleet->setup.log, "adopting the VM %s, which this run left", vm->name.text);
    Change member = change_new(CHANGE_INSERT, &vm->zone, &vm->name, NULL);
    member.state = CHANGE_DONE;
    changes_add(&fleet->members, member);
}

// Settles who the members are, and deletes every other VM in the scope.
static bool take_stock(Fleet *fleet, const atomic_bool *stop, Error *error) {
    const Scope *scope = &fleet->setup.scope;
    changes_run(fleet->api, scope, &fleet->members, stop);
    InstanceList list = {0};
    bool ok = instances_list(fleet->api, scope, &list, stop, error);
    if (ok) {
        changes_free(&fleet->removals);
        drop_lost_members(fleet, &list);
        for (size_t i = 0; i < list.count; i++)
            if (!changes_find(&fleet->members, &list.items[i].name))
                adopt_or_remove(fleet, &list.items[i]);
        count_members(fleet, 0);
        changes_run(fleet->api, scope, &fleet->removals, stop);
    }
    free(list.items);
    return ok;
}

// Whether all `count` were made.
static bool grow(Fleet *fleet, size_t count, const atomic_bool *stop, Error *error) {
    const VmSpec *spec = &fleet->setup.spec;
    log_line(fleet->setup.log, "creating %zu VM%s", count, count == 1 ? "" : "s");
    double start = clock_seconds();
    ChangeList inserts = {0};
    provision_plan(&fleet->stamp, spec, count, fleet->next_zone, &inserts);
    fleet->next_zone += count;
    provision_run(fleet->api, &fleet->stamp, spec, &inserts, stop);
    bool ok = changes_check(&inserts, error);
    for (size_t i = 0; i < inserts.count; i++) {
        if (inserts.items[i].state == CHANGE_FAILED)
            continue;
        changes_add(&fleet->members, inserts.items[i]);
        inserts.items[i].body = NULL;
        count_members(fleet, clock_seconds() - start);
    }
    changes_free(&inserts);
    return ok;
}

static void tend(void *context, const atomic_bool *stop) {
    Fleet *fleet = context;
    const FleetSetup *setup = &fleet->setup;
    Error error;
    if (!take_stock(fleet, stop, &error))
        return; // vm_workers.c reports lists that fail
    size_t before = fleet->members.count;
    size_t count = rate_limit_grant(&fleet->limit, setup->size - before, clock_seconds());
    if (count == 0 || *stop)
        return;
    if (!grow(fleet, count, stop, &error) && !*stop)
        farm_report(setup->farm, setup->name, WORKER_LOST, &error);
    rate_limit_charge(&fleet->limit, count, fleet->members.count - before, 2 * setup->poll_seconds,
                      clock_seconds());
    if (fleet->limit.credit < 1)
        log_line(setup->log, "VMs are being lost quickly, so further replacements will be slow");
}

Fleet *fleet_open(const FleetSetup *setup, Error *error) {
    Name design = design_of(&setup->spec, &setup->scope);
    Scope stamp = setup->scope;
    if (!scope_add_label(&stamp, path_format(DESIGN_KEY "=%s", design.text).text, error))
        return NULL;
    Api *api = api_open(&setup->api, setup->log, error);
    if (!api)
        return NULL;
    Fleet *fleet = memory_new(1, sizeof *fleet);
    *fleet = (Fleet){
        .setup = *setup,
        .public_key = memory_copy_text(setup->spec.public_key),
        .design = design,
        .stamp = stamp,
        .api = api,
        .timer = {.tick = tend, .context = fleet, .seconds = setup->poll_seconds},
        .limit = rate_limit_new(setup->size, clock_seconds()),
    };
    fleet->setup.spec.public_key = fleet->public_key;
    pthread_mutex_init(&fleet->lock, NULL);
    return fleet;
}

bool fleet_start(Fleet *fleet, const atomic_bool *stop, Error *error) {
    if (!take_stock(fleet, stop, error))
        return false;
    size_t missing = fleet->setup.size - fleet->members.count;
    if (missing > 0 && !grow(fleet, missing, stop, error)) {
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

bool fleet_close(Fleet *fleet, Error *error) {
    if (!fleet)
        return true;
    timer_thread_stop(&fleet->timer);
    ChangeList deletes = {0};
    for (size_t i = 0; i < fleet->removals.count; i++)
        if (fleet->removals.items[i].state != CHANGE_DONE)
            plan_removal(&deletes, &fleet->removals.items[i].zone, &fleet->removals.items[i].name);
    double hours = fleet_vm_hours(fleet);
    bool ok = provision_undo(fleet->api, &fleet->setup.scope, &fleet->members, &deletes, error);
    if (ok && hours > 0)
        log_line(fleet->setup.log, "no VM is left; %.3f VM-hours were used", hours);
    changes_free(&deletes);
    changes_free(&fleet->members);
    changes_free(&fleet->removals);
    api_close(fleet->api);
    pthread_mutex_destroy(&fleet->lock);
    free(fleet->public_key);
    free(fleet);
    return ok;
}
