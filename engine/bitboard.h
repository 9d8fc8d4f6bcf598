// A board as two words. Square = 8 * row + column, and bit 0 is the top left of the 8x8 frame.
// Smaller boards sit in the middle of that frame, so all sizes share one start, one set of
// symmetries and one flip routine, and differ only in their area.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SQUARES = 64,
    PASS = 64,      // in place of a square
    MAX_MOVES = 64, // bounds the legal moves of any position, even one that no game reaches
    SYMMETRIES = 8,
};

// Seen by the player to move.
typedef struct {
    uint64_t own, other;
} Board;

static inline int bits_count(uint64_t bits) {
    return __builtin_popcountll(bits);
}

static inline int bits_first(uint64_t bits) {
    return __builtin_ctzll(bits);
}

static inline uint64_t square_bit(int square) {
    return (uint64_t)1 << square;
}

// The square of the set bit with `n` others below it.
static inline int bits_nth(uint64_t bits, int n) {
    for (; n > 0; n--)
        bits &= bits - 1;
    return bits_first(bits);
}

static inline bool size_is_valid(int size) {
    return size == 4 || size == 6 || size == 8;
}

// The rows and columns of the 8x8 frame that lie before a board of this size.
static inline int size_border(int size) {
    return (8 - size) / 2;
}

// The squares of a board of this size.
static inline uint64_t size_area(int size) {
    return size == 8 ? UINT64_MAX : size == 6 ? 0x007e7e7e7e7e7e00U : 0x00003c3c3c3c0000U;
}

static inline uint64_t size_corners(int size) {
    return size == 8 ? 0x8100000000000081U : size == 6 ? 0x0042000000004200U : 0x0000240000240000U;
}

static inline Board board_start(void) {
    return (Board){.own = 0x0000000810000000U, .other = 0x0000001008000000U};
}

static inline Board board_pass(Board board) {
    return (Board){.own = board.other, .other = board.own};
}

static inline bool board_equal(Board a, Board b) {
    return a.own == b.own && a.other == b.other;
}

// All of its bits are well mixed.
static inline uint64_t board_hash(Board board) {
    uint64_t hash = board.own * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ hash >> 32) + board.other) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 32) * 0x94d049bb133111ebU;
    return hash ^ hash >> 32;
}

static inline int board_empties(Board board, int size) {
    return size * size - bits_count(board.own | board.other);
}
