// The transposition table, which threads share without locks. It also holds the net's answers, so
// that deepening evaluates no position twice.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#include "engine/board_kernels.h"

enum { KEPT_GAPS = 16, MAX_DEPTH = 1023 };

// Scores are for the mover. Each bound holds at its own depth.
typedef struct {
    uint32_t check;
    int16_t estimate; // the net's
    int16_t lower, upper;
    uint16_t lower_depth, upper_depth;
    uint8_t move;            // the best one found, as its place among the legal moves
    uint8_t age;             // of the search that last wrote it
    uint8_t gaps[KEPT_GAPS]; // how far each legal move's logit is below the highest
} Transposition;

enum { SLOT_WORDS = sizeof(Transposition) / sizeof(uint64_t), BUCKET_SLOTS = 2 };

typedef struct {
    _Atomic uint64_t words[SLOT_WORDS];
} Slot;

typedef struct {
    Slot *slots;
    int bits;      // of the number of buckets
    uint64_t salt; // part of every key, so that a new one empties the table
    uint8_t age;
} Transpositions;

ALWAYS_INLINE uint64_t transposition_key(const Transpositions *table, Board board) {
    return board_hash((Board){board.own ^ table->salt, board.other});
}

ALWAYS_INLINE Slot *transposition_bucket(const Transpositions *table, uint64_t key) {
    return table->slots + BUCKET_SLOTS * (key >> (64 - table->bits));
}

// A slot holds the key mixed with the rest of its entry, so one that two threads wrote at once
// matches no position.
ALWAYS_INLINE uint32_t slot_fold(const uint64_t *words) {
    uint64_t all = words[0] ^ words[1] ^ words[2] ^ words[3];
    return (uint32_t)(all ^ all >> 32);
}

ALWAYS_INLINE uint32_t slot_load(const Slot *slot, Transposition *entry) {
    uint64_t words[SLOT_WORDS];
    for (int i = 0; i < SLOT_WORDS; i++)
        words[i] = atomic_load_explicit(&slot->words[i], memory_order_relaxed);
    memcpy(entry, words, sizeof words);
    return slot_fold(words);
}

// Leaves `entry` spoilt if there is none.
ALWAYS_INLINE bool transposition_find(const Transpositions *table, uint64_t key,
                                      Transposition *entry) {
    const Slot *bucket = transposition_bucket(table, key);
    return slot_load(bucket, entry) == (uint32_t)key ||
           slot_load(bucket + 1, entry) == (uint32_t)key;
}

ALWAYS_INLINE int slot_worth(const Transpositions *table, const Slot *slot, uint64_t key) {
    enum { DEPTH_PER_AGE = 32 };
    Transposition entry;
    if (slot_load(slot, &entry) == (uint32_t)key)
        return INT16_MIN;
    int depth = entry.lower_depth > entry.upper_depth ? entry.lower_depth : entry.upper_depth;
    return depth - DEPTH_PER_AGE * (uint8_t)(table->age - entry.age);
}

// Replaces the position's own entry, or else the shallower and older one.
ALWAYS_INLINE void transposition_store(const Transpositions *table, uint64_t key,
                                       Transposition *entry) {
    Slot *slot = transposition_bucket(table, key);
    slot += slot_worth(table, slot + 1, key) < slot_worth(table, slot, key);
    entry->check = 0;
    entry->age = table->age;
    uint64_t words[SLOT_WORDS];
    memcpy(words, entry, sizeof words);
    words[0] ^= slot_fold(words) ^ (uint32_t)key;
    for (int i = 0; i < SLOT_WORDS; i++)
        atomic_store_explicit(&slot->words[i], words[i], memory_order_relaxed);
}
