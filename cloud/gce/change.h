// Changes to VMs. Each has its name and requestId before it is sent, so sending it again is safe.
#pragma once

#include "cloud/gce/api/api.h"
#include "cloud/gce/scope.h"

typedef enum {
    CHANGE_INSERT,
    CHANGE_START,
    CHANGE_STOP,
    CHANGE_DELETE,
    CHANGE_LABELS,
    CHANGE_METADATA,
    CHANGE_SCHEDULING,
} ChangeKind;

typedef enum {
    CHANGE_UNSENT,
    CHANGE_UNSURE, // sent, with no word of its end
    CHANGE_DONE,
    CHANGE_FAILED, // for certain
} ChangeState;

typedef struct {
    ChangeKind kind;
    Name zone, name;
    cJSON *body; // owned; may be NULL
    char request_id[37];
    char operation[128]; // once the server has named it
    ChangeState state;
    bool absent;     // a delete is done, since there was no such VM
    char reason[64]; // the API's code for a failure
    Error error;     // unless it is done
} Change;

// Starts as {0}.
typedef struct {
    Change *items;
    size_t count, capacity;
} ChangeList;

Change change_new(ChangeKind kind, const Name *zone, const Name *name, cJSON *body);
void changes_add(ChangeList *changes, Change change);
void changes_free(ChangeList *changes);
Change *changes_find(const ChangeList *changes, const Name *name); // NULL if there is none
size_t changes_count(const ChangeList *changes, ChangeState state);

// The request that begins the change.
ApiCall change_call(const Change *change, const Scope *scope);

// Takes in an operation resource.
void change_update(Change *change, const cJSON *operation);

bool change_is_stock_out(const Change *change);

// Sends all unsent and unsure changes together, then waits for their operations.
void changes_run(Api *api, const Scope *scope, ChangeList *changes, const atomic_bool *stop);

// Sends the unsent ones and asks after the others, without waiting for any operation.
void changes_advance(Api *api, const Scope *scope, ChangeList *changes, const atomic_bool *stop);

// Whether all are done. If not, the error names the VMs that are not, and gives the first cause.
bool changes_check(const ChangeList *changes, Error *error);

// Runs one change to its end, and frees it.
bool change_apply(Api *api, const Scope *scope, Change change, const atomic_bool *stop,
                  Error *error);
