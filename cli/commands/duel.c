#include <inttypes.h>

#include "cli/match.h"

typedef struct {
    MatchOptions match;
    const char *out;
} Settings;

static const Option options[] = {
    {"out", OPTION_TEXT, offsetof(Settings, out), "FILE",
     .help = "Write the games as .txt, .ggf, .pgn, .wtb or .jsonl; A is Black in odd ones"},
    {0},
};

static void print_match(const Match *match) {
    const MatchScore *score = &match->score;
    const uint64_t *pairs = score->pentanomial;
    EloText elo = elo_text(score);
    int size = match->order.job.size;
    printf("%s against %s on %dx%d\n", match->players[0]->name, match->players[1]->name, size,
           size);
    printf("score        %.1f%% (%" PRIu64 " won, %" PRIu64 " drawn, %" PRIu64 " lost)\n",
           100 * match_score(score), score->wins, score->draws, score->losses);
    printf("Elo          %s at 95%%\n", elo.text);
    printf("mean margin  %+.1f discs\n", match_mean_margin(match));
    printf("games        %" PRIu64 " (%" PRIu64 " distinct) from %zu opening%s, in %.1f s\n",
           score->games, match->distinct_games, match->order.openings.count,
           match->order.openings.count == 1 ? "" : "s", match->outcome.seconds);
    printf("pairs        %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
           " with 0, 0.5, 1, 1.5 and 2 points\n",
           pairs[0], pairs[1], pairs[2], pairs[3], pairs[4]);
    print_digest(&match->order.job, &match->outcome);
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    NamedPlayer players[2];
    int size;
    if (!players_load(call, call->arguments.items, 2, players, &size, error))
        return false;
    MatchPlan plan;
    Venue venue = {0};
    Match match;
    bool ok = match_plan(call, &settings->match, players, 2, size, &plan, error) &&
              venue_open(&venue, call, settings->out, error) &&
              match_play(&venue, &plan, &players[0], &players[1], &match, error);
    if (ok) {
        // The result is worth having even if the games cannot be saved.
        ok = venue_save(&venue, &match.order, players, error);
        if (call->common.json) {
            cJSON *result = match_json(&match, &venue);
            workers_add_cost(venue.hired, result);
            json_print(result);
        } else {
            print_match(&match);
            workers_print_cost(venue.hired);
        }
    }
    ok = venue_finish(&venue, ok, error);
    openings_free(&plan.openings);
    players_free(players, 2);
    return ok;
}

const Command duel_command = {
    .name = "duel",
    .summary = "Play a match between two players",
    .usage = "A B",
    .details = "Every pair of games starts from another opening, and the players swap colours "
               "within it. The score, the Elo difference and its 95% interval are from A's side.",
    .min_arguments = 2,
    .max_arguments = 2,
    .takes_players = true,
    .has_workers = true,
    .settings_size = sizeof(Settings),
    .groups = {{.table = match_options, .offset = offsetof(Settings, match)}, {.table = options}},
    .examples =
        {
            {"duel minimax,depth=3 greedy --games 200", "Two built-in players"},
            {"duel run run@10 --games 1000 --out games.txt",
             "A run's best net against an earlier one"},
            {"duel run,sims=400,exact=12 'gtp:/usr/games/gtp-rhino -b 0 -l 3'",
             "A net against an outside engine"},
        },
    .run = run,
};
