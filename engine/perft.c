#include "engine/perft.h"

#include "base/cpu.h"
#include "engine/perft_count.h"

uint64_t perft_portable(Board board, int size, int depth, const atomic_bool *stop) {
    return count_leaves(board, size_area(size), depth, stop);
}

uint64_t perft(Board board, int size, int depth, const atomic_bool *stop) {
    return (cpu_has_avx2() ? perft_avx2 : perft_portable)(board, size, depth, stop);
}
