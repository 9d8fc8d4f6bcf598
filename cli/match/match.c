#include "cli/match/match.h"

#include <string.h>

#include "base/memory.h"
#include "cli/args/game_input.h"
#include "cli/output/score_json.h"
#include "engine/openings/balanced_openings.h"
#include "farm/store/match_store.h"

const Option match_options[] = {
    {"games", OPTION_INT, offsetof(MatchOptions, games), "N", "100",
     "Games in a match; each opening is played with both colours", 1, 2 * MAX_OPENINGS},
    {"openings", OPTION_TEXT, offsetof(MatchOptions, openings), "FILE",
     .help = "Draw the openings from a file of games or positions; without it they are "
             "generated and balanced"},
    {"openings-cut", OPTION_INT, offsetof(MatchOptions, openings_cut), "N", "0",
     "Take only the first N moves of each game in --openings; 0 takes all", 0, SQUARES},
    SKIP_BAD_OPTION(offsetof(MatchOptions, skip_bad)),
    {"store", OPTION_TEXT, offsetof(MatchOptions, store), "DIR",
     .help = "Keep the games in this folder: the same command then resumes after any stop, and a "
             "higher --games extends it"},
    {0},
};

static int most_empties(const Openings *openings, int size) {
    int most = 0;
    for (size_t i = 0; i < openings->count; i++)
        most = MAX(most, board_empties(openings->games[i].now.board, size));
    return most;
}

static bool read_openings(const Call *call, const MatchOptions *options, int size, size_t wanted,
                          Openings *openings, Error *error) {
    SkipLog skips;
    OpeningsFile file = {options->openings, game_input_options(call, options->skip_bad, &skips),
                         options->openings_cut};
    file.reading.size = size;
    bool ok = openings_read(&file, wanted, call->common.seed, openings, error);
    game_input_report(&skips);
    return ok;
}

static bool agree_with_store(const Call *call, const MatchOptions *options, size_t count,
                             MatchPlan *plan, Error *error) {
    StorePlayer *players = memory_new(count, sizeof *players);
    for (size_t i = 0; i < count; i++) {
        const NamedPlayer *named = &plan->players[i];
        players[i] = (StorePlayer){named->name, &named->player, named->model};
    }
    StoreTerms terms = {
        .command = call->command->name,
        .seed = call->common.seed,
        .players = players,
        .player_count = count,
        .size = plan->size,
        .source = options->openings ? "a file" : "the balanced list",
        .from_file = options->openings != NULL,
        .pairs = plan->games / 2,
    };
    bool ok = store_agree(options->store, &terms, &plan->openings, &plan->store_edition, error);
    free(players);
    return ok;
}

bool match_plan(const Call *call, const MatchOptions *options, const NamedPlayer *players,
                size_t count, int size, MatchPlan *plan, Error *error) {
    uint32_t pairs = ((uint32_t)options->games + 1) / 2;
    *plan =
        (MatchPlan){.players = players, .size = size, .games = 2 * pairs, .sprt = options->sprt};
    uint64_t seed = call->common.seed;
    if (!options->openings)
        call_note_unused(call, (const char *[]){"openings-cut", "skip-bad", NULL},
                         "without --openings");
    if (options->openings
            ? !read_openings(call, options, size, pairs, &plan->openings, error)
            : !openings_for_match(size, pairs, seed, call->stop, &plan->openings, error))
        return false;
    int empties = most_empties(&plan->openings, size);
    for (size_t i = 0; i < count; i++)
        if (!player_check_reach(&players[i], empties, error))
            return false;
    if (options->store && !agree_with_store(call, options, count, plan, error))
        return false;

    Log log = console_log(call->console);
    if (options->games % 2 == 1)
        log_line(log, "note: --games %d is odd; playing %u, so that each opening gets both colours",
                 options->games, plan->games);
    if (plan->openings.count < pairs && !sprt_is_set(&plan->sprt))
        log_line(log,
                 "note: %u games need %u distinct openings, but %s has only %zu, so they repeat. "
                 "Repeated games make the Elo interval too narrow; --games %zu avoids them",
                 plan->games, pairs, options->openings ? options->openings : "this board",
                 plan->openings.count, 2 * plan->openings.count);
    return true;
}

typedef struct {
    Match *match;
    uint64_t *fingerprints; // of each game's start and moves
    bool *used;             // by opening
    MatchScore pairs;       // of the games whose partner has finished too
    uint32_t last_index;
    int last_margin;
} Tally;

static bool tally_game(void *context, const GameRecord *record, Error *error) {
    (void)error;
    Tally *tally = context;
    Match *match = tally->match;
    if (match->score.games == match->outcome.games)
        return true;
    Buffer bytes = {0};
    game_encode(&record->game, &bytes);
    Hash hash = hash_of(bytes.data, bytes.size);
    buffer_free(&bytes);
    memcpy(&tally->fingerprints[match->score.games], hash.bytes, sizeof(uint64_t));
    bool *used = &tally->used[record->index / 2 % match->order.openings.count];
    match->openings += !*used;
    *used = true;

    int margin = record_first_margin(record);
    if (record->index % 2 == 1 && match->score.games > 0 &&
        tally->last_index == record->index - 1) {
        match_add(&tally->pairs, tally->last_margin);
        match_add(&tally->pairs, margin);
    }
    tally->last_index = record->index;
    tally->last_margin = margin;
    match_add(&match->score, margin);
    match_add(&match->by_colour[record_first_colour(record)], margin);
    return true;
}

static int compare_fingerprints(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint64_t));
}

static bool tally_match(const JobSession *session, Match *match, Error *error) {
    uint32_t games = match->outcome.games;
    match->score = match->by_colour[BLACK] = match->by_colour[WHITE] = (MatchScore){0};
    match->openings = match->distinct_games = 0;
    Tally tally = {.match = match,
                   .fingerprints = memory_new(games, sizeof(uint64_t)),
                   .used = memory_new(match->order.openings.count, sizeof(bool))};
    bool ok = job_games_each(session->ledger, &match->games, tally_game, &tally, error);
    memcpy(match->score.pentanomial, tally.pairs.pentanomial, sizeof tally.pairs.pentanomial);
    qsort(tally.fingerprints, games, sizeof(uint64_t), compare_fingerprints);
    for (uint32_t i = 0; i < games; i++)
        match->distinct_games += i == 0 || tally.fingerprints[i] != tally.fingerprints[i - 1];
    free(tally.fingerprints);
    free(tally.used);
    return ok;
}

// A store knows a job by what it is, so that a later command finds it.
static bool name_job(JobSession *session, const MatchPlan *plan, Match *match, Error *error) {
    Order *order = &match->order;
    size_t first = (size_t)(match->players[0] - plan->players);
    size_t second = (size_t)(match->players[1] - plan->players);
    order->name = match->job_name.text;
    if (!session->store) {
        snprintf(match->job_name.text, sizeof match->job_name.text, "match %zu-%zu", first + 1,
                 second + 1);
        if (second == 1)
            order->name = "match";
        return true;
    }
    Buffer bytes = {0};
    job_encode(&order->job, &bytes);
    match->job_name = hash_text(hash_of(bytes.data, bytes.size));
    buffer_free(&bytes);
    order->openings_are_kept = true;
    return store_check_edition(session->ledger, plan->store_edition, error) &&
           store_note_match(session->ledger, first, second, order, error);
}

// Only `random` is known to play another game when an opening comes again. With `exact` it may not.
static bool plays_at_random(const Player *player) {
    return player->kind == PLAYER_RANDOM && player->exact == 0;
}

bool match_play(JobSession *session, const MatchPlan *plan, const NamedPlayer *first,
                const NamedPlayer *second, Match *match, Error *error) {
    *match = (Match){.players = {first, second}, .games.names = {first->name, second->name}};
    match->order = (Order){
        .job = {.kind = JOB_MATCH,
                .size = plan->size,
                .seed = session->call->common.seed,
                .players = {first->player, second->player}},
        .games = plan->games,
        .models = {first->model, second->model},
        .openings = plan->openings,
        .sprt = plan->sprt,
    };
    match->out_of_openings = sprt_is_set(&plan->sprt) && 2 * plan->openings.count < plan->games &&
                             !plays_at_random(&first->player) && !plays_at_random(&second->player);
    if (match->out_of_openings)
        match->order.games = 2 * (uint32_t)plan->openings.count;
    char label[48];
    snprintf(label, sizeof label, "against %s", second->name);
    bool played =
        name_job(session, plan, match, error) &&
        job_session_play(session, &match->order, label, &match->games, &match->outcome, error);
    match->workers = worker_reports_json(session->workers, session->worker_count);
    if (played) {
        match->order.games = match->outcome.games;
        match->complete = tally_match(session, match, error);
    } else if (match->outcome.games > 0) {
        tally_match(session, match, &(Error){0}); // the first failure is the cause
    }
    return match->complete;
}

void match_free(Match *match) {
    cJSON_Delete(match->workers);
}

bool match_recount(const JobSession *session, Match *match) {
    Outcome *outcome = &match->outcome;
    uint32_t before = outcome->games;
    Error ignored;
    job_games_count(session->ledger, &match->games, &outcome->games, &outcome->cost, &ignored);
    tally_match(session, match, &ignored);
    match->complete &= outcome->games == before;
    return outcome->games < before;
}

static cJSON *colour_json(const MatchScore *score) {
    cJSON *result = cJSON_CreateObject();
    json_add_count(result, "wins", score->wins);
    json_add_count(result, "draws", score->draws);
    json_add_count(result, "losses", score->losses);
    json_add_real(result, "score", match_score(score));
    return result;
}

static const char *stop_reason(const Match *match) {
    if (match->outcome.standing.verdict != VERDICT_UNDECIDED)
        return "bound";
    if (!match->complete)
        return NULL;
    return match->out_of_openings ? "openings" : "games";
}

double match_thinking_seconds(const Match *match, int player) {
    return (double)match->outcome.cost.microseconds[player] / 1e6;
}

cJSON *match_json(const Match *match) {
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "player", match->players[0]->name);
    json_add_text(result, "opponent", match->players[1]->name);
    json_add_count(result, "size", (uint64_t)match->order.job.size);
    json_add_score(result, &match->score);
    cJSON *sprt = sprt_json(&match->order.sprt, &match->outcome.standing);
    if (cJSON_IsObject(sprt))
        json_add_text(sprt, "stopped_by", stop_reason(match));
    json_add(result, "sprt", sprt);
    json_add(result, "as_black", colour_json(&match->by_colour[BLACK]));
    json_add(result, "as_white", colour_json(&match->by_colour[WHITE]));
    json_add_real(result, "player_seconds", match_thinking_seconds(match, 0));
    json_add_real(result, "opponent_seconds", match_thinking_seconds(match, 1));
    json_add_count(result, "openings", match->openings);
    json_add_count(result, "distinct_games", match->distinct_games);
    json_add_real(result, "seconds", match->outcome.seconds);
    json_add_digest(result, &match->order.job, &match->outcome, match->complete);
    json_add(result, "workers", cJSON_Duplicate(match->workers, true));
    return result;
}
