#include "cli/match/series.h"

#include <string.h>

#include "base/memory.h"
#include "farm/protocol/protocol.h"

// Two pairings of the same players are one job in a store, which the first of them plays.
static bool is_under_way(const Match *matches, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(matches[i].order.name, name) == 0)
            return true;
    return false;
}

// Queues the matches from *end on, as far ahead of `first` as the farm can use.
static bool queue_ahead(Series *series, Match *matches, size_t first, size_t *end, Error *error) {
    const NamedPlayer *players = series->plan->players;
    for (; *end < MIN(series->count, first + MAX_OPEN_JOBS); ++*end) {
        const Pairing *pairing = &series->pairings[*end];
        Match *match = &matches[*end];
        match_free(match);
        match_prepare(series->session, series->plan, &players[pairing->first],
                      &players[pairing->second], match);
        if (is_under_way(matches + first, *end - first, match->order.name))
            break;
        if (!match_begin(series->session, series->plan, match, error))
            return false;
    }
    return true;
}

static bool collect(Series *series, Match *matches, size_t index, Error *error) {
    bool complete = match_wait(series->session, &matches[index], error);
    if (matches[index].outcome.games > 0) {
        series->announce(series, index, &matches[index]);
        series->begun = MAX(series->begun, index + 1);
    }
    return complete;
}

static bool play_once(Series *series, Match *matches, Error *error) {
    size_t first = 0, end = 0;
    bool ok = true;
    while (ok && first < series->count) {
        ok = queue_ahead(series, matches, first, &end, error);
        series->failed = ok ? first : end;
        ok = ok && collect(series, matches, first++, error);
    }
    // After a failure, the matches that were begun early keep what they have.
    for (size_t i = end; i-- > first;)
        game_job_cancel(matches[i].job);
    for (; first < end; first++)
        collect(series, matches, first, &(Error){0});
    return ok;
}

static void add_totals(PlayerTotals *totals, const Match *match, int side) {
    for (FaultKind kind = 0; kind < FAULT_KINDS; kind++)
        totals->faults[kind] += match->outcome.counts.faults[side][kind];
    totals->seconds += match_thinking_seconds(match, side);
    totals->seconds_given += match->incidents.seconds_given[side];
}

bool series_play(Series *series, Error *error) {
    JobSession *session = series->session;
    Match *matches = memory_new(series->count, sizeof *matches);
    size_t caught = 0;
    bool ok;
    while ((ok = play_once(series, matches, error)) && series->count > 1 &&
           farm_caught(session->farm) > caught) {
        caught = farm_caught(session->farm);
        log_line(console_log(session->call->console),
                 "a worker gave wrong games, so its part of every match is played again");
    }
    series->matches = cJSON_CreateArray();
    for (size_t i = 0; i < series->begun; i++) {
        if (!ok && farm_caught(session->farm) > 0 && match_recount(session, &matches[i]))
            series->announce(series, i, &matches[i]);
        series->pairings[i].score = matches[i].outcome.counts.score;
        if (series->totals) {
            add_totals(&series->totals[series->pairings[i].first], &matches[i], 0);
            add_totals(&series->totals[series->pairings[i].second], &matches[i], 1);
        }
        json_add(series->matches, NULL, match_json(&matches[i]));
    }
    for (size_t i = 0; i < series->count; i++)
        match_free(&matches[i]);
    free(matches);
    return ok;
}
