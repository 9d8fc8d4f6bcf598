#include "engine/search/wipeout.h"

enum { MAX_VICTIMS = 8 }; // with more discs than this, nothing is tried

typedef struct {
    int size;
    int most_left; // a move that leaves more discs than this ends the attempt
} Hunt;

static bool can_wipe_out(Board board, Hunt hunt, int moves_left);

static bool cannot_escape(Board board, Hunt hunt, int moves_left) {
    uint64_t replies = board_moves(board, hunt.size);
    if (!replies)
        return can_wipe_out(board_pass(board), hunt, moves_left);
    for (; replies; replies &= replies - 1)
        if (!can_wipe_out(board_play(board, bits_first(replies)), hunt, moves_left))
            return false;
    return true;
}

static bool can_wipe_out(Board board, Hunt hunt, int moves_left) {
    if (bits_count(board.other) > MAX_VICTIMS)
        return false;
    for (uint64_t moves = board_moves(board, hunt.size); moves; moves &= moves - 1) {
        Board next = board_play(board, bits_first(moves));
        int left = bits_count(next.own);
        if (left == 0 ||
            (left <= hunt.most_left && moves_left > 1 && cannot_escape(next, hunt, moves_left - 1)))
            return true;
    }
    return false;
}

bool wipeout_is_forced(Board board, int size) {
    return can_wipe_out(board, (Hunt){size, 1}, 3);
}

bool wipeout_is_forced_later(Board board, int size) {
    return can_wipe_out(board, (Hunt){size, 2}, 4);
}
