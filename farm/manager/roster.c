#include "farm/manager/roster.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

static const char *const STATE_NAMES[] = {"connecting", "ready", "lost", "set aside"};

static const char REMOVED[] = "removed", HEIR[] = "earlier workers";

typedef struct {
    char *name; // whole, where the report's may be cut; NULL if the number is free
    WorkerState state;
    WorkerReport report;
    Site site;
    bool connected, removed, caught;
    double heard_of;
    uint64_t job_bytes; // of the report's bytes, those that jobs have reported
} Entry;

struct Roster {
    Log log;
    pthread_mutex_t mutex;
    Entry *entries;
    size_t count, capacity, named, set_aside;
    Error last_failure;
};

Roster *roster_new(Log log) {
    Roster *roster = memory_new(1, sizeof *roster);
    roster->log = log;
    pthread_mutex_init(&roster->mutex, NULL);
    return roster;
}

void roster_free(Roster *roster) {
    for (size_t i = 0; i < roster->count; i++)
        free(roster->entries[i].name);
    pthread_mutex_destroy(&roster->mutex);
    free(roster->entries);
    free(roster);
}

// Under the mutex. NULL if the name is not known.
static Entry *roster_look_up(Roster *roster, const char *name) {
    for (size_t i = 0; i < roster->count; i++)
        if (roster->entries[i].name && strcmp(roster->entries[i].name, name) == 0)
            return &roster->entries[i];
    return NULL;
}

// Under the mutex.
static Entry *roster_find(Roster *roster, const char *name) {
    Entry *entry = roster_look_up(roster, name);
    if (entry)
        return entry;
    size_t number = 0;
    while (number < roster->count && roster->entries[number].name)
        number++;
    if (number == roster->count)
        roster->entries =
            memory_reserve(roster->entries, &roster->capacity, ++roster->count, sizeof(Entry));
    entry = &roster->entries[number];
    *entry = (Entry){memory_copy_text(name), .report.state = STATE_NAMES[WORKER_CONNECTING]};
    snprintf(entry->report.name, sizeof entry->report.name, "%s", name);
    roster->named++;
    return entry;
}

// Under the mutex.
static void roster_put_state(Roster *roster, Entry *entry, WorkerState state) {
    roster->set_aside -= entry->state == WORKER_SET_ASIDE;
    roster->set_aside += state == WORKER_SET_ASIDE;
    entry->state = state;
    entry->report.state = entry->removed && state == WORKER_LOST ? REMOVED : STATE_NAMES[state];
    entry->heard_of = clock_seconds();
}

// Called under the mutex, which it gives up.
static void roster_change(Roster *roster, Entry *entry, const char *name, WorkerState state,
                          const Error *cause) {
    bool changes = entry->state != WORKER_SET_ASIDE && (!entry->removed || entry->caught);
    if (changes)
        roster_put_state(roster, entry, state);
    if (changes && cause) {
        entry->report.failures++;
        snprintf(entry->report.last_error, sizeof entry->report.last_error, "%.511s",
                 cause->message);
        roster->last_failure = *cause;
        error_prefix(&roster->last_failure, "%s", entry->report.name);
    }
    pthread_mutex_unlock(&roster->mutex);
    if (changes && cause)
        log_line(roster->log, "worker %s is %s: %s", name, STATE_NAMES[state], cause->message);
}

void roster_tell(Roster *roster, const char *name, WorkerState state, const Error *cause) {
    pthread_mutex_lock(&roster->mutex);
    roster_change(roster, roster_find(roster, name), name, state, cause);
}

void roster_set_state(Roster *roster, int worker, WorkerState state, const Error *cause) {
    pthread_mutex_lock(&roster->mutex);
    roster_change(roster, &roster->entries[worker], roster->entries[worker].name, state, cause);
}

WorkerState roster_state_of(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    WorkerState state = roster_find(roster, name)->state;
    pthread_mutex_unlock(&roster->mutex);
    return state;
}

void roster_locate(Roster *roster, const char *name, const Site *site) {
    pthread_mutex_lock(&roster->mutex);
    Entry *entry = roster_find(roster, name);
    entry->site = *site;
    entry->heard_of = clock_seconds();
    pthread_mutex_unlock(&roster->mutex);
}

// Under the mutex.
static size_t roster_count_usable(const Roster *roster) {
    size_t usable = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const Entry *entry = &roster->entries[i];
        usable += entry->name && !entry->removed && entry->state != WORKER_SET_ASIDE;
    }
    return usable;
}

void roster_remove(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    Entry *entry = roster_look_up(roster, name);
    if (entry && !entry->caught) {
        entry->removed = true;
        roster_put_state(roster, entry, WORKER_LOST);
        if (roster_count_usable(roster) == 0)
            error_set(&roster->last_failure, ERROR_SYSTEM, "%s was removed", entry->report.name);
    }
    pthread_mutex_unlock(&roster->mutex);
}

void roster_readmit(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    Entry *entry = roster_look_up(roster, name);
    if (entry)
        entry->removed = false;
    pthread_mutex_unlock(&roster->mutex);
}

bool roster_is_caught(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    const Entry *entry = roster_look_up(roster, name);
    bool caught = entry && entry->caught;
    pthread_mutex_unlock(&roster->mutex);
    return caught;
}

int roster_connect(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    Entry *entry = roster_find(roster, name);
    entry->connected = true;
    int number = (int)(entry - roster->entries);
    pthread_mutex_unlock(&roster->mutex);
    return number;
}

void roster_disconnect(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    roster->entries[worker].connected = false;
    pthread_mutex_unlock(&roster->mutex);
}

WorkerState roster_state(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    WorkerState state = roster->entries[worker].state;
    pthread_mutex_unlock(&roster->mutex);
    return state;
}

void roster_set_caught(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    roster->entries[worker].caught = true;
    pthread_mutex_unlock(&roster->mutex);
}

void roster_set_threads(Roster *roster, int worker, int threads) {
    pthread_mutex_lock(&roster->mutex);
    roster->entries[worker].report.threads = threads;
    pthread_mutex_unlock(&roster->mutex);
}

void roster_add_games(Roster *roster, int worker, int64_t games, double rate) {
    pthread_mutex_lock(&roster->mutex);
    WorkerReport *report = &roster->entries[worker].report;
    report->games = (uint64_t)MAX((int64_t)report->games + games, 0);
    report->games_per_second = rate;
    pthread_mutex_unlock(&roster->mutex);
}

void roster_add_weight_bytes(Roster *roster, int worker, uint64_t bytes) {
    pthread_mutex_lock(&roster->mutex);
    roster->entries[worker].report.weight_bytes += bytes;
    pthread_mutex_unlock(&roster->mutex);
}

Site roster_site(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    Site site = roster->entries[worker].site;
    pthread_mutex_unlock(&roster->mutex);
    return site;
}

WorkerReport roster_report(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    WorkerReport report = roster->entries[worker].report;
    pthread_mutex_unlock(&roster->mutex);
    return report;
}

// The number of the one that went first, if too many have gone; or else -1.
static int roster_first_gone(const Roster *roster) {
    int first = -1, gone = 0;
    for (int i = 0; (size_t)i < roster->count; i++) {
        const Entry *entry = &roster->entries[i];
        if (!entry->name || entry->connected || entry->state != WORKER_LOST ||
            strcmp(entry->name, HEIR) == 0)
            continue;
        gone++;
        if (first < 0 || entry->heard_of < roster->entries[first].heard_of)
            first = i;
    }
    return gone > ROSTER_KEPT ? first : -1;
}

bool roster_forget(Roster *roster, double seconds, int *worker, int *heir) {
    pthread_mutex_lock(&roster->mutex);
    *worker = roster_first_gone(roster);
    bool forgets = *worker >= 0 && clock_seconds() - roster->entries[*worker].heard_of > seconds;
    if (forgets) {
        Entry *all = roster_find(roster, HEIR), *entry = &roster->entries[*worker];
        all->state = entry->state;
        all->report.state = entry->report.state;
        all->report.games += entry->report.games;
        all->report.failures += entry->report.failures;
        all->report.weight_bytes += entry->report.weight_bytes;
        all->job_bytes += entry->job_bytes;
        *heir = (int)(all - roster->entries);
        free(entry->name);
        entry->name = NULL;
        roster->named--;
    }
    pthread_mutex_unlock(&roster->mutex);
    return forgets;
}

WorkerReport *roster_reports(Roster *roster, size_t *count) {
    pthread_mutex_lock(&roster->mutex);
    WorkerReport *reports = memory_new(roster->named + 1, sizeof *reports);
    *count = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (roster->entries[i].name)
            reports[(*count)++] = roster->entries[i].report;
    pthread_mutex_unlock(&roster->mutex);
    return reports;
}

WorkerReport *roster_job_reports(Roster *roster, const uint64_t *games, size_t numbers,
                                 size_t *count) {
    pthread_mutex_lock(&roster->mutex);
    WorkerReport *reports = memory_new(roster->named + 1, sizeof *reports);
    *count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        Entry *entry = &roster->entries[i];
        if (!entry->name)
            continue;
        WorkerReport *report = &reports[(*count)++];
        *report = entry->report;
        report->games = i < numbers ? games[i] : 0;
        report->weight_bytes -= entry->job_bytes;
        entry->job_bytes = entry->report.weight_bytes;
    }
    pthread_mutex_unlock(&roster->mutex);
    return reports;
}

bool roster_is_spent(Roster *roster) {
    pthread_mutex_lock(&roster->mutex);
    bool spent = roster->named > 0 && roster->set_aside == roster->named;
    pthread_mutex_unlock(&roster->mutex);
    return spent;
}

Error roster_last_failure(Roster *roster) {
    pthread_mutex_lock(&roster->mutex);
    Error failure = roster->last_failure;
    pthread_mutex_unlock(&roster->mutex);
    return failure;
}

const char *roster_state_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(STATE_NAMES); i++)
        if (strcmp(name, STATE_NAMES[i]) == 0)
            return STATE_NAMES[i];
    return strcmp(name, REMOVED) == 0 ? REMOVED : "unknown";
}

size_t roster_usable(Roster *roster) {
    pthread_mutex_lock(&roster->mutex);
    size_t usable = roster_count_usable(roster);
    pthread_mutex_unlock(&roster->mutex);
    return usable;
}
