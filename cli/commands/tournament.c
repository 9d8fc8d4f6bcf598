#include "base/memory.h"
#include "cli/match.h"
#include "cli/standings.h"

typedef struct {
    bool gauntlet;
    const char *anchor;
    TextList opponents;
    MatchOptions match;
} Settings;

static const Option options[] = {
    {"gauntlet", OPTION_FLAG, offsetof(Settings, gauntlet),
     .help = "Only the first player, or a run's newest net, meets the others"},
    {"anchor", OPTION_TEXT, offsetof(Settings, anchor), "NAME",
     .help = "The player rated 0; without it the last one, or in a gauntlet the first"},
    {"against", OPTION_LIST, offsetof(Settings, opponents), "PLAYER",
     .help = "One more player, such as a fixed opponent for a run's nets"},
    {0},
};

typedef struct {
    Field field;
    MatchPlan plan;
    Venue venue;
    Pairing *pairings;
    size_t count, anchor;
} Tournament;

static bool draw_up(Tournament *tournament, const Settings *settings, Error *error) {
    size_t players = tournament->field.count;
    tournament->pairings = memory_new(players * (players - 1) / 2, sizeof(Pairing));
    for (size_t a = 0; a < (settings->gauntlet ? 1 : players); a++)
        for (size_t b = a + 1; b < players; b++)
            tournament->pairings[tournament->count++] = (Pairing){.first = a, .second = b};
    tournament->anchor = settings->gauntlet ? 0 : players - 1;
    return !settings->anchor ||
           field_find(&tournament->field, settings->anchor, &tournament->anchor, error) ||
           error_prefix(error, "--anchor");
}

// Each result is logged at once, so that a failure later on does not hide it.
static bool play_all(Tournament *tournament, cJSON *matches, Error *error) {
    Venue *venue = &tournament->venue;
    for (size_t i = 0; i < tournament->count; i++) {
        Pairing *pairing = &tournament->pairings[i];
        const NamedPlayer *first = &tournament->field.players[pairing->first];
        const NamedPlayer *second = &tournament->field.players[pairing->second];
        Path title = path_format("match %zu of %zu, '%.200s' against '%.200s'", i + 1,
                                 tournament->count, first->name, second->name);
        Match match;
        if (!match_play(venue, &tournament->plan, first, second, &match, error))
            return error_prefix(error, "%s", title.text);
        pairing->score = match.score;
        json_add(matches, NULL, match_json(&match, venue));
        log_line(console_log(venue->call->console), "%s: %.1f%%", title.text,
                 100 * match_score(&match.score));
    }
    return true;
}

static bool hold(Tournament *tournament, const Call *call, Error *error) {
    const Field *field = &tournament->field;
    const char *format = ((const Settings *)call->settings)->gauntlet ? "gauntlet" : "round robin";
    Standings standings = {.field = field,
                           .pairings = tournament->pairings,
                           .pairing_count = tournament->count,
                           .anchor = tournament->anchor};
    cJSON *matches = cJSON_CreateArray();
    bool ok = play_all(tournament, matches, error) && standings_rank(&standings, error);
    if (ok && call->common.json) {
        cJSON *result = cJSON_CreateObject();
        json_add_text(result, "format", format);
        json_add_text(result, "anchor", field->players[tournament->anchor].name);
        json_add(result, "ratings", standings_json(&standings));
        json_add(result, "matches", matches);
        workers_add_cost(tournament->venue.hired, result);
        json_print(result);
        return true;
    }
    cJSON_Delete(matches);
    if (ok) {
        printf("%s of %zu players on %dx%d, %u games a match\n", format, field->count, field->size,
               field->size, tournament->plan.games);
        standings_print(&standings);
        workers_print_cost(tournament->venue.hired);
    }
    return ok;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    Tournament *tournament = memory_new(1, sizeof *tournament);
    Field *field = &tournament->field;
    bool ok = field_load(call, &settings->opponents, field, error) &&
              draw_up(tournament, settings, error) &&
              match_plan(call, &settings->match, field->players, field->count, field->size,
                         &tournament->plan, error) &&
              venue_open(&tournament->venue, call, NULL, error) && hold(tournament, call, error);
    ok = venue_finish(&tournament->venue, ok, error);
    openings_free(&tournament->plan.openings);
    field_free(field);
    free(tournament->pairings);
    free(tournament);
    return ok;
}

const Command tournament_command = {
    .name = "tournament",
    .summary = "Rate several players, or a run's nets",
    .usage = "PLAYER...",
    .details = "Plays one duel between every two players, all on the same openings, and fits Elo "
               "ratings with 95% intervals. A single run stands for all its kept nets, each with "
               "the settings given. A prior of about one drawn game a player keeps the ratings of "
               "unbeaten and winless players finite.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .takes_players = true,
    .has_workers = true,
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}, {.table = match_options, .offset = offsetof(Settings, match)}},
    .examples =
        {
            {"tournament minimax,depth=3 greedy random", "A round robin, with random rated 0"},
            {"tournament run,sims=100 --against minimax --games 40",
             "How a run grew, on the scale of a fixed opponent"},
            {"tournament run run@8 run@16 --gauntlet", "The best net against two earlier ones"},
        },
    .run = run,
};
