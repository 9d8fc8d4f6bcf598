#include "engine/board.h"

#include "base/cpu.h"
#include "engine/board_kernels.h"

uint64_t board_moves(Board board, int size) {
    return cpu_has_avx2() ? board_moves_avx2(board, size) : kernel_moves(board, size_area(size));
}

uint64_t board_flips(Board board, int square) {
    return cpu_has_avx2() ? board_flips_avx2(board, square) : kernel_flips(board, square);
}

Board board_play(Board board, int square) {
    return cpu_has_avx2() ? board_play_avx2(board, square) : kernel_play(board, square);
}

int board_margin(Board board, int size) {
    int lead = bits_count(board.own) - bits_count(board.other);
    int empties = board_empties(board, size);
    return lead > 0 ? lead + empties : lead < 0 ? lead - empties : 0;
}

// Exchanges the bits under `mask` with those `distance` places above them.
static uint64_t exchange(uint64_t bits, uint64_t mask, int distance) {
    uint64_t differ = (bits ^ bits >> distance) & mask;
    return bits ^ differ ^ differ << distance;
}

uint64_t bits_transform(uint64_t bits, int symmetry) {
    if (symmetry & 1) {
        bits = exchange(bits, 0x5555555555555555U, 1);
        bits = exchange(bits, 0x3333333333333333U, 2);
        bits = exchange(bits, 0x0f0f0f0f0f0f0f0fU, 4);
    }
    if (symmetry & 2)
        bits = __builtin_bswap64(bits);
    if (symmetry & 4) {
        bits = exchange(bits, 0x00aa00aa00aa00aaU, 7);
        bits = exchange(bits, 0x0000cccc0000ccccU, 14);
        bits = exchange(bits, 0x00000000f0f0f0f0U, 28);
    }
    return bits;
}

int square_transform(int square, int symmetry) {
    square ^= (symmetry & 1 ? 7 : 0) | (symmetry & 2 ? 56 : 0);
    return symmetry & 4 ? (square & 7) << 3 | square >> 3 : square;
}

Board board_transform(Board board, int symmetry) {
    return (Board){bits_transform(board.own, symmetry), bits_transform(board.other, symmetry)};
}

Board board_canonical(Board board) {
    Board least = board;
    for (int symmetry = 1; symmetry < SYMMETRIES; symmetry++) {
        Board turned = board_transform(board, symmetry);
        if (turned.own < least.own || (turned.own == least.own && turned.other < least.other))
            least = turned;
    }
    return least;
}
