#include "engine/search/wipeout.h"

enum {
    MAX_VICTIMS = 8, // with more discs than this, nothing is tried
    MAX_LEFT = 1,    // a move that leaves more than this ends the attempt
    MOVES = 3,
};

static bool can_wipe_out(Board board, int size, int moves_left);

static bool cannot_escape(Board board, int size, int moves_left) {
    uint64_t replies = board_moves(board, size);
    if (!replies)
        return can_wipe_out(board_pass(board), size, moves_left);
    for (; replies; replies &= replies - 1)
        if (!can_wipe_out(board_play(board, bits_first(replies)), size, moves_left))
            return false;
    return true;
}

static bool can_wipe_out(Board board, int size, int moves_left) {
    if (bits_count(board.other) > MAX_VICTIMS)
        return false;
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1) {
        Board next = board_play(board, bits_first(moves));
        int left = bits_count(next.own);
        if (left == 0 ||
            (left <= MAX_LEFT && moves_left > 1 && cannot_escape(next, size, moves_left - 1)))
            return true;
    }
    return false;
}

bool wipeout_is_forced(Board board, int size) {
    return can_wipe_out(board, size, MOVES);
}
