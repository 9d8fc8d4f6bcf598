#include "farm/ledger/job_games.h"

#include "base/file.h"

typedef struct {
    GameVisitor visit;
    void *context;
    const char *job; // its name, if no game may be missing
    uint32_t next;
} Walk;

static bool walk_missing(const Walk *walk, Error *error) {
    return error_set(error, ERROR_SYSTEM, "the ledger lacks game %u of %s", walk->next + 1,
                     walk->job);
}

static bool decode_game(void *context, const StoredResult *game, Error *error) {
    Walk *walk = context;
    if (walk->job && game->index != walk->next)
        return walk_missing(walk, error);
    walk->next++;
    GameRecord record;
    if (!record_decode(game->record, game->size, &record, error))
        return error_prefix(error, "game %u of %s in the ledger", game->index + 1,
                            walk->job ? walk->job : "a job");
    return walk->visit(walk->context, &record, error);
}

bool ledger_each_game(Ledger *ledger, const char *job, uint32_t count, GameVisitor visit,
                      void *context, Error *error) {
    Walk walk = {visit, context, .job = job};
    return ledger_each_stored_of(ledger, job, count, decode_game, &walk, error) &&
           (walk.next == count || walk_missing(&walk, error));
}

bool job_games_each(Ledger *ledger, const JobGames *games, GameVisitor visit, void *context,
                    Error *error) {
    return ledger_each_stored(ledger, games->job, 0, games->end, decode_game,
                              &(Walk){.visit = visit, .context = context}, error);
}

typedef struct {
    uint32_t count;
    TaskCost cost;
} Sum;

static bool add_game(void *context, const StoredResult *game, Error *error) {
    (void)error;
    Sum *sum = context;
    sum->count++;
    task_cost_add(&sum->cost, &game->cost);
    return true;
}

bool job_games_count(Ledger *ledger, const JobGames *games, uint32_t *count, TaskCost *cost,
                     Error *error) {
    Sum sum = {0};
    bool ok = ledger_each_stored(ledger, games->job, 0, games->end, add_game, &sum, error);
    *count = sum.count;
    *cost = sum.cost;
    return ok;
}

typedef struct {
    const char *const *names;
    const char *event;
    GameSink *sink;
} Writing;

static bool write_game(void *context, const GameRecord *record, Error *error) {
    const Writing *writing = context;
    int black = record_first_colour(record) == BLACK ? 0 : 1;
    TaggedGame game = {.game = record->game};
    tagged_game_set(&game, TAG_EVENT, writing->event);
    tagged_game_set(&game, TAG_BLACK, writing->names[black]);
    tagged_game_set(&game, TAG_WHITE, writing->names[1 - black]);
    writing->sink->count++;
    return keep_going(writing->sink->stop, error) &&
           game_writer_put(writing->sink->writer, &game, error);
}

bool job_games_write(Ledger *ledger, const JobGames *games, GameSink *sink, Error *error) {
    Path event = path_format("flipfarm %s", sink->command);
    return job_games_each(ledger, games, write_game, &(Writing){games->names, event.text, sink},
                          error);
}
