// One job in the farm: its schedule, and its games on their way into the ledger. The submitting
// thread makes it, the manager's thread has it until it is over, and the waiting thread ends it.
#pragma once

#include <pthread.h>

#include "farm/ledger/caught.h"
#include "farm/manager/auditor.h"
#include "farm/manager/scheduler.h"
#include "farm/protocol/channel.h"

struct Ticket {
    const FarmSetup *setup;
    Order order;
    char *name; // the order's
    Buffer encoded_job;
    int64_t id;   // in the ledger
    uint64_t tag; // in messages
    Scheduler *scheduler;
    Auditor *auditor; // while it is being played

    Buffer batch; // games not yet committed: each a StoredGame, then its record
    double committed, seconds;
    bool started; // a game has been assigned
    atomic_bool cancelled;
    CaughtList caught;   // when it was made, if the order keeps their games
    CaughtList suspects; // all their games before `suspect_end` are audited
    uint32_t suspect_end;
    Error error; // the first failure, or of kind ERROR_NONE

    MatchStanding standing; // written under the mutex, for farm_standing()
    pthread_mutex_t standing_mutex;

    uint32_t stored;       // games found in the ledger
    _Atomic uint32_t done; // committed games
    Ticket *next;          // under the farm's mutex, as is `over`
    bool over;
};

// Finds the job's stored games. A failure is kept in the ticket.
Ticket *ticket_new(const FarmSetup *setup, const Order *order, uint64_t tag);
void ticket_free(Ticket *ticket);

void ticket_fail(Ticket *ticket, const Error *error);
bool ticket_failed(const Ticket *ticket);
bool ticket_may_go_on(const Ticket *ticket, Error *error); // fails once it is told to stop

// Whether no more games are needed, unless an audit revokes some.
bool ticket_is_complete(const Ticket *ticket);

void ticket_assign(Ticket *ticket, Range range, Channel *channel);

// Fails unless the bytes are a game that the job could have given, and sets the game's index.
bool ticket_check_game(const Ticket *ticket, StoredResult *game, Error *error);

// These keep any failure of their own in the ticket.
void ticket_store(Ticket *ticket, const StoredResult *game);
void ticket_commit(Ticket *ticket);
void ticket_audit(Ticket *ticket, const StoredResult *game);
void ticket_compare(Ticket *ticket, const StoredResult *duplicate); // audits both if they differ
void ticket_find_suspects(Ticket *ticket); // anew, after a worker is caught or numbered

// Each worker's first game and every suspect one, since a kill may have cut audits short.
void ticket_audit_stored(Ticket *ticket);

// Whether a worker that was once caught has played this in the place of a caught worker's game.
bool ticket_suspects(const Ticket *ticket, const StoredResult *game);

// These have a worker's games played again, and return how many there were. Revoking also deletes
// them, unless the order keeps them.
uint32_t ticket_reopen(Ticket *ticket, int64_t worker);
uint32_t ticket_revoke(Ticket *ticket, int64_t worker);

bool ticket_outcome(const Ticket *ticket, Outcome *outcome, Error *error);
