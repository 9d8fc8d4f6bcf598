// Who gets which blob from whom: a state machine without I/O. Hosts are small numbers.
//
// A host receives one file at a time. The manager sends a file to the first host of a network that
// wants it, and each host that has it serves two more at a time. A failed transfer is followed by a
// direct send, so it delays a host once for each file at most.
#pragma once

#include "base/hash.h"

enum {
    FROM_MANAGER = -1,
    RELAY_FAN_OUT = 2,
    RELAY_STRIKES = 3, // failures in a row, after which a host no longer serves, or fetches
};

typedef struct RelayPlan RelayPlan;

typedef struct {
    int receiver, source; // the source may be FROM_MANAGER
    Hash hash;
} Route;

// Others stop waiting for a direct send that has not moved for `timeout` seconds.
RelayPlan *relay_plan_new(double timeout);
void relay_plan_free(RelayPlan *plan);

// `network` is NULL for a host that takes no part in the relay. Strikes outlast a connection.
void relay_plan_join(RelayPlan *plan, int host, const char *network);

// Ends its own transfer. Those that it was serving remain, until they arrive or fail.
void relay_plan_leave(RelayPlan *plan, int host);

// After it has left: clears its strikes, and turns what it was serving into direct sends.
void relay_plan_forget(RelayPlan *plan, int host);

// A host's requests are met oldest first.
void relay_plan_want(RelayPlan *plan, int host, Hash hash);

// Drops the requests for this file that are not yet under way.
void relay_plan_withdraw(RelayPlan *plan, Hash hash);

// Ends the host's transfer, if it is of this file.
void relay_plan_have(RelayPlan *plan, int host, Hash hash);

// The host's direct send has advanced.
void relay_plan_moved(RelayPlan *plan, int host, double now);

// Turns the receiver's transfer into a direct send. The source gets a strike, and so does the
// receiver if it `may_be_at_fault`.
void relay_plan_fail(RelayPlan *plan, int receiver, bool may_be_at_fault, double now);

// The same without a strike, for a source that may simply have let go of the file.
void relay_plan_miss(RelayPlan *plan, int receiver, double now);

// Starts every transfer that can start now. `start` must not call the plan.
void relay_plan_advance(RelayPlan *plan, double now,
                        void (*start)(void *context, Route route, double now), void *context);

// Whether it has asked for the file, and has yet to get it.
bool relay_plan_awaits(const RelayPlan *plan, int host, Hash hash);

// Whether the host is held up by other hosts.
bool relay_plan_is_waiting(const RelayPlan *plan, int host);
bool relay_plan_may_serve(const RelayPlan *plan, int host);
bool relay_plan_may_fetch(const RelayPlan *plan, int host);

// The same for hosts of one network. 0 unless the host may both serve and fetch.
uint64_t relay_plan_network(const RelayPlan *plan, int host);
