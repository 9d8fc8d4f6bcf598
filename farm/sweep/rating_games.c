#include "farm/sweep/rating_games.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "engine/openings/balanced_openings.h"
#include "farm/games/game_job.h"

enum {
    MATCHES_AHEAD = 16, // each holds two nets in memory
    COPIED_COLUMNS = 11,
};

// `job` is the name of the match's games. Its pairs are all 0 until it has been played.
static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS rating_matches (job TEXT PRIMARY KEY, first TEXT, second TEXT,"
    " number INTEGER, games INTEGER, pairs0 INTEGER, pairs1 INTEGER, pairs2 INTEGER,"
    " pairs3 INTEGER, pairs4 INTEGER);"
    "CREATE INDEX IF NOT EXISTS rating_matches_by_nets ON rating_matches (first, second)";

// On a small board, a longer list would reach into the endgame.
static uint32_t pool_size(int board_size) {
    return board_size == 4 ? 50 : board_size == 6 ? 2000 : MAX_RATING_GAMES;
}

static HashText net_text(const RatingGames *rating, size_t net) {
    return hash_text(rating->field->nets[net].weights);
}

static Path job_name(const RatingGames *rating, size_t match) {
    const Pairing *pairing = &rating->plan.pairings[match];
    return path_format("rating/%.16s/%.16s/%d", net_text(rating, pairing->first).text,
                       net_text(rating, pairing->second).text, rating->plan.matches[match].number);
}

static bool find_net(const Field *field, const char *text, size_t *net) {
    Hash weights;
    if (!hash_parse(text, &weights))
        return false;
    for (*net = 0; *net < field->net_count; ++*net)
        if (hash_equal(field->nets[*net].weights, weights))
            return true;
    return false;
}

static bool read_match(void *context, sqlite3_stmt *row, Error *error) {
    RatingGames *rating = context;
    Pairing pairing = {0};
    if (!find_net(rating->field, database_text(row, 1), &pairing.first) ||
        !find_net(rating->field, database_text(row, 2), &pairing.second))
        return true;
    int games = sqlite3_column_int(row, 4);
    bool is_sound = pairing.first != pairing.second && games >= 2 && games <= MAX_JOB_GAMES;
    for (int i = 0; i < 5; i++) {
        pairing.score.pentanomial[i] = (uint64_t)sqlite3_column_int64(row, 5 + i);
        is_sound &= pairing.score.pentanomial[i] <= MAX_JOB_GAMES;
    }
    match_plan_add(&rating->plan, pairing,
                   (struct PlannedMatch){(uint32_t)games, sqlite3_column_int(row, 3)});
    return is_sound || error_set(error, ERROR_INPUT,
                                 "a stored rating match is damaged; restore its file from a copy");
}

static bool store_match(const RatingGames *rating, size_t match, Error *error) {
    const Pairing *pairing = &rating->plan.pairings[match];
    const struct PlannedMatch *planned = &rating->plan.matches[match];
    const uint64_t *pairs = pairing->score.pentanomial;
    Path job = job_name(rating, match);
    HashText first = net_text(rating, pairing->first), second = net_text(rating, pairing->second);
    // It keeps its place, since the order of the fit's sums must not depend on a stop.
    return database_run(
        ledger_database(rating->ledger),
        "INSERT INTO rating_matches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (job) DO"
        " UPDATE SET (pairs0, pairs1, pairs2, pairs3, pairs4) = (?6, ?7, ?8, ?9, ?10)",
        VALUES(TEXT(job.text), TEXT(first.text), TEXT(second.text), INT(planned->number),
               INT(planned->games), INT(pairs[0]), INT(pairs[1]), INT(pairs[2]), INT(pairs[3]),
               INT(pairs[4])),
        error);
}

bool rating_games_are_complete(const RatingGames *rating) {
    return match_plan_next(&rating->plan, 0) == rating->plan.count;
}

// A round is stored whole, so a stop cannot change what later rounds are planned from.
static bool plan_round(RatingGames *rating, Error *error) {
    Database *database = ledger_database(rating->ledger);
    size_t first = rating->plan.count;
    match_plan_extend(&rating->plan, rating->field->entrants, rating->field->net_count,
                      rating->games);
    if (!database_begin(database, error))
        return false;
    bool ok = true;
    for (size_t i = first; ok && i < rating->plan.count; i++)
        ok = store_match(rating, i, error);
    return database_end(database, ok, error);
}

// The names of the matches in which a caught worker has played.
#define SPOILED_JOBS                                                                               \
    "(SELECT jobs.name FROM games JOIN caught USING (worker) JOIN jobs ON id = key >> 32)"

// Later rounds were planned from a spoiled result, so all are planned again. Sound games stay.
bool rating_games_load(RatingGames *rating, Error *error) {
    Database *database = ledger_database(rating->ledger);
    match_plan_free(&rating->plan);
    rating->plan.most_games = 2 * pool_size(rating->field->size);
    bool has_caught;
    return database_script(database, SCHEMA, error) &&
           database_has_table(database, "caught", &has_caught, error) &&
           (!has_caught ||
            database_run(
                database,
                "DELETE FROM rating_matches WHERE EXISTS (SELECT 1 FROM rating_matches"
                " WHERE pairs0 + pairs1 + pairs2 + pairs3 + pairs4 > 0 AND job IN " SPOILED_JOBS
                ")",
                NULL, error)) &&
           database_query(database, "SELECT * FROM rating_matches ORDER BY rowid", NULL, read_match,
                          rating, error) &&
           (!rating_games_are_complete(rating) || plan_round(rating, error));
}

// Each with the games that its two nets had before it, which tell where its openings begin.
#define PLACED_MATCHES                                                                             \
    "SELECT * FROM (SELECT *, sum(games) OVER (PARTITION BY min(first, second),"                   \
    " max(first, second) ORDER BY rowid) - games, rowid AS place FROM rating_matches)"

// Two ledgers may have the same games under other names, so a match is taken only if it begins
// where its nets' games in the target end.
static bool copy_match(void *to, sqlite3_stmt *row, Error *error) {
    Value values[COPIED_COLUMNS + 1] = {{.type = VALUE_END}};
    for (int i = 0; i < COPIED_COLUMNS; i++)
        values[i] = (Value)TEXT(database_text(row, i)); // numbers become numbers again
    return database_run(to,
                        "INSERT OR IGNORE INTO rating_matches SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
                        " WHERE CAST(? AS INTEGER) = (SELECT total(games) FROM rating_matches"
                        " WHERE first IN (?2, ?3) AND second IN (?2, ?3))",
                        values, error);
}

bool rating_games_copy(Ledger *from, Ledger *to, Error *error) {
    Database *source = ledger_database(from), *target = ledger_database(to);
    bool has_caught;
    if (!database_has_table(source, "caught", &has_caught, error) || !database_begin(target, error))
        return false;
    bool ok = database_script(target, SCHEMA, error) &&
              database_query_table(source, "rating_matches",
                                   has_caught ? PLACED_MATCHES " WHERE job NOT IN " SPOILED_JOBS
                                                               " ORDER BY place"
                                              : PLACED_MATCHES " ORDER BY place",
                                   copy_match, target, error);
    return database_end(target, ok, error);
}

uint64_t rating_games_left(const RatingGames *rating) {
    const Field *field = rating->field;
    return match_plan_games_left(&rating->plan, field->entrants, field->net_count, rating->games);
}

// Starts as {0}.
typedef struct {
    size_t match;
    Openings openings;
    GameJob *job;
} Queued;

// A short list of its own for each match would keep to the few shortest openings of a small board,
// and two nets that met again would repeat their games. So all draw on one long list.
static bool make_pool(const RatingGames *rating, Openings *pool, Error *error) {
    int size = rating->field->size;
    if (!openings_for_match(size, pool_size(size), 1, rating->stop, pool, error))
        return false;
    Random random = {1};
    for (size_t left = pool->count; left > 1; left--) {
        Game *drawn = &pool->games[random_below(&random, (uint32_t)left)], game = *drawn;
        *drawn = pool->games[left - 1];
        pool->games[left - 1] = game;
    }
    return true;
}

static uint64_t net_key(const RatingGames *rating, size_t net) {
    Reader bytes = reader_of(rating->field->nets[net].weights.bytes, HASH_SIZE);
    return reader_u64(&bytes);
}

// Two nets begin at a place of their own, and each of their matches goes on from the last.
static Openings draw_openings(const RatingGames *rating, const Openings *pool, size_t match) {
    const MatchPlan *plan = &rating->plan;
    size_t a = plan->pairings[match].first, b = plan->pairings[match].second;
    size_t place = (net_key(rating, a) ^ net_key(rating, b)) % pool->count;
    for (size_t i = 0; i < match; i++) {
        const Pairing *it = &plan->pairings[i];
        if ((it->first == a && it->second == b) || (it->first == b && it->second == a))
            place += plan->matches[i].games / 2;
    }
    size_t count = MIN(plan->matches[match].games / 2, pool->count);
    Openings openings = {memory_new(count, sizeof(Game)), count};
    for (size_t i = 0; i < count; i++)
        openings.games[i] = pool->games[(place + i) % pool->count];
    return openings;
}

static bool submit(const RatingGames *rating, Farm *farm, Queued *queued, Error *error) {
    const Pairing *pairing = &rating->plan.pairings[queued->match];
    Path name = job_name(rating, queued->match);
    Hash seed = hash_of(name.text, strlen(name.text));
    Reader seed_bytes = reader_of(seed.bytes, HASH_SIZE);
    Order order = {
        .name = name.text,
        .job = {.kind = JOB_MATCH, .size = rating->field->size, .seed = reader_u64(&seed_bytes)},
        .games = 2 * (uint32_t)queued->openings.count,
        .openings = queued->openings,
        .keeps_caught_games = true,
    };
    bool ok = true;
    for (int side = 0; ok && side < 2; side++) {
        order.models[side] =
            field_load(rating->field, side ? pairing->second : pairing->first, error);
        order.job.players[side] = player_default(PLAYER_NET);
        if ((ok = order.models[side] != NULL))
            order.job.players[side].model = model_hash(order.models[side]);
    }
    if (ok)
        queued->job = game_job_submit(farm, &order, error);
    model_release(order.models[0]);
    model_release(order.models[1]);
    return queued->job != NULL;
}

static void release(Queued *queued) {
    game_job_release(queued->job);
    openings_free(&queued->openings);
    *queued = (Queued){0};
}

typedef struct {
    Progress progress;
    uint32_t done, total; // of this call's games, without the match at hand
} Meter;

static void show_progress(void *context, uint32_t done, uint32_t total) {
    (void)total;
    const Meter *meter = context;
    meter->progress.update(meter->progress.context, meter->done + done, meter->total);
}

static bool collect(RatingGames *rating, const Queued *queued, Meter *meter, Error *error) {
    Outcome outcome;
    if (!game_job_wait(queued->job, (Progress){show_progress, meter}, &outcome, error))
        return false;
    meter->done += rating->plan.matches[queued->match].games;
    rating->plan.pairings[queued->match].score = outcome.counts.score;
    return store_match(rating, queued->match, error);
}

static bool play_round(RatingGames *rating, Farm *farm, const Openings *pool, Meter *meter,
                       Error *error) {
    const MatchPlan *plan = &rating->plan;
    Queued ring[MATCHES_AHEAD] = {0};
    size_t next = match_plan_next(plan, 0), submitted = 0, collected = 0;
    bool ok = true;
    while (ok && (next < plan->count || collected < submitted)) {
        if (next < plan->count && submitted - collected < MATCHES_AHEAD) {
            Queued *queued = &ring[submitted++ % MATCHES_AHEAD];
            *queued = (Queued){.match = next, .openings = draw_openings(rating, pool, next)};
            next = match_plan_next(plan, next + 1);
            ok = submit(rating, farm, queued, error);
        } else {
            Queued *queued = &ring[collected++ % MATCHES_AHEAD];
            ok = collect(rating, queued, meter, error);
            release(queued);
        }
    }
    for (size_t i = 0; i < MATCHES_AHEAD; i++)
        release(&ring[i]);
    return ok;
}

bool rating_games_play(RatingGames *rating, Farm *farm, Progress progress, Error *error) {
    if (rating_games_are_complete(rating))
        return true;
    Meter meter = {.progress = progress};
    Openings pool = {0};
    bool ok = make_pool(rating, &pool, error);
    while (ok && !rating_games_are_complete(rating)) {
        meter.total = meter.done + (uint32_t)rating_games_left(rating);
        ok = play_round(rating, farm, &pool, &meter, error) && rating_games_load(rating, error);
    }
    openings_free(&pool);
    return ok && database_sync(ledger_database(rating->ledger), error);
}
