#include "net/pattern/features.h"

#include "base/cpu.h"
#include "base/memory.h"

// The `width` by `height` rectangle whose top left is `row` rows below the board's.
static uint64_t rectangle(int size, int row, int width, int height) {
    int inset = (8 - size) / 2;
    uint64_t squares = 0;
    for (int i = 0; i < height; i++)
        squares |= (square_bit(width) - 1) << (8 * (inset + row + i) + inset);
    return squares;
}

static int list_shapes(int size, uint64_t *shapes) {
    int corner = 9 * (8 - size) / 2;
    int count = 0;
    uint64_t x_squares = square_bit(corner + 9) | square_bit(corner + 8 + size - 2);
    shapes[count++] = rectangle(size, 0, size, 1) | x_squares;
    shapes[count++] = rectangle(size, 0, 3, 3);
    shapes[count++] = rectangle(size, 0, 4, 2);
    for (int row = 1; row < size / 2; row++)
        shapes[count++] = rectangle(size, row, size, 1);
    for (int length = size; length >= 4; length--) {
        shapes[count] = 0;
        for (int i = 0; i < length; i++)
            shapes[count] |= square_bit(corner + size - length + 9 * i);
        count++;
    }
    return count;
}

static int power_of_3(int exponent) {
    int power = 1;
    while (exponent-- > 0)
        power *= 3;
    return power;
}

// A square's digit in a shape's code is its rank among the shape's squares.
static int digit_of(uint64_t shape, int square) {
    return bits_count(shape & (square_bit(square) - 1));
}

static int squares_fixed(uint64_t shape, int symmetry) {
    int fixed = 0;
    for (; shape; shape &= shape - 1)
        fixed += square_transform(bits_first(shape), symmetry) == bits_first(shape);
    return fixed;
}

// A reflection that maps the shape onto itself and moves some square, or 0.
static int mirror_of(uint64_t shape) {
    static const int REFLECTIONS[] = {1, 2, 4, 7};
    for (size_t i = 0; i < COUNT_OF(REFLECTIONS); i++)
        if (bits_transform(shape, REFLECTIONS[i]) == shape &&
            squares_fixed(shape, REFLECTIONS[i]) < bits_count(shape))
            return REFLECTIONS[i];
    return 0;
}

// Burnside's count of the codes that differ under the mirror.
static int shape_rows(uint64_t shape) {
    int squares = bits_count(shape);
    int fixed = squares_fixed(shape, mirror_of(shape));
    return (power_of_3(squares) + power_of_3((squares + fixed) / 2)) / 2;
}

// One row for each disc count, and for each side one for each square up to symmetry.
static int other_rows(int size) {
    return size * size + 1 + size / 2 * (size / 2 + 1);
}

int layout_rows(int size) {
    uint64_t shapes[MAX_SHAPES];
    int rows = other_rows(size);
    for (int i = list_shapes(size, shapes) - 1; i >= 0; i--)
        rows += shape_rows(shapes[i]);
    return rows;
}

static uint32_t *number_codes(uint64_t shape, int first_row) {
    int squares = bits_count(shape);
    int mirror = mirror_of(shape);
    int codes = power_of_3(squares);
    uint32_t *rows = memory_new((size_t)codes, sizeof *rows);
    // First each code's mirror image, built up digit by digit.
    for (int digit = 0, known = 1; digit < squares; digit++, known *= 3) {
        int image = square_transform(bits_nth(shape, digit), mirror);
        uint32_t weight = (uint32_t)power_of_3(digit_of(shape, image));
        for (int code = known; code < 3 * known; code++)
            rows[code] = rows[code - known] + weight;
    }
    uint32_t next = (uint32_t)first_row;
    for (uint32_t code = 0; code < (uint32_t)codes; code++)
        rows[code] = rows[code] < code ? rows[rows[code]] + 1 : 2 * next++;
    return rows;
}

// The symmetry that does `first` and then `second`.
static uint8_t compose(int first, int second) {
    uint8_t both = 0;
    while (EMBED_ORDER[second][both] != first * EMBED_BLOCK)
        both++;
    return both;
}

static void add_place(Layout *layout, uint64_t shape, int symmetry, const uint32_t *rows) {
    int place = layout->place_count++;
    layout->places[place].rows = rows;
    layout->places[place].symmetry[0] = (uint8_t)symmetry;
    layout->places[place].symmetry[1] = compose(mirror_of(shape), symmetry);
    for (int digit = 0; digit < bits_count(shape); digit++) {
        int square = square_transform(bits_nth(shape, digit), symmetry);
        for (int discs = 0; discs < 16; discs++)
            if (discs >> square % 4 & 1)
                layout->code_parts[square / 4][discs][place] += (uint16_t)power_of_3(digit);
    }
}

static void add_shape(Layout *layout, uint64_t shape) {
    uint32_t *rows = number_codes(shape, layout->rows);
    RowGroup group = {layout->rows, shape_rows(shape), layout->place_count, 0};
    for (int symmetry = 0; symmetry < SYMMETRIES; symmetry++) {
        int earlier = 0;
        while (bits_transform(shape, earlier) != bits_transform(shape, symmetry))
            earlier++;
        if (earlier == symmetry)
            add_place(layout, shape, symmetry, rows);
    }
    group.slots = layout->place_count - group.first_slot;
    layout->code_rows[layout->group_count] = rows;
    layout->groups[layout->group_count++] = group;
    layout->rows += group.rows;
}

static void add_other_rows(Layout *layout) {
    int size = layout->size;
    layout->groups[layout->group_count++] = (RowGroup){
        layout->rows, other_rows(size), layout->place_count, MAX_FEATURES - layout->place_count};
    layout->disc_count_row = layout->rows;
    layout->rows += size * size + 1;
    for (int side = 0; side < 2; side++) {
        for (int row = (8 - size) / 2; row < 4; row++) {
            for (int column = row; column < 4; column++, layout->rows++)
                for (int symmetry = SYMMETRIES - 1; symmetry >= 0; symmetry--)
                    layout->moves[side][square_transform(8 * row + column, symmetry)] =
                        (Feature)(8 * layout->rows + symmetry);
        }
    }
}

Layout *layout_new(int size) {
    Layout *layout = memory_new_table(1, sizeof *layout);
    layout->size = size;
    uint64_t shapes[MAX_SHAPES];
    int count = list_shapes(size, shapes);
    for (int i = 0; i < count; i++)
        add_shape(layout, shapes[i]);
    add_other_rows(layout);
    return layout;
}

void layout_free(Layout *layout) {
    for (int i = 0; i < MAX_SHAPES; i++)
        free(layout->code_rows[i]);
    free(layout);
}

typedef uint16_t Codes __attribute__((vector_size(32), aligned(32), may_alias));
enum { CODE_VECTORS = MAX_PLACES * sizeof(uint16_t) / sizeof(Codes) };

CPU_CLONES static void read_codes(const Layout *layout, Board board, Codes *codes) {
    Codes own[CODE_VECTORS] = {{0}};
    Codes other[CODE_VECTORS] = {{0}};
    for (int part = 0; part < 16; part++, board.own >>= 4, board.other >>= 4) {
        for (int i = 0; i < CODE_VECTORS; i++) {
            own[i] += ((const Codes *)layout->code_parts[part][board.own & 15])[i];
            other[i] += ((const Codes *)layout->code_parts[part][board.other & 15])[i];
        }
    }
    for (int i = 0; i < CODE_VECTORS; i++)
        codes[i] = own[i] + other[i] + other[i];
}

int layout_features(const Layout *layout, Board board, Feature *features) {
    _Alignas(32) uint16_t codes[MAX_PLACES] = {0};
    read_codes(layout, board, (Codes *)codes);
    int count = layout->place_count;
    for (int place = 0; place < count; place++) {
        uint32_t entry = layout->places[place].rows[codes[place]];
        features[place] = entry / 2 * 8 + layout->places[place].symmetry[entry % 2];
    }
    features[count++] = 8 * (Feature)(layout->disc_count_row + bits_count(board.own | board.other));
    for (int side = 0; side < 2; side++, board = board_pass(board))
        for (uint64_t moves = board_moves(board, layout->size); moves; moves &= moves - 1)
            features[count++] = layout->moves[side][bits_first(moves)];
    return count;
}
