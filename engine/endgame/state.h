// The state of one of the solver's threads. The headers in this folder make up the search, which is
// compiled once for each instruction set; engine/endgame/solver.h is the interface.
#pragma once

#include <stddef.h>

#include "base/thread_pool.h"
#include "engine/busy_positions.h"
#include "engine/endgame/guide.h"
#include "engine/endgame/table.h"

typedef struct Solver Solver;

// Beyond every score. Scores are even, as the number of squares is.
enum { INFINITE_SCORE = SQUARES + 1 };

enum { NODES_PER_CLOCK_CHECK = 4096 }; // well under a millisecond

// Positions with this many empty squares or more go in a large table that threads share. The far
// more numerous others go in each thread's own, which is small enough to stay in its cache.
enum { DEEP_EMPTIES = 12 };

// Fail-soft: a result at or outside the window is a bound on the score.
typedef int EndgameSearch(Solver *solver, Board board, int alpha, int beta);
EndgameSearch endgame_search_portable, endgame_search_avx2;

// What the threads of a solver share.
typedef struct {
    ThreadPool *pool;
    int count;
    Solver **members;
    BusyPositions busy;
    atomic_bool is_answered; // by one of them, so the others can stop
} Team;

struct Solver {
    EndgameSearch *search;
    const atomic_bool *stop;
    Team *team; // NULL with one thread
    Guide guide;
    bool stopped;        // in this call; nothing is stored from then on
    double deadline;     // of this call, on clock_seconds()
    uint64_t next_check; // the count of nodes at which the clock is read next
    uint64_t nodes, calls;
    Table shallow, deep;
    int size, squares; // these four describe the board of this call
    uint64_t area, corners;
};

// Stops the call if its deadline has passed.
__attribute__((cold)) void solver_check_clock(Solver *solver);

static inline bool solver_is_stopped(Solver *solver) {
    if (solver->nodes >= solver->next_check)
        solver_check_clock(solver);
    if ((solver->stop && atomic_load_explicit(solver->stop, memory_order_relaxed)) ||
        (solver->team && atomic_load_explicit(&solver->team->is_answered, memory_order_relaxed)))
        solver->stopped = true;
    return solver->stopped;
}

typedef struct {
    int lower, upper;
    int move; // PASS if nothing is known
} Known;

ALWAYS_INLINE Bucket *solver_bucket(const Solver *solver, Board board, int empties) {
    return table_bucket(empties >= DEEP_EMPTIES ? &solver->deep : &solver->shallow, board);
}

ALWAYS_INLINE Known solver_recall(const Solver *solver, Bucket *bucket, Board board, int empties) {
    if (empties >= DEEP_EMPTIES)
        bucket_lock(bucket);
    const Entry *entry = bucket_find(bucket, board, solver->size);
    Known known = entry ? (Known){entry->lower, entry->upper, entry->move}
                        : (Known){-INFINITE_SCORE, INFINITE_SCORE, PASS};
    if (empties >= DEEP_EMPTIES)
        bucket_unlock(bucket);
    return known;
}

// Records what a search with this window found.
ALWAYS_INLINE void solver_record(const Solver *solver, Bucket *bucket, Board board, int empties,
                                 int alpha, int beta, Solution found) {
    if (empties >= DEEP_EMPTIES)
        bucket_lock(bucket);
    bucket_store(bucket, (Entry){.board = board,
                                 .lower = (int8_t)(found.score > alpha ? found.score : -SQUARES),
                                 .upper = (int8_t)(found.score < beta ? found.score : SQUARES),
                                 .size = (uint8_t)solver->size,
                                 .move = (uint8_t)found.move,
                                 .empties = (uint8_t)empties,
                                 .call = (uint8_t)solver->calls});
    if (empties >= DEEP_EMPTIES)
        bucket_unlock(bucket);
}
