// Replays games of a pure job on a thread of its own, to see whether workers told the truth.
#pragma once

#include "farm/manager/farm.h"

typedef struct Auditor Auditor;

typedef struct {
    uint32_t index;
    int64_t worker; // its number in the ledger
    Hash record;    // of the encoded record that it sent
} Claim;

// `order` is borrowed. `waker` is woken after each replay. The thread starts with the first claim.
Auditor *auditor_new(const Order *order, const Kernels *kernels, int waker);
void auditor_free(Auditor *auditor);

bool auditor_submit(Auditor *auditor, Claim claim, Error *error);

// Takes a claim that has proved false, if there is one.
bool auditor_take_false(Auditor *auditor, Claim *claim);

// Drops a worker's claims, but for one that is being replayed.
void auditor_forget(Auditor *auditor, int64_t worker);

// Claims that are not yet replayed, or are false and not yet taken.
size_t auditor_backlog(Auditor *auditor);

// The opening of a game of a match; NULL for episodes.
const Game *order_opening(const Order *order, uint32_t index);
