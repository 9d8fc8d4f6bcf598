#include "net/pattern/move_rows.h"

#include "base/memory.h"
#include "tests/support/naive.h"
#include "tests/support/suite.h"

static uint64_t naive_neighbours(int square) {
    uint64_t found = 0;
    for (int other = 0; other < SQUARES; other++)
        if (other != square && abs(other % 8 - square % 8) <= 1 && abs(other / 8 - square / 8) <= 1)
            found |= square_bit(other);
    return found;
}

static int naive_exposed(Board board, int size, int square) {
    uint64_t empty = size_area(size) & ~(board.own | board.other | square_bit(square));
    int exposed = 0;
    for (uint64_t flips = naive_flips(board, size, square); flips; flips &= flips - 1)
        exposed += (naive_neighbours(bits_first(flips)) & empty) != 0;
    return MIN(exposed, 3);
}

// What a spot stands for: its square and its empty neighbours, before its symmetry.
static Board spot_picture(Board board, int size, int square, int symmetry) {
    uint64_t centre = board_start().own | board_start().other;
    uint64_t empty = size_area(size) & ~(board.own | board.other | centre);
    Board seen = {square_bit(square),
                  square_bit(square) & centre ? 0 : naive_neighbours(square) & empty};
    return board_transform(seen, EMBED_ORDER[symmetry][0] / EMBED_BLOCK);
}

START_TEST(a_moves_row_tells_its_owner_its_exposed_discs_and_its_surroundings) {
    int size = 4 + 2 * _i;
    MoveRows *rows = memory_new(1, sizeof *rows);
    move_rows_init(rows, (NetKind){NET_PATTERN2, size, 0, 0}, 0);
    Board *pictures = memory_new((size_t)rows->spots, sizeof *pictures);
    Random random = {1};
    for (int i = 0; i < 300; i++) {
        int empties = 1 + i % (size * size - 4);
        Board board = i % 2 ? scattered_board(size, empties, &random)
                            : random_game(size, empties, &random).now.board;
        uint64_t sides[2] = {naive_moves(board, size), naive_moves(board_pass(board), size)};
        Feature features[2 * MAX_MOVES], *next = features;
        int count = move_rows_find(rows, board, sides[0], features);
        ck_assert_int_eq(count, bits_count(sides[0]) + bits_count(sides[1]));
        for (int side = 0; side < 2; side++, board = board_pass(board)) {
            for (uint64_t left = sides[side]; left; left &= left - 1, next++) {
                int square = bits_first(left), row = (int)(*next / 8);
                int owner = side ? 2 : (int)(sides[1] >> square & 1);
                ck_assert(row / rows->spots == 4 * owner + naive_exposed(board, size, square));
                Board picture = spot_picture(board, size, square, *next % 8);
                Board *known = &pictures[row % rows->spots];
                ck_assert(!known->own || board_equal(*known, picture));
                *known = picture;
            }
        }
    }
    free(pictures);
    free(rows);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_moves_row_tells_its_owner_its_exposed_discs_and_its_surroundings,
                        0, 3);
}
