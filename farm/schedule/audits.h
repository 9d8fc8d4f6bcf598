// A job's results that are to be checked by running their tasks again. No I/O.
#pragma once

#include <stdbool.h>

#include "base/hash.h"

// What a worker has said a task's result is.
typedef struct {
    uint32_t index;
    Hash result;
    int64_t author;      // its number in the ledger
    uint64_t connection; // on which it said so; 0 for one of an earlier command
} Claim;

typedef struct {
    Claim *items;
    size_t count, capacity;
} Claims;

void claims_push(Claims *claims, Claim claim);
void claims_drop(Claims *claims, int64_t author);

enum { NO_AUDITOR = -1, BY_REFEREE = -2 };

// The audit of a long task, begun before there is a claim.
typedef struct {
    uint32_t index;
    int author, auditor; // workers' numbers
    bool is_run;         // the auditor has been the quicker
    Hash result;         // the auditor's
    double due;          // for the auditor, or once the task is done for the author
    bool is_overtaken;   // the task is done, but not by the author
} EarlyAudit;

// Starts as {0}.
typedef struct {
    EarlyAudit *early;
    size_t early_count, early_capacity;
    Claims waiting; // for an auditor
    struct Audit {
        Claim claim;
        int auditor; // a worker's number
        double due;
    } * leased;
    size_t leased_count, leased_capacity;
} Audits;

void audits_free(Audits *audits);

// A waiting claim by another than `author`, unless the auditor already has `most`; or else NULL.
Claim *audits_find(Audits *audits, int auditor, int64_t author, size_t most);
void audits_lease(Audits *audits, Claim *waiting, int auditor, double due);

// For a worker that is already running the task.
void audits_add_leased(Audits *audits, Claim claim, int auditor, double due);

// Ends the audit of a task that the worker has now run, if it had one.
bool audits_finish(Audits *audits, int auditor, uint32_t index, Claim *claim);

// The worker's audits wait for another.
void audits_take_back(Audits *audits, int auditor);

// Drops the claims of a worker that has been caught.
void audits_drop(Audits *audits, int64_t author);

// Takes a claim that no worker will check in time: one that waits though nobody is auditing, unless
// it `may_wait`, or one that was due before `now`.
bool audits_take_stranded(Audits *audits, bool may_wait, double now, Claim *claim);
