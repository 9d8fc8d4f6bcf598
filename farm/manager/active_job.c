#include "farm/manager/active_job.h"

#include <string.h>

#include "base/memory.h"
#include "farm/manager/match_tally.h"
#include "farm/play/runner.h"

enum { MAX_BATCH_BYTES = 1 << 20 };

_Static_assert((int)MAX_LEASE_GAMES <= (int)MAX_ASSIGN_GAMES, "a lease travels in one message");

static bool order_check(const Order *order, const Buffer *encoded_job, Error *error) {
    Job decoded;
    Reader reader = reader_of(encoded_job->data, encoded_job->size);
    if (!job_decode(&reader, &decoded, error))
        return false;
    if (order->games > MAX_JOB_GAMES)
        return error_set(error, ERROR_INPUT, "a job has at most %d games", MAX_JOB_GAMES);
    if (order->job.kind == JOB_MATCH && order->openings.count == 0)
        return error_set(error, ERROR_INPUT, "a match needs at least one opening");
    for (int i = 0; i < job_player_count(&order->job); i++) {
        const Player *player = &order->job.players[i];
        const Model *model = order->models[i];
        if (player->kind != PLAYER_NET)
            continue;
        if (!model || !hash_equal(model_hash(model), player->model))
            return error_set(error, ERROR_SYSTEM, "player %d lacks its weights", i + 1);
        if (model_board_size(model) != order->job.size)
            return error_set(error, ERROR_INPUT, "the weights are for size %d, not %d",
                             model_board_size(model), order->job.size);
    }
    return true;
}

// The count of games is left out, so that a longer job goes on from a shorter one.
static Hash ticket_identity(const Ticket *ticket) {
    Hasher hasher = hasher_start();
    hasher_add(&hasher, ticket->encoded_job.data, ticket->encoded_job.size);
    Buffer bytes = {0};
    for (size_t i = 0; !ticket->order.openings_are_kept && i < ticket->order.openings.count; i++) {
        buffer_clear(&bytes);
        game_encode(&ticket->order.openings.games[i], &bytes);
        hasher_add(&hasher, bytes.data, bytes.size);
    }
    buffer_free(&bytes);
    return hasher_finish(hasher);
}

static bool ticket_each_stored(const Ticket *ticket, StoredVisitor visit, void *context,
                               Error *error) {
    return ledger_each_stored(ticket->setup->ledger, ticket->id, 0, ticket->order.games, visit,
                              context, error);
}

bool ticket_may_go_on(const Ticket *ticket, Error *error) {
    return keep_going(ticket->setup->stop, error) && keep_going(&ticket->cancelled, error);
}

static bool mark_stored(void *context, const StoredResult *game, Error *error) {
    Ticket *ticket = context;
    scheduler_set_done(ticket->scheduler, game->index, !caught_has(&ticket->caught, game->worker));
    return ticket_may_go_on(ticket, error);
}

Ticket *ticket_new(const FarmSetup *setup, const Order *order, uint64_t tag) {
    Ticket *ticket = memory_new(1, sizeof *ticket);
    ticket->setup = setup;
    ticket->tag = tag;
    pthread_mutex_init(&ticket->standing_mutex, NULL);
    ticket->order = *order;
    ticket->order.name = ticket->name = memory_copy_text(order->name);
    model_retain(order->models[0]);
    model_retain(order->models[1]);
    job_encode(&order->job, &ticket->encoded_job);
    bool pure = job_is_pure(&order->job);
    ticket->scheduler = scheduler_new(&(SchedulerSetup){
        .games = MIN(order->games, (uint32_t)MAX_JOB_GAMES),
        .games_at_once = pure ? RUNNER_GAMES : 1,
        .may_duplicate = pure, // otherwise a race would favour quick games
        .lease_seconds = setup->lease_seconds,
    });
    Error error;
    if (!order_check(order, &ticket->encoded_job, &error) ||
        !ledger_open_job(setup->ledger, order->name, ticket_identity(ticket), &ticket->id,
                         &error) ||
        (order->keeps_caught_games && !caught_read(setup->ledger, &ticket->caught, &error)) ||
        !ticket_each_stored(ticket, mark_stored, ticket, &error))
        ticket_fail(ticket, &error);
    ticket->done = ticket->stored = scheduler_done(ticket->scheduler);
    standing_advance(ticket);
    return ticket;
}

void ticket_free(Ticket *ticket) {
    model_release(ticket->order.models[0]);
    model_release(ticket->order.models[1]);
    scheduler_free(ticket->scheduler);
    buffer_free(&ticket->encoded_job);
    buffer_free(&ticket->batch);
    caught_free(&ticket->caught);
    caught_free(&ticket->suspects);
    pthread_mutex_destroy(&ticket->standing_mutex);
    free(ticket->name);
    free(ticket);
}

void ticket_fail(Ticket *ticket, const Error *error) {
    if (!ticket_failed(ticket))
        ticket->error = *error;
}

bool ticket_failed(const Ticket *ticket) {
    return ticket->error.kind != ERROR_NONE;
}

bool ticket_is_complete(const Ticket *ticket) {
    return ticket->standing.verdict != VERDICT_UNDECIDED ||
           scheduler_done(ticket->scheduler) == ticket->order.games;
}

void ticket_assign(Ticket *ticket, Range range, Channel *channel) {
    ticket->started = true;
    Buffer openings = {0};
    for (uint32_t i = 0; ticket->order.job.kind == JOB_MATCH && i < range.count; i++)
        game_encode(order_opening(&ticket->order, range.first + i), &openings);
    Assign assign = {range.first, range.count,
                     reader_of(ticket->encoded_job.data, ticket->encoded_job.size),
                     reader_of(openings.data, openings.size)};
    channel_send(channel, &(Message){.type = MESSAGE_ASSIGN, .tag = ticket->tag, .assign = assign});
    buffer_free(&openings);
}

bool ticket_check_game(const Ticket *ticket, StoredResult *game, Error *error) {
    const Order *order = &ticket->order;
    GameRecord record;
    if (!record_decode(game->record, game->size, &record, error))
        return false;
    if (record.index >= order->games)
        return error_set(error, ERROR_SYSTEM, "the job has no game %llu", record.index + 1ULL);
    game->index = record.index;
    return record_fits(&record, &order->job, order_opening(order, record.index), error);
}

void ticket_store(Ticket *ticket, const StoredResult *game) {
    buffer_put(&ticket->batch, game, sizeof *game);
    buffer_put(&ticket->batch, game->record, game->size);
    if (ticket->batch.size >= MAX_BATCH_BYTES)
        ticket_commit(ticket);
}

static bool ticket_write_batch(const Ticket *ticket, Error *error) {
    Ledger *ledger = ticket->setup->ledger;
    if (!database_begin(ledger_database(ledger), error))
        return false;
    bool ok = true;
    for (Reader batch = reader_of(ticket->batch.data, ticket->batch.size); ok && batch.left > 0;) {
        StoredResult game;
        reader_copy(&batch, &game, sizeof game);
        game.record = reader_take(&batch, game.size);
        ok = ledger_put_result(ledger, ticket->id, &game, error);
    }
    return database_end(ledger_database(ledger), ok, error);
}

void ticket_commit(Ticket *ticket) {
    Error error;
    if (ticket->batch.size > 0 && !ticket_write_batch(ticket, &error))
        ticket_fail(ticket, &error);
    buffer_clear(&ticket->batch);
    if (!ticket_failed(ticket))
        ticket->done = scheduler_done(ticket->scheduler);
    standing_advance(ticket);
}

void ticket_audit(Ticket *ticket, const StoredResult *game) {
    Error error;
    Claim claim = {game->index, game->worker, hash_of(game->record, game->size)};
    if (job_is_pure(&ticket->order.job) && !auditor_submit(ticket->auditor, claim, &error))
        ticket_fail(ticket, &error);
}

void ticket_find_suspects(Ticket *ticket) {
    Ledger *ledger = ticket->setup->ledger;
    Error error;
    caught_free(&ticket->suspects);
    ticket->suspect_end = ticket->order.games;
    if (!(ticket->order.is_replay ||
          caught_reach(ledger, ticket->id, &ticket->suspect_end, &error)) ||
        (ticket->suspect_end > 0 && !caught_read_returned(ledger, &ticket->suspects, &error)))
        ticket_fail(ticket, &error);
}

bool ticket_suspects(const Ticket *ticket, const StoredResult *game) {
    return game->index < ticket->suspect_end && caught_has(&ticket->suspects, game->worker);
}

typedef struct {
    Ticket *ticket;
    Buffer seen; // the numbers of workers
} FirstGames;

static bool is_first(FirstGames *firsts, const StoredResult *game) {
    for (Reader seen = reader_of(firsts->seen.data, firsts->seen.size); seen.left > 0;)
        if (reader_u64(&seen) == (uint64_t)game->worker)
            return false;
    buffer_put_u64(&firsts->seen, (uint64_t)game->worker);
    return true;
}

static bool audit_if_due(void *context, const StoredResult *game, Error *error) {
    FirstGames *firsts = context;
    Ticket *ticket = firsts->ticket;
    if (ticket_suspects(ticket, game) ||
        (ticket->setup->audit_every > 0 && !caught_has(&ticket->caught, game->worker) &&
         is_first(firsts, game)))
        ticket_audit(ticket, game);
    return ticket_may_go_on(ticket, error);
}

void ticket_audit_stored(Ticket *ticket) {
    FirstGames firsts = {ticket, {0}};
    Error error;
    if ((ticket->setup->audit_every > 0 || ticket->suspects.count > 0) && ticket->done > 0 &&
        !ticket_each_stored(ticket, audit_if_due, &firsts, &error))
        ticket_fail(ticket, &error);
    buffer_free(&firsts.seen);
}

typedef struct {
    Ticket *ticket;
    const StoredResult *duplicate;
} Comparison;

static bool compare_stored(void *context, const StoredResult *game, Error *error) {
    (void)error;
    const Comparison *comparison = context;
    const StoredResult *duplicate = comparison->duplicate;
    if (game->size != duplicate->size || memcmp(game->record, duplicate->record, game->size) != 0) {
        ticket_audit(comparison->ticket, game);
        ticket_audit(comparison->ticket, duplicate);
    }
    return true;
}

void ticket_compare(Ticket *ticket, const StoredResult *duplicate) {
    ticket_commit(ticket);
    Error error;
    if (!ledger_each_stored(ticket->setup->ledger, ticket->id, duplicate->index,
                            duplicate->index + 1, compare_stored, &(Comparison){ticket, duplicate},
                            &error))
        ticket_fail(ticket, &error);
}

typedef struct {
    Scheduler *scheduler;
    int64_t worker;
} Revocation;

static bool revoke_stored(void *context, const StoredResult *game, Error *error) {
    (void)error;
    const Revocation *revocation = context;
    if (game->worker == revocation->worker)
        scheduler_set_done(revocation->scheduler, game->index, false);
    return true;
}

uint32_t ticket_reopen(Ticket *ticket, int64_t worker) {
    ticket_commit(ticket);
    uint32_t before = scheduler_done(ticket->scheduler);
    Error error;
    if (!ticket_each_stored(ticket, revoke_stored, &(Revocation){ticket->scheduler, worker},
                            &error))
        ticket_fail(ticket, &error);
    standing_recount(ticket);
    return before - scheduler_done(ticket->scheduler);
}

uint32_t ticket_revoke(Ticket *ticket, int64_t worker) {
    uint32_t games = ticket_reopen(ticket, worker);
    Error error;
    if (!ticket->order.keeps_caught_games &&
        !ledger_drop_results_of(ticket->setup->ledger, ticket->id, worker, &error))
        ticket_fail(ticket, &error);
    return games;
}

typedef struct {
    const Ticket *ticket;
    Outcome *outcome;
    Hasher hasher;
} Tally;

static bool tally_stored(void *context, const StoredResult *game, Error *error) {
    Tally *tally = context;
    hasher_add(&tally->hasher, game->record, game->size);
    tally->outcome->games++;
    TaskCost *cost = &tally->outcome->cost;
    cost->simulations += game->cost.simulations;
    cost->evaluations += game->cost.evaluations;
    cost->microseconds[0] += game->cost.microseconds[0];
    cost->microseconds[1] += game->cost.microseconds[1];
    return ticket_may_go_on(tally->ticket, error);
}

bool ticket_outcome(const Ticket *ticket, Outcome *outcome, Error *error) {
    *outcome = (Outcome){.standing = ticket->standing, .seconds = ticket->seconds};
    if (ticket_failed(ticket)) {
        *error = ticket->error;
        return false;
    }
    Tally tally = {ticket, outcome, hasher_start()};
    uint32_t games = ticket->standing.verdict == VERDICT_UNDECIDED
                         ? ticket->order.games
                         : (uint32_t)ticket->standing.score.games;
    if (!ledger_each_stored(ticket->setup->ledger, ticket->id, 0, games, tally_stored, &tally,
                            error))
        return false;
    outcome->digest = hasher_finish(tally.hasher);
    return outcome->games == games ||
           error_set(error, ERROR_SYSTEM, "the ledger holds %u of the %u games of %s",
                     outcome->games, games, ticket->name);
}
