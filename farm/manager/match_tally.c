#include "farm/manager/match_tally.h"

#include "base/memory.h"

enum { STEP_GAMES = 256 }; // read between looks at the verdict and at Ctrl-C

void standing_add(MatchStanding *standing, const Sprt *sprt, const GameRecord *record) {
    match_add(&standing->score, record_first_margin(record));
    if (standing->score.games % 2 == 0)
        standing->verdict = sprt_verdict(sprt, &standing->score);
}

typedef struct {
    const Sprt *sprt;
    MatchStanding standing;
} Count;

static bool count_game(void *context, const StoredResult *game, Error *error) {
    Count *count = context;
    if (count->standing.verdict != VERDICT_UNDECIDED)
        return true;
    GameRecord record;
    if (!record_decode(game->record, game->size, &record, error))
        return error_prefix(error, "game %u in the ledger", game->index + 1);
    standing_add(&count->standing, count->sprt, &record);
    return true;
}

static void count_from(Ticket *ticket, MatchStanding start) {
    Count count = {&ticket->order.sprt, start};
    Error error;
    uint32_t first = (uint32_t)start.score.games;
    uint32_t end = ticket->order.job.kind == JOB_MATCH && !ticket_failed(ticket)
                       ? scheduler_first_missing(ticket->scheduler, first)
                       : first;
    for (; first < end && count.standing.verdict == VERDICT_UNDECIDED; first += STEP_GAMES) {
        if (!ledger_each_stored(ticket->setup->ledger, ticket->id, first,
                                MIN(first + STEP_GAMES, end), count_game, &count, &error) ||
            !ticket_may_go_on(ticket, &error)) {
            ticket_fail(ticket, &error);
            break;
        }
    }
    pthread_mutex_lock(&ticket->standing_mutex);
    ticket->standing = count.standing;
    pthread_mutex_unlock(&ticket->standing_mutex);
}

void standing_advance(Ticket *ticket) {
    if (ticket->standing.verdict == VERDICT_UNDECIDED)
        count_from(ticket, ticket->standing);
}

void standing_recount(Ticket *ticket) {
    count_from(ticket, (MatchStanding){0});
}

MatchStanding farm_standing(Ticket *ticket) {
    pthread_mutex_lock(&ticket->standing_mutex);
    MatchStanding standing = ticket->standing;
    pthread_mutex_unlock(&ticket->standing_mutex);
    return standing;
}
