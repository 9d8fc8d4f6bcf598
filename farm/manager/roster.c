#include "farm/manager/roster.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const char *const STATE_NAMES[] = {"connecting", "ready", "lost", "set aside"};

typedef struct {
    char *name; // whole, where the report's may be cut
    WorkerState state;
    WorkerReport report;
    Site site;
} Entry;

struct Roster {
    Log log;
    pthread_mutex_t mutex;
    Entry *entries;
    size_t count, capacity, set_aside;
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

int roster_number(Roster *roster, const char *name) {
    pthread_mutex_lock(&roster->mutex);
    size_t number = 0;
    while (number < roster->count && strcmp(roster->entries[number].name, name) != 0)
        number++;
    if (number == roster->count) {
        roster->entries =
            memory_reserve(roster->entries, &roster->capacity, ++roster->count, sizeof(Entry));
        Entry *entry = &roster->entries[number];
        *entry = (Entry){memory_copy_text(name), .report.state = STATE_NAMES[WORKER_CONNECTING]};
        snprintf(entry->report.name, sizeof entry->report.name, "%s", name);
    }
    pthread_mutex_unlock(&roster->mutex);
    return (int)number;
}

void roster_set_state(Roster *roster, int worker, WorkerState state, const Error *cause) {
    pthread_mutex_lock(&roster->mutex);
    Entry *entry = &roster->entries[worker];
    const char *name = entry->name;
    bool changes = entry->state != WORKER_SET_ASIDE;
    if (changes) {
        entry->state = state;
        entry->report.state = STATE_NAMES[state];
        roster->set_aside += state == WORKER_SET_ASIDE;
    }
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

WorkerState roster_state(Roster *roster, int worker) {
    pthread_mutex_lock(&roster->mutex);
    WorkerState state = roster->entries[worker].state;
    pthread_mutex_unlock(&roster->mutex);
    return state;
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

void roster_set_site(Roster *roster, int worker, const Site *site) {
    pthread_mutex_lock(&roster->mutex);
    roster->entries[worker].site = *site;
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

WorkerReport *roster_reports(Roster *roster, size_t *count) {
    pthread_mutex_lock(&roster->mutex);
    WorkerReport *reports = memory_new(roster->count + 1, sizeof *reports);
    for (size_t i = 0; i < roster->count; i++)
        reports[i] = roster->entries[i].report;
    *count = roster->count;
    pthread_mutex_unlock(&roster->mutex);
    return reports;
}

bool roster_is_spent(Roster *roster) {
    pthread_mutex_lock(&roster->mutex);
    bool spent = roster->count > 0 && roster->set_aside == roster->count;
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
    return "unknown";
}

size_t roster_usable(Roster *roster) {
    pthread_mutex_lock(&roster->mutex);
    size_t usable = roster->count - roster->set_aside;
    pthread_mutex_unlock(&roster->mutex);
    return usable;
}
