#include "farm/ledger/job_games.h"

#include "base/file.h"

typedef struct {
    GameVisitor visit;
    void *context;
} Walk;

static bool decode_game(void *context, const StoredResult *game, Error *error) {
    const Walk *walk = context;
    GameRecord record;
    if (!record_decode(game->record, game->size, &record, error))
        return error_prefix(error, "game %u in the ledger", game->index + 1);
    return walk->visit(walk->context, &record, error);
}

bool job_games_each(Ledger *ledger, const JobGames *games, GameVisitor visit, void *context,
                    Error *error) {
    return ledger_each_stored(ledger, games->job, 0, games->end, decode_game,
                              &(Walk){visit, context}, error);
}

typedef struct {
    uint32_t count;
    TaskCost cost;
} Sum;

static bool add_game(void *context, const StoredResult *game, Error *error) {
    (void)error;
    Sum *sum = context;
    sum->count++;
    sum->cost.simulations += game->cost.simulations;
    sum->cost.evaluations += game->cost.evaluations;
    for (int i = 0; i < 2; i++)
        sum->cost.microseconds[i] += game->cost.microseconds[i];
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
