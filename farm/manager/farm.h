// The manager: it hands the games of jobs to workers and records each exactly once. It has its own
// thread, so workers stay served while the caller trains.
#pragma once

#include <stdatomic.h>

#include "base/awake_clock.h"
#include "base/log.h"
#include "engine/openings/openings.h"
#include "farm/ledger/ledger.h"
#include "farm/stats/sprt.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

enum { FARM_LEASE_SECONDS = 60, FARM_PATIENCE_SECONDS = 300 };

typedef struct Farm Farm;
typedef struct Ticket Ticket;

typedef struct {
    Ledger *ledger;         // borrowed
    const Kernels *kernels; // for games played in this process
    Log log;
    const atomic_bool *stop; // once set, waits fail with ERROR_INTERRUPTED; may be NULL

    // These concern workers outside this process.
    double lease_seconds;    // one may be silent or stalled this long; 0 for the default
    double patience_seconds; // a job waits this long with no worker; 0 for the default
    int audit_every;         // replay a worker's first game of a job and one in so many; 0 for none
} FarmSetup;

typedef struct {
    // The job's name in the ledger. Games already stored under it are not played again, unless they
    // came from another job or other openings, in which case they are dropped.
    const char *name;
    Job job;
    uint32_t games;
    Model *models[2];  // of the players that are nets
    Openings openings; // of a match; pair k plays opening k modulo their count. Borrowed.

    // The caller vouches that stored games keep their openings, so the list of them may grow.
    bool openings_are_kept;

    // A caught worker's games of all jobs stay in the ledger until they are played again, for a
    // caller that compares them: see caught.h. Otherwise they are deleted.
    bool keeps_caught_games;

    // It repeats a job that a caught worker may have played, and that the ledger has since dropped.
    bool is_replay;

    // If set, a match ends with the first pair that decides it, and `games` is only a cap.
    Sprt sprt;
} Order;

// Of a match, over the games before the first that is missing, and no further than a verdict.
typedef struct {
    MatchScore score;
    Verdict verdict;
} MatchStanding;

// Counts the next game. There must be no verdict yet.
void standing_add(MatchStanding *standing, const Sprt *sprt, const GameRecord *record);

typedef struct {
    uint32_t games;         // fewer than were ordered after a verdict
    MatchStanding standing; // set even if the wait fails
    Hash digest;            // over the encoded records in index order
    TaskCost cost;          // summed over all the games
    double seconds;         // from the first assignment to the last result, awake and with workers
} Outcome;

typedef struct {
    char name[256];
    const char *state; // "connecting", "ready", "lost" or "set aside"
    int threads;
    uint64_t games; // recorded from it since farm_open()
    double games_per_second;
    uint64_t weight_bytes; // that the manager itself has sent to it
    int failures;
    char last_error[512];
} WorkerReport;

// Called on the waiting thread about ten times a second.
typedef struct {
    void (*update)(void *context, uint32_t done, uint32_t total);
    void *context;
} Progress;

Farm *farm_open(const FarmSetup *setup, Error *error);

// Cancels unfinished jobs, whose recorded games stay, and ends the workers. Accepts NULL.
void farm_close(Farm *farm);

// A worker in this process, named "threads:N".
bool farm_add_threads(Farm *farm, int threads, Error *error);

// Queues a job; jobs are played in this order. The name is copied and the models are retained.
// Jobs that are queued at one time must have different names. Errors surface in farm_wait().
Ticket *farm_submit(Farm *farm, const Order *order);

// Waits until all of the job's games are in the ledger, and frees the ticket.
bool farm_wait(Farm *farm, Ticket *ticket, Progress progress, Outcome *outcome, Error *error);

// Ends jobs that are no longer wanted and frees their tickets. Their recorded games stay.
void farm_cancel(Farm *farm, Ticket *const *tickets, size_t count);

// How many workers have been caught with a wrong game since farm_open(). When it grows, jobs that
// have ended may have lost games, and should be submitted again.
size_t farm_caught(Farm *farm);

// The clock of the farm's timeouts. Borrowed.
AwakeClock *farm_clock(Farm *farm);

// Whether a job is waiting with no worker, and for how long jobs have done so since farm_open().
bool farm_lacks_workers(Farm *farm);
double farm_seconds_without_workers(Farm *farm);

// How many of the games were in the ledger when the job was submitted.
uint32_t farm_stored(const Ticket *ticket);

// For the callback of farm_wait().
MatchStanding farm_standing(Ticket *ticket);

// A snapshot, released with free().
WorkerReport *farm_workers(Farm *farm, size_t *count);
