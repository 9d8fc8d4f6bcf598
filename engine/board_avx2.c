// Moves and flips for CPUs with AVX2.
#include "engine/board_kernels.h"

uint64_t board_moves_avx2(Board board, int size) {
    return kernel_moves(board, size_area(size));
}

uint64_t board_flips_avx2(Board board, int square) {
    return kernel_flips(board, square);
}

Board board_play_avx2(Board board, int square) {
    return kernel_play(board, square);
}
