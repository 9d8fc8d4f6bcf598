#include "base/memory.h"
#include "cli/match.h"
#include "cli/standings.h"
#include "cli/store.h"
#include "engine/formats/game_file.h"

typedef struct {
    bool gauntlet;
    const char *anchor, *out;
    TextList opponents;
    MatchOptions match;
} Settings;

static const Option options[] = {
    {"gauntlet", OPTION_FLAG, offsetof(Settings, gauntlet),
     .help = "Only the first player, or a run's newest net, meets the others"},
    {"anchor", OPTION_TEXT, offsetof(Settings, anchor), "NAME",
     .help = "The player rated 0; without it the last one, the first of a gauntlet, or the newest "
             "of a run's nets alone"},
    {"against", OPTION_LIST, offsetof(Settings, opponents), "PLAYER",
     .help = "One more player, such as a fixed opponent for a run's nets"},
    {"out", OPTION_TEXT, offsetof(Settings, out), "FILE",
     .help = "Write all the games, match after match; .ggf, .pgn and .jsonl name the players"},
    {0},
};

typedef struct {
    Field field;
    MatchPlan plan;
    Venue venue;
    Pairing *pairings;
    size_t count, anchor;
    GameWriter *writer; // NULL without --out
    Error unsaved;      // the result is worth having even if the games cannot be saved
} Tournament;

static bool draw_up(Tournament *tournament, const Settings *settings, Error *error) {
    size_t players = tournament->field.count;
    tournament->pairings = memory_new(players * (players - 1) / 2, sizeof(Pairing));
    for (size_t a = 0; a < (settings->gauntlet ? 1 : players); a++)
        for (size_t b = a + 1; b < players; b++)
            tournament->pairings[tournament->count++] = (Pairing){.first = a, .second = b};
    // A run's oldest net may lose every game, which would leave all the intervals wide.
    bool only_checkpoints = tournament->field.entrants[players - 1].iteration >= 0;
    tournament->anchor = settings->gauntlet || only_checkpoints ? 0 : players - 1;
    return !settings->anchor ||
           field_find(&tournament->field, settings->anchor, &tournament->anchor, error) ||
           error_prefix(error, "--anchor");
}

static bool open_out(Tournament *tournament, const char *path, Error *error) {
    if (!path)
        return true;
    if (format_of_path(path) == FORMAT_WTB && tournament->field.size != 8)
        return error_set(error, ERROR_INPUT, "a .wtb file holds only 8x8 games; name a .ggf file");
    tournament->writer = game_writer_open(path, FORMAT_AUTO, error);
    return tournament->writer != NULL;
}

static void save_match(Tournament *tournament, const Match *match) {
    const char *names[] = {match->players[0]->name, match->players[1]->name};
    if (tournament->writer && tournament->unsaved.kind == ERROR_NONE)
        venue_write(&tournament->venue, &match->order, names, tournament->writer,
                    &tournament->unsaved);
}

static bool finish_out(Tournament *tournament, Error *error) {
    if (!tournament->writer || (tournament->unsaved.kind == ERROR_NONE &&
                                game_writer_commit(tournament->writer, &tournament->unsaved)))
        return true;
    *error = tournament->unsaved;
    return error_prefix(error, "the games were not saved");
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
        save_match(tournament, &match);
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
    const Venue *venue = &tournament->venue;
    bool ok =
        (!venue->store || store_note_field(venue->ledger, field, tournament->anchor, error)) &&
        play_all(tournament, matches, error) && standings_rank(&standings, error);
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
              open_out(tournament, settings->out, error) &&
              venue_open(&tournament->venue, call, NULL, error) && hold(tournament, call, error) &&
              finish_out(tournament, error);
    ok = venue_finish(&tournament->venue, ok, error);
    openings_free(&tournament->plan.openings);
    game_writer_close(tournament->writer);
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
               "the settings given. A prior of half a drawn game a player keeps the ratings of "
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
