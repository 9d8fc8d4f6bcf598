#include "cloud/gce/change.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/gce/api/advice.h"
#include "cloud/url.h"

#define FIRST_PAUSE 0.05
#define LONGEST_PAUSE 2.0

enum { OPERATION_SECONDS = 600, MAX_NAMES_SHOWN = 8 };

static const struct {
    const char *verb, *method; // for messages; what follows the VM's name in the path
} KINDS[] = {
    [CHANGE_INSERT] = {"create", NULL},
    [CHANGE_START] = {"start", "/start"},
    [CHANGE_STOP] = {"stop", "/stop"},
    [CHANGE_DELETE] = {"delete", ""},
    [CHANGE_LABELS] = {"label", "/setLabels"},
    [CHANGE_METADATA] = {"set the metadata of", "/setMetadata"},
    [CHANGE_SCHEDULING] = {"set the lifetime of", "/setScheduling"},
};

Change change_new(ChangeKind kind, const Name *zone, const Name *name, cJSON *body) {
    Change change = {.kind = kind, .zone = *zone, .name = *name, .body = body};
    Name digits = name_random(30);
    const char *at = digits.text;
    snprintf(change.request_id, sizeof change.request_id, "%.8s-%.4s-4%.3s-8%.3s-%.12s", at, at + 8,
             at + 12, at + 15, at + 18);
    return change;
}

void changes_add(ChangeList *changes, Change change) {
    changes->items =
        memory_reserve(changes->items, &changes->capacity, changes->count + 1, sizeof change);
    changes->items[changes->count++] = change;
}

void changes_free(ChangeList *changes) {
    for (size_t i = 0; i < changes->count; i++)
        cJSON_Delete(changes->items[i].body);
    free(changes->items);
    *changes = (ChangeList){0};
}

Change *changes_find(const ChangeList *changes, const Name *name) {
    for (size_t i = 0; i < changes->count; i++)
        if (strcmp(changes->items[i].name.text, name->text) == 0)
            return &changes->items[i];
    return NULL;
}

size_t changes_count(const ChangeList *changes, ChangeState state) {
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += changes->items[i].state == state;
    return count;
}

ApiCall change_call(const Change *change, const Scope *scope) {
    ApiCall call = {.method = change->kind == CHANGE_DELETE ? "DELETE" : "POST",
                    .body = change->body};
    scope_put_path(scope, &change->zone, &call.path);
    buffer_printf(&call.path, "/instances");
    if (change->kind != CHANGE_INSERT)
        buffer_printf(&call.path, "/%s%s", change->name.text, KINDS[change->kind].method);
    buffer_printf(&call.path, "?requestId=%s", change->request_id);
    return call;
}

static ApiCall operation_call(const Change *change, const Scope *scope, bool waits) {
    ApiCall call = {.method = waits ? "POST" : "GET", .slow = waits};
    scope_put_path(scope, &change->zone, &call.path);
    buffer_printf(&call.path, "/operations/");
    url_escape(&call.path, change->operation);
    buffer_printf(&call.path, "%s", waits ? "/wait" : "");
    return call;
}

void change_update(Change *change, const cJSON *operation) {
    const cJSON *failure = json_first(operation, "error.errors");
    const char *code = json_text(failure, "code");
    if (!json_is(operation, "status", "DONE")) {
        change->state = CHANGE_UNSURE;
        snprintf(change->operation, sizeof change->operation, "%s", json_text(operation, "name"));
        error_set(&change->error, ERROR_SYSTEM, "the operation has not ended");
    } else if (!failure) {
        change->state = CHANGE_DONE;
    } else if (change->kind == CHANGE_DELETE && strcmp(code, "RESOURCE_NOT_FOUND") == 0) {
        change->state = CHANGE_DONE;
        change->absent = true;
    } else {
        change->state = CHANGE_FAILED;
        snprintf(change->reason, sizeof change->reason, "%s", code);
        error_set(&change->error, ERROR_SYSTEM, "%s: %.500s", change->reason,
                  json_text(failure, "message"));
        error_set(&change->error, ERROR_SYSTEM, "%s%s", change->error.message,
                  refusal_advice(change->error.message));
    }
}

bool change_is_stock_out(const Change *change) {
    return change->state == CHANGE_FAILED && strstr(change->reason, "RESOURCE_POOL_EXHAUSTED");
}

static void take_failure(Change *change, const ApiCall *call) {
    bool unsure = call->unsure || change->state == CHANGE_UNSURE;
    bool refused = call->status >= 400 && !*change->operation;
    change->error = call->error;
    snprintf(change->reason, sizeof change->reason, "%s", call->reason);
    if (refused && change->kind == CHANGE_DELETE && call->status == 404) {
        change->state = CHANGE_DONE;
        change->absent = true;
    } else if (refused && change->kind == CHANGE_INSERT && call->status == 409 && unsure) {
        change->state = CHANGE_DONE; // names are random, so an earlier attempt made it
    } else if (refused && strstr(call->reason, "RESOURCE_POOL_EXHAUSTED")) {
        change->state = CHANGE_FAILED;
    } else {
        change->state = unsure ? CHANGE_UNSURE : CHANGE_FAILED;
    }
}

// Sends the next request of each open change. Keeps those that are still under way in `open`.
static size_t advance(Api *api, const Scope *scope, Change **open, size_t count, bool waits,
                      const atomic_bool *stop) {
    ApiCall *calls = memory_new(count, sizeof *calls);
    for (size_t i = 0; i < count; i++)
        calls[i] = *open[i]->operation ? operation_call(open[i], scope, waits)
                                       : change_call(open[i], scope);
    api_send(api, calls, count, stop);
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (calls[i].reply)
            change_update(open[i], calls[i].reply);
        else
            take_failure(open[i], &calls[i]);
        if (calls[i].reply && open[i]->state == CHANGE_UNSURE)
            open[left++] = open[i];
        api_call_free(&calls[i]);
    }
    free(calls);
    return left;
}

static void run(Api *api, const Scope *scope, ChangeList *changes, bool waits,
                const atomic_bool *stop) {
    Change **open = memory_new(changes->count + 1, sizeof(Change *));
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].state == CHANGE_UNSENT || changes->items[i].state == CHANGE_UNSURE)
            open[count++] = &changes->items[i];
    double deadline = clock_seconds() + OPERATION_SECONDS;
    double pause = 0; // a wait may return at once, again and again
    while (count > 0 && clock_seconds() < deadline) {
        pause_unless_stopped(pause, stop);
        count = advance(api, scope, open, count, waits, stop);
        if (!waits)
            break;
        pause = MIN(MAX(FIRST_PAUSE, 2 * pause), LONGEST_PAUSE);
    }
    free(open);
}

void changes_run(Api *api, const Scope *scope, ChangeList *changes, const atomic_bool *stop) {
    run(api, scope, changes, true, stop);
}

void changes_advance(Api *api, const Scope *scope, ChangeList *changes, const atomic_bool *stop) {
    run(api, scope, changes, false, stop);
}

bool changes_check(const ChangeList *changes, Error *error) {
    const Change *first = NULL;
    Buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const Change *change = &changes->items[i];
        if (change->state == CHANGE_DONE)
            continue;
        if (!first || (change_is_stock_out(first) && !change_is_stock_out(change)))
            first = change;
        if (count++ < MAX_NAMES_SHOWN)
            buffer_printf(&names, "%s%s", names.size ? ", " : "", change->name.text);
    }
    if (count > MAX_NAMES_SHOWN)
        buffer_printf(&names, " and %zu more", count - MAX_NAMES_SHOWN);
    if (first)
        error_set(error, first->error.kind, "cannot %s %s: %s", KINDS[first->kind].verb,
                  buffer_text(&names), first->error.message);
    buffer_free(&names);
    return !first;
}

bool change_apply(Api *api, const Scope *scope, Change change, const atomic_bool *stop,
                  Error *error) {
    ChangeList changes = {0};
    changes_add(&changes, change);
    changes_run(api, scope, &changes, stop);
    bool ok = changes_check(&changes, error);
    changes_free(&changes);
    return ok;
}
