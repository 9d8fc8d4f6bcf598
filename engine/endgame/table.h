// Proven bounds under a full key: they hold for ever, so a table is never cleared.
#pragma once

#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "engine/board_kernels.h"
#include "engine/endgame/solution.h"

typedef struct {
    Board board;
    int8_t lower, upper;
    uint8_t size, move, empties;
    uint8_t call; // the low bits of Solver.calls when it was stored
} Entry;

// One cache line: the deepest position of this call, and the latest other one.
typedef struct {
    _Alignas(64) Entry deepest;
    Entry latest;
    atomic_bool is_locked; // only in a table that threads share
} Bucket;

typedef struct {
    Bucket *buckets;
    int bits; // of their number
} Table;

ALWAYS_INLINE Bucket *table_bucket(const Table *table, Board board) {
    return &table->buckets[board_hash(board) >> (64 - table->bits)];
}

ALWAYS_INLINE void bucket_lock(Bucket *bucket) {
    while (atomic_exchange_explicit(&bucket->is_locked, true, memory_order_acquire))
        sched_yield();
}

ALWAYS_INLINE void bucket_unlock(Bucket *bucket) {
    atomic_store_explicit(&bucket->is_locked, false, memory_order_release);
}

ALWAYS_INLINE bool entry_matches(const Entry *entry, Board board, int size) {
    return board_equal(entry->board, board) && entry->size == size;
}

ALWAYS_INLINE Entry *bucket_find(Bucket *bucket, Board board, int size) {
    if (entry_matches(&bucket->deepest, board, size))
        return &bucket->deepest;
    return entry_matches(&bucket->latest, board, size) ? &bucket->latest : NULL;
}

// Adds what one search has found to what is known of its position.
ALWAYS_INLINE void bucket_store(Bucket *bucket, Entry found) {
    Entry *entry = bucket_find(bucket, found.board, found.size);
    if (entry) {
        entry->call = found.call;
        entry->upper = (int8_t)MIN(entry->upper, found.upper);
        if (found.lower > entry->lower) {
            entry->lower = found.lower;
            entry->move = found.move;
        }
    } else if (found.empties >= bucket->deepest.empties || bucket->deepest.call != found.call) {
        bucket->latest = bucket->deepest;
        bucket->deepest = found;
    } else {
        bucket->latest = found;
    }
}
