// Discs that can never be turned over, which put a ceiling on the other player's score.
#pragma once

#include "engine/endgame/state.h"

// The squares whose line along an axis holds an empty one. A step up may land only in `up`, and a
// step down only in `down`.
ALWAYS_INLINE uint64_t open_lines(uint64_t empty, int step, uint64_t up, uint64_t down) {
    for (int leap = step; leap <= 4 * step; leap *= 2) {
        empty |= (up & empty << leap) | (down & empty >> leap);
        up &= up << leap;
        down &= down >> leap;
    }
    return empty;
}

// Some of the stable discs of `other`: those that on every axis lie in a full line, or beside the
// rim or a stable disc of their own colour.
static inline uint64_t stable_discs(Board board, uint64_t area) {
    const uint64_t rim = ~size_area(6);
    uint64_t empty = area & ~(board.own | board.other);
    uint64_t safe_1 = ~open_lines(empty, 1, NOT_FIRST_COLUMN, NOT_LAST_COLUMN) | ~INNER_COLUMNS;
    uint64_t safe_7 = ~open_lines(empty, 7, NOT_LAST_COLUMN, NOT_FIRST_COLUMN) | rim;
    uint64_t safe_8 = ~open_lines(empty, 8, UINT64_MAX, UINT64_MAX) | 0xff000000000000ffU;
    uint64_t safe_9 = ~open_lines(empty, 9, NOT_FIRST_COLUMN, NOT_LAST_COLUMN) | rim;
    for (uint64_t firm = ~area;;) {
        uint64_t stable = board.other & (safe_1 | firm << 1 | firm >> 1) &
                          (safe_7 | firm << 7 | firm >> 7) & (safe_8 | firm << 8 | firm >> 8) &
                          (safe_9 | firm << 9 | firm >> 9);
        if (!(stable & ~firm))
            return stable;
        firm |= stable;
    }
}

// A score that the mover cannot exceed. It is worked out only if it may well be down to `alpha`.
ALWAYS_INLINE int score_ceiling(const Solver *solver, Board board, int empties, int alpha) {
    if (solver->squares - 2 * bits_count(board.other) + 2 * empties > alpha)
        return INFINITE_SCORE;
    return solver->squares - 2 * bits_count(stable_discs(board, solver->area));
}
