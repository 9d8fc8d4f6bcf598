// The solver's state and its table. The headers in this folder make up the search, which is
// compiled once for each instruction set; engine/endgame/solver.h is the interface.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/memory.h"
#include "engine/board_kernels.h"
#include "engine/endgame/solution.h"

typedef struct Solver Solver;

// Beyond every score. Scores are even, as the number of squares is.
enum { INFINITE_SCORE = SQUARES + 1 };

enum { NODES_PER_CLOCK_CHECK = 4096 }; // well under a millisecond

// Proven bounds under a full key: they hold for ever, so the table is never cleared.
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
} Bucket;

// Fail-soft: a result at or outside the window is a bound on the score.
typedef int EndgameSearch(Solver *solver, Board board, int alpha, int beta);
EndgameSearch endgame_search_portable, endgame_search_avx2;

struct Solver {
    EndgameSearch *search;
    const atomic_bool *stop;
    bool stopped;        // in this call; nothing is stored from then on
    double deadline;     // of this call, on clock_seconds()
    uint64_t next_check; // the count of nodes at which the clock is read next
    uint64_t nodes, calls;
    Bucket *table;
    int table_bits;
    int size, squares; // these four describe the board of this call
    uint64_t area, corners;
};

// Stops the call if its deadline has passed.
__attribute__((cold)) void solver_check_clock(Solver *solver);

static inline bool solver_is_stopped(Solver *solver) {
    if (solver->nodes >= solver->next_check)
        solver_check_clock(solver);
    if (solver->stop && atomic_load_explicit(solver->stop, memory_order_relaxed))
        solver->stopped = true;
    return solver->stopped;
}

static inline Bucket *table_bucket(const Solver *solver, Board board) {
    uint64_t hash = board.own * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ hash >> 32) + board.other) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 32) * 0x94d049bb133111ebU;
    return &solver->table[hash >> (64 - solver->table_bits)];
}

static inline bool entry_matches(const Entry *entry, Board board, int size) {
    return board_equal(entry->board, board) && entry->size == size;
}

static inline Entry *bucket_find(Bucket *bucket, Board board, int size) {
    if (entry_matches(&bucket->deepest, board, size))
        return &bucket->deepest;
    return entry_matches(&bucket->latest, board, size) ? &bucket->latest : NULL;
}

// Records what a search with this window found.
static inline void table_store(Solver *solver, Bucket *bucket, Board board, int empties, int alpha,
                               int beta, Solution found) {
    Entry *entry = bucket_find(bucket, board, solver->size);
    if (!entry) {
        entry = &bucket->latest;
        if (empties >= bucket->deepest.empties || bucket->deepest.call != (uint8_t)solver->calls) {
            bucket->latest = bucket->deepest;
            entry = &bucket->deepest;
        }
        *entry = (Entry){.board = board,
                         .lower = -SQUARES,
                         .upper = SQUARES,
                         .size = (uint8_t)solver->size,
                         .move = (uint8_t)found.move,
                         .empties = (uint8_t)empties};
    }
    entry->call = (uint8_t)solver->calls;
    if (found.score < beta)
        entry->upper = (int8_t)MIN(entry->upper, found.score);
    if (found.score > alpha) {
        entry->lower = (int8_t)MAX(entry->lower, found.score);
        entry->move = (uint8_t)found.move;
    }
}
