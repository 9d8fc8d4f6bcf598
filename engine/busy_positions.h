// The positions that threads are searching just now. All threads walk the same tree, and each puts
// off a move that another has begun until it has tried the rest. This is ABDADA (Weill, 1996). A
// mark that is lost or wrong costs only time.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BUSY_SLOTS = 4096 };

typedef struct {
    _Atomic uint64_t keys[BUSY_SLOTS];
} BusyPositions;

static inline bool busy_has(const BusyPositions *busy, uint64_t key) {
    return atomic_load_explicit(&busy->keys[key % BUSY_SLOTS], memory_order_relaxed) == key;
}

static inline void busy_enter(BusyPositions *busy, uint64_t key) {
    atomic_store_explicit(&busy->keys[key % BUSY_SLOTS], key, memory_order_relaxed);
}

static inline void busy_leave(BusyPositions *busy, uint64_t key) {
    if (busy_has(busy, key))
        atomic_store_explicit(&busy->keys[key % BUSY_SLOTS], 0, memory_order_relaxed);
}
