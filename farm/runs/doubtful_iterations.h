// Which iterations of a run a caught worker may have spoiled. The ledger holds, for each worker,
// the span of iterations in which it played, since games and matches are not kept for ever. Once
// it is caught, these are in doubt until review.h has settled them. Those that it can neither
// clear nor mend are affected, for good.
#pragma once

#include "farm/ledger/caught.h"
#include "farm/runs/run.h"

// Adds the tables if the run lacks them. The calls that write need it first.
bool doubts_prepare(const Run *run, Error *error);

// Notes who played the first `games` of a job that counts for an iteration.
bool doubts_note_job(const Run *run, const char *job, uint32_t games, int iteration, Error *error);

// Gives the first iteration in doubt, or 0.
bool doubts_first(const Run *run, int *iteration, Error *error);

// Stores the digest of an iteration's self-play as it was learned from, before any of it is
// replaced. If one is stored already, `digest` receives that.
bool doubts_keep_digest(const Run *run, int iteration, Hash *digest, Error *error);
bool doubts_has_digest(const Run *run, int iteration, bool *found, Error *error);

bool doubts_mark_affected(const Run *run, int iteration, Error *error);
bool doubts_settle(const Run *run, int iteration, Error *error);

// For the transaction that drops the iterations after `last`.
bool doubts_forget_after(const Run *run, int last, Error *error);

typedef struct {
    CaughtList caught;
    bool *in_doubt, *affected; // by iteration
} Doubts;

// Works on a run that is open for reading. Use doubts_free() whatever the result.
bool doubts_read(const Run *run, Doubts *doubts, Error *error);
void doubts_free(Doubts *doubts);

// The first iteration that has one of those two flags, or 0.
int doubts_first_flag(const Run *run, const bool *flags);
