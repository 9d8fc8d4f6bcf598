// What is known of each worker, by a number that its name keeps. Threads may share it.
#pragma once

#include "farm/manager/transport.h"

typedef struct Roster Roster;

Roster *roster_new(Log log);
void roster_free(Roster *roster);

// Adds the name if it is new.
int roster_number(Roster *roster, const char *name);

// A worker that is set aside stays so. `cause` may be NULL.
void roster_set_state(Roster *roster, int worker, WorkerState state, const Error *cause);
WorkerState roster_state(Roster *roster, int worker);

void roster_set_threads(Roster *roster, int worker, int threads);
void roster_add_games(Roster *roster, int worker, int64_t games, double rate);
void roster_add_weight_bytes(Roster *roster, int worker, uint64_t bytes);

void roster_set_site(Roster *roster, int worker, const Site *site);
Site roster_site(Roster *roster, int worker);

WorkerReport roster_report(Roster *roster, int worker);
WorkerReport *roster_reports(Roster *roster, size_t *count); // released with free()

// Whether there are workers, and all of them are set aside.
bool roster_is_spent(Roster *roster);

// The latest failure, with its worker's name; of kind ERROR_NONE if there has been none.
Error roster_last_failure(Roster *roster);

// The lasting copy of a state's name, for WorkerReport.state.
const char *roster_state_name(const char *name);

size_t roster_usable(Roster *roster); // the workers that are not set aside
