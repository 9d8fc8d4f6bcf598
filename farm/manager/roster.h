// What is known of each worker. Threads may share it. Transports know a worker by its name; the
// manager's thread also by a number, which the name keeps until that thread forgets it.
#pragma once

#include "base/log.h"
#include "farm/protocol/site.h"

typedef enum { WORKER_CONNECTING, WORKER_READY, WORKER_LOST, WORKER_SET_ASIDE } WorkerState;

typedef struct {
    char name[256];
    const char *state; // "connecting", "ready", "lost", "set aside" or "removed"
    int threads;
    uint64_t games; // tasks recorded from it since farm_open()
    double games_per_second;
    uint64_t weight_bytes; // that the manager itself has sent to it
    int failures;
    char last_error[512];
} WorkerReport;

typedef struct Roster Roster;

Roster *roster_new(Log log);
void roster_free(Roster *roster);

// These add the name if it is new. A worker that is set aside stays so. `cause` may be NULL.
void roster_tell(Roster *roster, const char *name, WorkerState state, const Error *cause);
WorkerState roster_state_of(Roster *roster, const char *name);
void roster_locate(Roster *roster, const char *name, const Site *site);

// A removed worker is not usable, and nothing counts against it unless it is caught. Only a caught
// one is still set aside when it is readmitted. These ignore a name that is not known.
void roster_remove(Roster *roster, const char *name);
void roster_readmit(Roster *roster, const char *name);
bool roster_is_caught(Roster *roster, const char *name);

// A worker is not forgotten between these two calls.
int roster_connect(Roster *roster, const char *name);
void roster_disconnect(Roster *roster, int worker);

void roster_set_state(Roster *roster, int worker, WorkerState state, const Error *cause);
WorkerState roster_state(Roster *roster, int worker);
void roster_set_caught(Roster *roster, int worker); // before it is set aside for that
void roster_set_threads(Roster *roster, int worker, int threads);
void roster_add_games(Roster *roster, int worker, int64_t games, double rate);
void roster_add_weight_bytes(Roster *roster, int worker, uint64_t bytes);
Site roster_site(Roster *roster, int worker);
WorkerReport roster_report(Roster *roster, int worker);

// Forgets the worker that has been lost the longest, if that is over `seconds` and it is not among
// the last ROSTER_KEPT to go. Its counts pass to `heir`, one entry for all such workers.
enum { ROSTER_KEPT = 100 };
bool roster_forget(Roster *roster, double seconds, int *worker, int *heir);

// These are released with free(). For a job, the games are those given by number, and the bytes
// are those since the last such call.
WorkerReport *roster_reports(Roster *roster, size_t *count);
WorkerReport *roster_job_reports(Roster *roster, const uint64_t *games, size_t numbers,
                                 size_t *count);

// Whether there are workers, and all of them are set aside.
bool roster_is_spent(Roster *roster);
size_t roster_usable(Roster *roster); // the workers that are neither set aside nor removed

// The latest failure, with its worker's name; of kind ERROR_NONE if there has been none.
Error roster_last_failure(Roster *roster);

// The lasting copy of a state's name, for WorkerReport.state.
const char *roster_state_name(const char *name);
