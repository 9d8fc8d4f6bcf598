#include "net/pattern/move_rows.h"

#include <string.h>

#include "base/cpu.h"
#include "net/pattern/move_details.h"

static const uint64_t AROUND_B2 = 0x070507;

// As name_spots() finds them.
static int spot_count(NetKind kind) {
    if (kind.family == NET_PATTERN)
        return kind.size / 2 * (kind.size / 2 + 1) / 2;
    return kind.size == 8 ? 895 : kind.size == 6 ? 207 : 12;
}

int move_rows_count(NetKind kind) {
    return spot_count(kind) * (kind.family == NET_PATTERN ? 2 : OWNERS * EXPOSED_COUNTS);
}

// turned[s] is the surroundings s under the symmetry.
static void turn_surroundings(int symmetry, uint8_t *turned) {
    turned[0] = 0;
    for (int i = 0; i < 8; i++) {
        uint64_t image = square_bit(square_transform(bits_nth(AROUND_B2, i), symmetry));
        int bit = surroundings_of(image, square_transform(B2, symmetry));
        for (int lower = 0; lower < 1 << i; lower++)
            turned[1 << i | lower] = (uint8_t)(turned[lower] | bit);
    }
}

// A spot that is not named yet gets the next number, and so do its images. Where several symmetries
// give one image, the lowest counts.
static void name_spots(MoveRows *rows) {
    uint8_t turned[SYMMETRIES][SURROUNDINGS];
    for (int symmetry = 0; symmetry < SYMMETRIES; symmetry++)
        turn_surroundings(symmetry, turned[symmetry]);
    memset(rows->spot_features, UINT8_MAX, sizeof rows->spot_features);
    for (uint64_t left = size_area(rows->size); left; left &= left - 1) {
        int square = bits_first(left);
        int all = surroundings_of(rows->watched[square], square);
        for (int empty = 0; empty <= all; empty++) {
            if ((empty & ~all) || rows->spot_features[square][empty] != UINT16_MAX)
                continue;
            for (int symmetry = SYMMETRIES - 1; symmetry >= 0; symmetry--)
                rows->spot_features[square_transform(square, symmetry)][turned[symmetry][empty]] =
                    (uint16_t)(8 * rows->spots + symmetry);
            rows->spots++;
        }
    }
}

void move_rows_init(MoveRows *rows, NetKind kind, int first_row) {
    rows->size = kind.size;
    rows->is_detailed = kind.family != NET_PATTERN;
    rows->first_row = first_row;
    rows->spots = 0;
    uint64_t centre = board_start().own | board_start().other; // never empty in a real game
    for (int square = 0; square < SQUARES; square++) {
        uint64_t bit = square_bit(square);
        rows->neighbours[square] = around(bit) & ~bit & size_area(kind.size);
        rows->watched[square] =
            rows->is_detailed && !(bit & centre) ? rows->neighbours[square] & ~centre : 0;
    }
    name_spots(rows);
}

int move_rows_find(const MoveRows *rows, Board board, uint64_t moves, Feature *features) {
    if (rows->is_detailed)
        return cpu_has_avx2() ? move_details_avx2(rows, board, moves, features)
                              : move_details(rows, board, moves, features);
    uint64_t sides[2] = {moves, board_moves(board_pass(board), rows->size)};
    int count = 0;
    for (int side = 0; side < 2; side++)
        for (uint64_t left = sides[side]; left; left &= left - 1)
            features[count++] = 8 * (Feature)(rows->first_row + side * rows->spots) +
                                rows->spot_features[bits_first(left)][0];
    return count;
}
