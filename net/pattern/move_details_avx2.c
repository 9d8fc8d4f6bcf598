// The moves' rows for CPUs with AVX2.
#include "net/pattern/move_details.h"

int move_details_avx2(const MoveRows *rows, Board board, uint64_t moves, Feature *features) {
    return move_details(rows, board, moves, features);
}
