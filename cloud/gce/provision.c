#include "cloud/gce/provision.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { COMMAND_BYTES = 1500 }; // a longer command is split, to fit a line of the log

void provision_plan(const Scope *scope, const VmSpec *spec, size_t count, size_t first_zone,
                    ChangeList *inserts) {
    Name batch = name_random(8);
    for (size_t i = 1; i <= count; i++) {
        Name name;
        snprintf(name.text, sizeof name.text, "flipfarm-%.8s-%zu", batch.text, i);
        const Name *zone = &scope->zones[(first_zone + i - 1) % scope->zone_count];
        changes_add(inserts, change_new(CHANGE_INSERT, zone, &name,
                                        vm_spec_instance(spec, scope, zone, &name)));
    }
}

void provision_set_lifetime(Change *insert, double seconds) {
    json_set_format(insert->body, "scheduling.maxRunDuration.seconds", "%.0f", floor(seconds));
}

// Only what names the zone changes.
static void move_insert(Change *insert, const Scope *scope, const VmSpec *spec, const Name *zone) {
    static const char *const ZONAL[] = {"machineType", "disks", "networkInterfaces"};
    cJSON *there = vm_spec_instance(spec, scope, zone, &insert->name);
    for (size_t i = 0; i < COUNT_OF(ZONAL); i++)
        json_put(insert->body, ZONAL[i], cJSON_DetachItemFromObject(there, ZONAL[i]));
    cJSON_Delete(there);
    *insert = change_new(CHANGE_INSERT, zone, &insert->name, insert->body);
}

static const Name *next_zone(const Scope *scope, const Name *zone) {
    for (size_t i = 1; i < scope->zone_count; i++)
        if (strcmp(scope->zones[i - 1].text, zone->text) == 0)
            return &scope->zones[i];
    return &scope->zones[0];
}

void provision_run(Api *api, const Scope *scope, const VmSpec *spec, ChangeList *inserts,
                   const atomic_bool *stop) {
    changes_run(api, scope, inserts, stop);
    for (size_t tried = 1; tried < scope->zone_count; tried++) {
        for (size_t i = 0; i < inserts->count; i++) {
            Change *insert = &inserts->items[i];
            if (!change_is_stock_out(insert))
                continue;
            const Name *zone = next_zone(scope, &insert->zone);
            log_line(api_log(api), "%s has no room for %s; trying %s", insert->zone.text,
                     insert->name.text, zone->text);
            move_insert(insert, scope, spec, zone);
        }
        if (changes_count(inserts, CHANGE_UNSENT) == 0)
            return;
        changes_run(api, scope, inserts, stop);
    }
}

static Change plan_delete(const Change *insert) {
    return change_new(CHANGE_DELETE, &insert->zone, &insert->name, NULL);
}

static bool may_exist(const Change *insert) {
    return insert->state == CHANGE_DONE || insert->state == CHANGE_UNSURE;
}

// A delete can overtake an insert that is still on its way. Such an insert is seen to its end,
// which its requestId makes safe, and its VM is deleted again.
static void delete_latecomers(Api *api, const Scope *scope, ChangeList *inserts,
                              ChangeList *deletes) {
    ChangeList late = {0};
    for (size_t i = 0; i < inserts->count; i++) {
        Change *insert = &inserts->items[i];
        const Change *removal = changes_find(deletes, &insert->name);
        if (insert->state == CHANGE_UNSURE && removal && removal->absent) {
            changes_add(&late, *insert);
            insert->body = NULL;
        }
    }
    changes_run(api, scope, &late, NULL);
    for (size_t i = 0; i < late.count; i++) {
        Change *removal = changes_find(deletes, &late.items[i].name);
        if (removal && may_exist(&late.items[i]))
            *removal = plan_delete(&late.items[i]);
    }
    if (changes_count(deletes, CHANGE_UNSENT) > 0)
        changes_run(api, scope, deletes, NULL);
    changes_free(&late);
}

static void log_remedy(Log log, const Scope *scope, const ChangeList *deletes) {
    log_line(log,
             "these VMs may be billed until their lifetime ends; with the same credentials, run:");
    Buffer command = {0};
    for (size_t i = 0; i < deletes->count; i++) {
        if (deletes->items[i].state != CHANGE_DONE) {
            if (command.size == 0) {
                buffer_printf(&command, "flipfarm cloud delete ");
                scope_put_options(scope, &command);
            }
            buffer_printf(&command, " %s", deletes->items[i].name.text);
        }
        if (command.size > COMMAND_BYTES || (command.size > 0 && i + 1 == deletes->count)) {
            log_line(log, "  %s", buffer_text(&command));
            buffer_clear(&command);
        }
    }
    buffer_free(&command);
}

bool provision_undo(Api *api, const Scope *scope, ChangeList *inserts, ChangeList *deletes,
                    Error *error) {
    for (size_t i = 0; i < inserts->count; i++)
        if (may_exist(&inserts->items[i]))
            changes_add(deletes, plan_delete(&inserts->items[i]));
    if (deletes->count == 0)
        return true;
    log_line(api_log(api), "deleting %zu VM%s", deletes->count, deletes->count == 1 ? "" : "s");
    changes_run(api, scope, deletes, NULL);
    delete_latecomers(api, scope, inserts, deletes);
    if (changes_check(deletes, error))
        return true;
    log_remedy(api_log(api), scope, deletes);
    return false;
}
