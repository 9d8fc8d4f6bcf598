#include "cloud/deploy/gce/manager_vm.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/gce/fleet/budget.h"
#include "cloud/gce/provision.h"

#define RECORD_KEY "flipfarm-record"
#define END_KEY "flipfarm-end"
#define COMPUTE_SCOPE "https://www.googleapis.com/auth/compute"

enum { RECORD_VERSION = 1, MILLIONTHS = 1000000 };

static Name vm_name(const ManagerVm *manager) {
    Name name;
    snprintf(name.text, sizeof name.text, "flipfarm-manager-%s", manager->name);
    return name;
}

static const char *metadata_text(const cJSON *resource, const char *key) {
    return json_text(json_find(resource, "metadata.items", "key", key), "value");
}

// An empty text takes the item out.
static void set_metadata(cJSON *resource, const char *key, const char *text) {
    cJSON *old = json_find(resource, "metadata.items", "key", key);
    if (old)
        cJSON_Delete(cJSON_DetachItemViaPointer(json_get(resource, "metadata.items"), old));
    if (!*text)
        return;
    cJSON *item = json_append(resource, "metadata.items");
    json_set_text(item, "key", key);
    json_set_text(item, "value", text);
}

static void put_record(ManagerVm *manager, cJSON *resource) {
    json_set_int(manager->record, "version", RECORD_VERSION);
    json_put(manager->record, "rental", manager_rental_json(&manager->rental));
    char *text = cJSON_PrintUnformatted(manager->record);
    set_metadata(resource, RECORD_KEY, text);
    cJSON_free(text);
}

// RFC 3339, rounded up. What cannot be read counts as now, which is never too early.
static double parse_date(const char *text) {
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &date);
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &date))
        return clock_date();
    double offset = (double)date.tm_gmtoff;
    return (double)timegm(&date) - offset + 1;
}

bool manager_vm_is_stopped(const ManagerVm *manager) {
    return strcmp(manager->vm.status.text, "TERMINATED") == 0;
}

Rental *manager_vm_latest_rental(const ManagerVm *manager) {
    return &manager->rental.bill.items[manager->rental.bill.count - 1];
}

// The VM itself tells whether its latest rental has ended.
static bool read_record(ManagerVm *manager, Error *error) {
    manager->record = json_parse_text(metadata_text(manager->resource, RECORD_KEY));
    if (json_int(manager->record, "version") > RECORD_VERSION)
        return error_set(error, ERROR_INPUT, "a later flipfarm has deployed %s; upgrade this one",
                         manager->name);
    if (!manager_rental_parse(json_get(manager->record, "rental"), &manager->rental, error) ||
        manager->rental.bill.count == 0)
        return error_set(error, ERROR_INPUT,
                         "the metadata " RECORD_KEY " of %s is damaged; the run is on its disk, in "
                         "~/.local/share/flipfarm/deploy",
                         manager->vm.name.text);
    Rental *latest = manager_vm_latest_rental(manager);
    latest->ended = NAN;
    if (manager_vm_is_stopped(manager))
        rental_end(latest, parse_date(json_text(manager->resource, "lastStopTimestamp")));
    return true;
}

void manager_vm_free(ManagerVm *manager) {
    cJSON_Delete(manager->resource);
    cJSON_Delete(manager->record);
    bill_free(&manager->rental.bill);
    *manager = (ManagerVm){manager->api, manager->place, manager->name, .stop = manager->stop};
}

static bool take_item(ManagerVm *manager, const Name *zone, const cJSON *item, Error *error) {
    if (manager->resource || !json_member(json_get(item, "labels"), MANAGER_KEY) ||
        !instance_parse(item, zone, &manager->vm))
        return true;
    manager->resource = cJSON_Duplicate(item, true);
    return read_record(manager, error);
}

bool manager_vm_take_page(ManagerVm *manager, const Name *zone, const cJSON *page, Error *error) {
    Name name = vm_name(manager), other;
    if (zone)
        return take_item(manager, zone, json_find(page, "items", "name", name.text), error);
    const cJSON *groups = json_get(page, "items");
    for (const cJSON *group = cJSON_IsObject(groups) ? groups->child : NULL; group;
         group = group->next) {
        const char *slash = strchr(group->string, '/');
        if (slash && name_parse(slash + 1, "zone", &other, error) &&
            !take_item(manager, &other, json_find(group, "instances", "name", name.text), error))
            return false;
    }
    return true;
}

typedef struct {
    ManagerVm *manager;
    const Name *zone;
    Error *error;
    bool ok;
} VmSearch;

static void take_page(void *context, const cJSON *page) {
    VmSearch *search = context;
    search->ok =
        search->ok && manager_vm_take_page(search->manager, search->zone, page, search->error);
}

static void search_zone(VmSearch *search, const Scope *scope, const Name *zone,
                        const atomic_bool *stop) {
    search->zone = zone;
    if (search->ok && !search->manager->resource &&
        !api_each_page(search->manager->api, instances_list_call(scope, zone), take_page, search,
                       stop, search->error))
        search->ok = error_prefix(search->error, "cannot list the VMs in %s", scope->project);
}

// After a failure, `manager` is as it was.
static bool find(ManagerVm *manager, const atomic_bool *stop, Error *error) {
    ManagerVm found = {manager->api, manager->place, manager->name, .stop = manager->stop};
    Scope scope = manager->place;
    Path label = path_format(MANAGER_KEY "=%s", manager->name);
    VmSearch search = {&found, NULL, error, scope_add_label(&scope, label.text, error)};
    for (size_t i = 0; !manager->resource && i < scope.zone_count; i++)
        search_zone(&search, &scope, &scope.zones[i], stop);
    search_zone(&search, &scope, manager->resource ? &manager->vm.zone : NULL, stop);
    manager_vm_free(search.ok ? manager : &found);
    if (search.ok)
        *manager = found;
    return search.ok;
}

bool manager_vm_find(ManagerVm *manager, Error *error) {
    return find(manager, manager->stop, error);
}

static bool change(ManagerVm *manager, ChangeKind kind, cJSON *body, const atomic_bool *stop,
                   Error *error) {
    return change_apply(manager->api, &manager->place,
                        change_new(kind, &manager->vm.zone, &manager->vm.name, body), stop,
                        error) &&
           find(manager, stop, error) &&
           (manager->resource || kind == CHANGE_DELETE ||
            error_set(error, ERROR_SYSTEM, "the VM of %s has been deleted", manager->name));
}

// A date, unlike a duration, holds through Google's own restarts of the VM.
static cJSON *begin_rental(ManagerVm *manager, const char *machine_type, Lifetime lifetime) {
    Rental rental = {.price = lifetime.price,
                     .began = clock_date(),
                     .seconds = lifetime.seconds + PARTING_SECONDS,
                     .ended = NAN,
                     .is_manager = true};
    snprintf(rental.name, sizeof rental.name, "%.63s/%.8s", vm_name(manager).text,
             name_random(8).text);
    snprintf(rental.kind, sizeof rental.kind, "%.63s manager", machine_type);
    bill_put(&manager->rental.bill, rental);

    char end[32];
    struct tm date;
    strftime(end, sizeof end, "%FT%TZ",
             gmtime_r(&(time_t){(time_t)(rental.began + lifetime.seconds)}, &date));
    cJSON *scheduling = cJSON_CreateObject();
    json_set_text(scheduling, "provisioningModel", "STANDARD");
    json_set_text(scheduling, "terminationTime", end);
    json_set_text(scheduling, "instanceTerminationAction", "STOP");
    json_set_bool(scheduling, "automaticRestart", true);
    return scheduling;
}

Change manager_vm_plan(ManagerVm *manager, const VmSpec *spec, const Scope *labelled,
                       const char *account, Lifetime lifetime) {
    const Name *zone = &labelled->zones[0], name = vm_name(manager);
    cJSON *instance = vm_spec_instance(spec, labelled, zone, &name);
    json_put(json_object(instance, "labels"), MANAGER_KEY, cJSON_CreateString(manager->name));
    json_put(instance, "scheduling", begin_rental(manager, spec->machine_type, lifetime));
    cJSON *attached = json_append(instance, "serviceAccounts");
    json_set_text(attached, "email", account);
    json_add_text(cJSON_AddArrayToObject(attached, "scopes"), NULL, COMPUTE_SCOPE);
    put_record(manager, instance);
    return change_new(CHANGE_INSERT, zone, &name, instance);
}

// Ctrl-C waits for the insert, so that the caller knows of the VM.
bool manager_vm_create(ManagerVm *manager, const VmSpec *spec, const Scope *labelled,
                       const char *account, Lifetime lifetime, Error *error) {
    ChangeList inserts = {0};
    changes_add(&inserts, manager_vm_plan(manager, spec, labelled, account, lifetime));
    provision_run(manager->api, labelled, spec, &inserts, NULL);
    bool is_refused = inserts.items[0].state == CHANGE_FAILED;
    bool ok = changes_check(&inserts, error);
    changes_free(&inserts);
    Path id = path_format("%s", json_text(manager->record, "id"));
    if (is_refused || !find(manager, NULL, ok ? error : &(Error){0}))
        return false;
    if (manager->resource && !json_is(manager->record, "id", id.text)) {
        manager_vm_free(manager);
        return error_set(error, ERROR_INPUT, "another command has just deployed %s", manager->name);
    }
    return ok && (manager->resource ||
                  error_set(error, ERROR_SYSTEM, "the new VM of %s is not listed", manager->name));
}

// The fingerprint makes it fail if the metadata has changed since it was read.
bool manager_vm_save(ManagerVm *manager, const char *boot_script, Error *error) {
    if (boot_script)
        set_metadata(manager->resource, "startup-script", boot_script);
    put_record(manager, manager->resource);
    cJSON *body = cJSON_Duplicate(json_get(manager->resource, "metadata"), true);
    cJSON_DeleteItemFromObject(body, "kind");
    return change(manager, CHANGE_METADATA, body, manager->stop, error);
}

static Path key_line(const char *user, const char *public_key) {
    return path_format("%s:%s flipfarm", user, public_key);
}

bool manager_vm_admits(const ManagerVm *manager, const char *user, const char *public_key) {
    return strstr(metadata_text(manager->resource, "ssh-keys"), key_line(user, public_key).text);
}

bool manager_vm_admit(ManagerVm *manager, const char *user, const char *public_key, Error *error) {
    if (manager_vm_admits(manager, user, public_key))
        return true;
    const char *keys = metadata_text(manager->resource, "ssh-keys");
    log_line(api_log(manager->api), "adding this machine's key to %s", manager->vm.name.text);
    Buffer all = {0};
    buffer_printf(&all, "%s%s%s", keys, *keys ? "\n" : "", key_line(user, public_key).text);
    set_metadata(manager->resource, "ssh-keys", buffer_text(&all));
    buffer_free(&all);
    return manager_vm_save(manager, NULL, error);
}

bool manager_vm_start(ManagerVm *manager, Lifetime lifetime, Path *rental, Error *error) {
    cJSON *scheduling = begin_rental(manager, manager->vm.machine_type.text, lifetime);
    *rental = path_format("%s", manager_vm_latest_rental(manager)->name);
    if (!manager_vm_save(manager, "", error)) {
        cJSON_Delete(scheduling);
        return false;
    }
    return change(manager, CHANGE_SCHEDULING, scheduling, manager->stop, error) &&
           change(manager, CHANGE_START, NULL, NULL, error);
}

bool manager_vm_stop(ManagerVm *manager, Error *error) {
    if (!find(manager, NULL, error))
        return false;
    if (!manager->resource || manager_vm_is_stopped(manager))
        return true;
    log_line(api_log(manager->api), "stopping %s", manager->vm.name.text);
    return change(manager, CHANGE_STOP, NULL, NULL, error);
}

bool manager_vm_delete(ManagerVm *manager, Error *error) {
    log_line(api_log(manager->api), "deleting %s with its disk", manager->vm.name.text);
    return change(manager, CHANGE_DELETE, NULL, NULL, error);
}

static bool workers_scope(const ManagerVm *manager, Scope *scope, Error *error) {
    *scope = (Scope){0};
    Path label = path_format(DEPLOYMENT_KEY "=%s", json_text(manager->record, "id"));
    return scope_set_project(scope, manager->place.project, error) &&
           scope_add_zones(scope, json_text(manager->record, "zones"), error) &&
           scope_add_owner(scope, error) && scope_add_label(scope, label.text, error);
}

bool manager_vm_list_workers(const ManagerVm *manager, InstanceList *list, Error *error) {
    Scope scope;
    return workers_scope(manager, &scope, error) &&
           instances_list(manager->api, &scope, list, manager->stop, error);
}

bool manager_vm_delete_workers(ManagerVm *manager, Error *error) {
    Scope scope;
    InstanceList list = {0};
    ChangeList deletes = {0};
    bool ok = workers_scope(manager, &scope, error) &&
              instances_list(manager->api, &scope, &list, NULL, error);
    for (size_t i = 0; ok && i < list.count; i++) {
        const Instance *vm = &list.items[i];
        if (!vm->is_manager)
            changes_add(&deletes, change_new(CHANGE_DELETE, &vm->zone, &vm->name, NULL));
    }
    ok = ok && provision_undo(manager->api, &scope, &(ChangeList){0}, &deletes, error);
    changes_free(&deletes);
    free(list.items);
    return ok;
}

void run_end_set_state(RunEnd *end, const char *state, bool is_finished) {
    if (strcmp(state, "finished") == 0)
        state = is_finished ? state : "spent";
    else if (strcmp(state, "failed") != 0)
        state = "stopped";
    snprintf(end->state, sizeof end->state, "%s", state);
}

// SESSION_STATE_ITERATIONS_SECONDS_MILLIONTHS, in which the last is -1 for an unknown cost.
bool manager_vm_note_end(ManagerVm *manager, const RunEnd *end, Error *error) {
    Path value = path_format("%d_%s_%d_%.0f_%.0f", json_int(manager->record, "session"), end->state,
                             end->iterations, ceil(3600 * end->workers.hours),
                             isnan(end->workers.cost) ? -1 : ceil(MILLIONTHS * end->workers.cost));
    cJSON *body = cJSON_CreateObject();
    json_set_text(body, "labelFingerprint", json_text(manager->resource, "labelFingerprint"));
    json_put(body, "labels", cJSON_Duplicate(json_get(manager->resource, "labels"), true));
    json_put(json_get(body, "labels"), END_KEY, cJSON_CreateString(value.text));
    return change(manager, CHANGE_LABELS, body, NULL, error);
}

bool manager_vm_read_end(const ManagerVm *manager, RunEnd *end) {
    Path value = path_format("%s", json_text(json_get(manager->resource, "labels"), END_KEY));
    char *rest = value.text, *parts[5];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!(parts[i] = strsep(&rest, "_")))
            return false;
    double millionths = strtod(parts[4], NULL);
    *end = (RunEnd){.iterations = (int)strtol(parts[2], NULL, 10),
                    .workers = {millionths >= 0 ? millionths / MILLIONTHS : NAN,
                                strtod(parts[3], NULL) / 3600}};
    snprintf(end->state, sizeof end->state, "%s", parts[1]);
    return strtol(parts[0], NULL, 10) == json_int(manager->record, "session");
}
