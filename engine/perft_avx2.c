// perft() for CPUs with AVX2.
#include "engine/perft.h"
#include "engine/perft_count.h"

uint64_t perft_avx2(Board board, int size, int depth, const atomic_bool *stop) {
    return count_leaves(board, size_area(size), depth, stop);
}
