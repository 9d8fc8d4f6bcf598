#include "cli/match/series.h"

#include "base/memory.h"

static bool play_once(Series *series, Match *matches, Error *error) {
    const NamedPlayer *players = series->plan->players;
    for (size_t i = 0; i < series->count; i++) {
        const Pairing *pairing = &series->pairings[i];
        match_free(&matches[i]);
        bool complete = match_play(series->session, series->plan, &players[pairing->first],
                                   &players[pairing->second], &matches[i], error);
        if (matches[i].score.games > 0) {
            series->begun = MAX(series->begun, i + 1);
            series->announce(series, i, &matches[i]);
        }
        if (!complete) {
            series->failed = i;
            return false;
        }
    }
    return true;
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
        series->pairings[i].score = matches[i].score;
        json_add(series->matches, NULL, match_json(&matches[i]));
    }
    for (size_t i = 0; i < series->count; i++)
        match_free(&matches[i]);
    free(matches);
    return ok;
}
