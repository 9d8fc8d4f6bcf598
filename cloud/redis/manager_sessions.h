// The manager's end of the sessions on one shard: each is a socket pair that the farm takes for a
// worker of its own. Commands are only queued on the mailbox's client.
#pragma once

#include <poll.h>

#include "cloud/redis/blob_stock.h"
#include "cloud/redis/mailbox.h"
#include "cloud/redis/names.h"
#include "farm/manager/transport.h"

typedef struct ManagerSession ManagerSession;

// Fill in the first five fields, which are borrowed.
typedef struct {
    Farm *farm;
    Names *names;
    const RedisAddress *address;
    Mailbox *mailbox;
    Stock *stock;

    ManagerSession *items;
    size_t count, capacity;
    struct pollfd *waits;
    size_t wait_capacity;
} ManagerSessions;

// Waits a moment for the farm, the mailbox or `waker`, then carries messages both ways.
bool manager_sessions_exchange(ManagerSessions *sessions, int waker, Error *error);

// Ends every session. The farm takes back the games without blaming the workers.
void manager_sessions_end(ManagerSessions *sessions);
