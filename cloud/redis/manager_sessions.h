// The manager's end of the visits on one shard: each is a socket pair that the farm takes for a
// worker of its own. Commands are only queued on the mailbox's client.
#pragma once

#include <poll.h>

#include "cloud/redis/mailbox.h"
#include "cloud/redis/names.h"
#include "farm/manager/transport.h"

typedef struct Guest Guest;

// Fill in the first four fields, which are borrowed.
typedef struct {
    Farm *farm;
    Register *names;
    const RedisAddress *address;
    Mailbox *mailbox;

    Guest *items;
    size_t count, capacity;
    struct pollfd *waits;
    size_t wait_capacity;
} Guests;

// Waits a moment for the farm, the mailbox or `waker`, then carries messages both ways.
bool guests_exchange(Guests *guests, int waker, Error *error);

// Ends every visit. The farm takes back the games without blaming the workers.
void guests_dismiss(Guests *guests);
