#include "net/pattern/features.h"

#include "base/cpu.h"
#include "base/memory.h"

// The `width` by `height` rectangle whose top left is `row` rows below the board's.
static uint64_t rectangle(int size, int row, int width, int height) {
    int inset = size_border(size);
    uint64_t squares = 0;
    for (int i = 0; i < height; i++)
        squares |= (square_bit(width) - 1) << (8 * (inset + row + i) + inset);
    return squares;
}

static int list_shapes(int size, uint64_t *shapes) {
    int corner = 9 * size_border(size);
    int count = 0;
    uint64_t x_squares = square_bit(corner + 9) | square_bit(corner + 8 + size - 2);
    shapes[count++] = rectangle(size, 0, size, 1) | x_squares;
    shapes[count++] = rectangle(size, 0, 3, 3);
    shapes[count++] = rectangle(size, 0, size / 2 + 1, 2);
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

// The fillings of one half of a shape: of the squares that its mirror moves, half.
static int half_fillings(uint64_t shape) {
    return power_of_3((bits_count(shape) - squares_fixed(shape, mirror_of(shape))) / 2);
}

static int pair_count(int fillings) {
    return fillings * (fillings + 1) / 2;
}

static int shape_rows(uint64_t shape) {
    return power_of_3(squares_fixed(shape, mirror_of(shape))) * pair_count(half_fillings(shape));
}

// One row for each disc count, and the moves'.
static int other_rows(NetKind kind) {
    return kind.size * kind.size + 1 + move_rows_count(kind);
}

int layout_rows(NetKind kind) {
    uint64_t shapes[MAX_SHAPES];
    int rows = other_rows(kind);
    for (int i = list_shapes(kind.size, shapes) - 1; i >= 0; i--)
        rows += shape_rows(shapes[i]);
    return rows;
}

// The symmetry that does `first` and then `second`.
static uint8_t compose(int first, int second) {
    uint8_t both = 0;
    while (EMBED_ORDER[second][both] != first * EMBED_BLOCK)
        both++;
    return both;
}

static void add_digit(Layout *layout, int place, int square, int weight) {
    for (int discs = 0; discs < 16; discs++)
        if (discs >> square % 4 & 1)
            layout->code_parts[square / 4][discs][place] += (uint16_t)weight;
}

static void add_place(Layout *layout, uint64_t shape, int symmetry) {
    int place = layout->place_count++;
    int mirror = mirror_of(shape);
    int bits = 0;
    while (1 << bits < half_fillings(shape))
        bits++;
    Places *places = &layout->places;
    places->half_bits[place] = (uint32_t)bits;
    places->pairs[place] = (uint32_t)pair_count(half_fillings(shape));
    places->plain[place] = (Feature)(8 * layout->rows + symmetry);
    places->mirrored[place] = (Feature)(8 * layout->rows + compose(mirror, symmetry));
    int half_weight = 1;
    int axis_weight = 1;
    for (uint64_t squares = shape; squares; squares &= squares - 1) {
        int square = bits_first(squares);
        int image = square_transform(square, mirror);
        if (square == image) {
            add_digit(layout, place, square_transform(square, symmetry), axis_weight << 2 * bits);
            axis_weight *= 3;
        } else if (square < image) {
            add_digit(layout, place, square_transform(square, symmetry), half_weight);
            add_digit(layout, place, square_transform(image, symmetry), half_weight << bits);
            half_weight *= 3;
        }
    }
}

static void add_shape(Layout *layout, uint64_t shape) {
    RowGroup group = {layout->rows, shape_rows(shape), layout->place_count, 0};
    for (int symmetry = 0; symmetry < SYMMETRIES; symmetry++) {
        int earlier = 0;
        while (bits_transform(shape, earlier) != bits_transform(shape, symmetry))
            earlier++;
        if (earlier == symmetry)
            add_place(layout, shape, symmetry);
    }
    group.slots = layout->place_count - group.first_slot;
    layout->groups[layout->group_count++] = group;
    layout->rows += group.rows;
}

static void add_other_rows(Layout *layout, NetKind kind) {
    layout->groups[layout->group_count++] = (RowGroup){
        layout->rows, other_rows(kind), layout->place_count, MAX_FEATURES - layout->place_count};
    layout->disc_count_row = layout->rows;
    layout->rows += other_rows(kind);
    move_rows_init(&layout->moves, kind, layout->rows - move_rows_count(kind));
}

Layout *layout_new(NetKind kind) {
    Layout *layout = memory_new_table(1, sizeof *layout);
    layout->size = kind.size;
    uint64_t shapes[MAX_SHAPES];
    int count = list_shapes(kind.size, shapes);
    for (int i = 0; i < count; i++)
        add_shape(layout, shapes[i]);
    add_other_rows(layout, kind);
    return layout;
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

// Rows are numbered by the axis, then by the larger half, then by the smaller.
CPU_CLONES static void name_rows(const Places *restrict places, const uint16_t *restrict codes,
                                 Feature *restrict features) {
    for (int i = 0; i < MAX_PLACES; i++) {
        uint32_t bits = places->half_bits[i];
        uint32_t rest = (uint32_t)codes[i] >> bits;
        uint32_t axis = rest >> bits;
        uint32_t first = codes[i] - (rest << bits);
        uint32_t second = rest - (axis << bits);
        uint32_t larger = MAX(first, second);
        uint32_t row = axis * places->pairs[i] + larger * (larger + 1) / 2 + MIN(first, second);
        Feature plain = places->plain[i];
        Feature mirrored = places->mirrored[i];
        features[i] = 8 * row + (first < second ? mirrored : plain);
    }
}

void layout_patterns(const Layout *layout, Board board, Feature *features) {
    _Alignas(32) uint16_t codes[MAX_PLACES];
    read_codes(layout, board, (Codes *)codes);
    name_rows(&layout->places, codes, features);
}

int layout_add_others(const Layout *layout, Board board, uint64_t moves, Feature *features) {
    int count = layout->place_count;
    features[count++] = 8 * (Feature)(layout->disc_count_row + bits_count(board.own | board.other));
    return count + move_rows_find(&layout->moves, board, moves, features + count);
}

int layout_features(const Layout *layout, Board board, Feature *features) {
    layout_patterns(layout, board, features);
    return layout_add_others(layout, board, board_moves(board, layout->size), features);
}
