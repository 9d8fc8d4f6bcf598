#include "engine/simple_players.h"

#include "base/memory.h"

// Any finished game outweighs any evaluation.
enum { DISC_AT_END = 10000, UNBEATABLE = DISC_AT_END * (SQUARES + 1) };

// What the evaluation pays for one of each.
enum { CORNER = 80, BESIDE_CORNER = -12, DIAGONAL_TO_CORNER = -30, EDGE = 4, MOVE = 8 };

int random_move(Board board, int size, Random *random) {
    uint64_t moves = board_moves(board, size);
    return bits_nth(moves, (int)random_below(random, (uint32_t)bits_count(moves)));
}

int greedy_move(Board board, int size) {
    int best = PASS;
    int most = 0;
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1) {
        int flipped = bits_count(board_flips(board, bits_first(moves)));
        if (flipped > most) {
            most = flipped;
            best = bits_first(moves);
        }
    }
    return best;
}

static int lead_on(Board board, uint64_t squares) {
    return bits_count(board.own & squares) - bits_count(board.other & squares);
}

// Corners, edges and mobility are good; squares that open an empty corner are bad.
static int evaluate(Board board, int size) {
    uint64_t corners = size_corners(size);
    uint64_t open = corners & ~(board.own | board.other);
    uint64_t sideways = (open << 1 & 0xfefefefefefefefeU) | (open >> 1 & 0x7f7f7f7f7f7f7f7fU);
    uint64_t inside = size == 4 ? 0x0000001818000000U : size_area(size - 2);
    int mobility =
        bits_count(board_moves(board, size)) - bits_count(board_moves(board_pass(board), size));
    return CORNER * lead_on(board, corners) +
           BESIDE_CORNER * lead_on(board, sideways | open << 8 | open >> 8) +
           DIAGONAL_TO_CORNER * lead_on(board, sideways << 8 | sideways >> 8) +
           EDGE * lead_on(board, ~inside) + MOVE * mobility;
}

// A pass costs no depth.
static int negamax(Board board, int size, int depth, int alpha, int beta) {
    uint64_t moves = board_moves(board, size);
    if (!moves) {
        if (!board_moves(board_pass(board), size))
            return DISC_AT_END * board_margin(board, size);
        return -negamax(board_pass(board), size, depth, -beta, -alpha);
    }
    if (depth <= 0)
        return evaluate(board, size);
    for (; moves && alpha < beta; moves &= moves - 1) {
        int score = -negamax(board_play(board, bits_first(moves)), size, depth - 1, -beta, -alpha);
        alpha = MAX(alpha, score);
    }
    return alpha;
}

int minimax_move(Board board, int size, int depth) {
    int best = PASS;
    int alpha = -UNBEATABLE;
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1) {
        int square = bits_first(moves);
        int score = -negamax(board_play(board, square), size, depth - 1, -UNBEATABLE, -alpha);
        if (score > alpha) {
            alpha = score;
            best = square;
        }
    }
    return best;
}

double minimax_value(Board board, int size, int depth) {
    return (double)negamax(board, size, depth, -UNBEATABLE, UNBEATABLE) / MOVE;
}
