#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/portable_math.h"
#include "net/model.h"
#include "net/pattern/features.h"
#include "tests/support/boards.h"
#include "tests/support/suite.h"

// Loop tests run for OpenBLAS, the best that this CPU has, and the lesser sets that it also has.
static const Kernels *fast_kernels(int which) {
#ifdef __x86_64__
    if (which == 2 && cpu_has_avx2())
        return &KERNELS_AVX2;
    if (which == 3 && cpu_has_avx512())
        return &KERNELS_AVX512;
#endif
    Error error;
    const Kernels *kernels = kernels_choose(which ? KERNELS_AUTO : KERNELS_BLAS, &error);
    ASSERT_OK(kernels);
    return kernels;
}

START_TEST(predictions_have_the_same_bits_with_any_kernels_and_batch) {
    enum { BOARDS = 9 * MODEL_BATCH };
    for (int kind = 0; kind < 6; kind++) {
        int size = 4 + kind / 2 * 2;
        NetKind resnet = {NET_RESNET, size, size == 4 ? 2 : 1, size == 4 ? 48 : 16};
        NetKind pattern = {size == 6 ? NET_PATTERN : NET_PATTERN2, size, 0, 0};
        Model *model = model_synthetic_of(kind % 2 ? resnet : pattern, 7);
        Board boards[BOARDS];
        random_boards(size, 1, boards, BOARDS);
        for (int first = 0, count = 1; first + count <= BOARDS;
             first += count, count = count % MODEL_BATCH + 1) {
            Prediction together[MODEL_BATCH];
            model_evaluate(model, fast_kernels(_i), boards + first, count, together);
            for (int i = 0; i < count; i++) {
                Prediction alone;
                model_evaluate(model, &KERNELS_PLAIN, &boards[first + i], 1, &alone);
                ck_assert_mem_eq(&alone, &together[i], sizeof alone);
            }
        }
        model_release(model);
    }
}
END_TEST

START_TEST(alpha_beta_gets_the_same_predictions) {
    Model *model = model_synthetic(8, 7);
    Evaluator evaluator = model_evaluator(model, fast_kernels(_i));
    Board boards[40];
    random_boards(8, 2, boards, COUNT_OF(boards));
    for (const Board *board = boards; board < boards + COUNT_OF(boards); board++) {
        Prediction known;
        model_evaluate(model, &KERNELS_PLAIN, board, 1, &known);
        uint64_t moves = board_moves(*board, 8);
        float logits[MAX_MOVES];
        float value = evaluator.evaluate(&evaluator, *board, moves, logits);
        ck_assert_float_eq(portable_tanh(value), known.value);
        for (int i = 0; i < bits_count(moves); i++)
            ck_assert_float_eq(logits[i], known.logits[bits_nth(moves, i)]);
    }
    model_release(model);
}
END_TEST

START_TEST(the_largest_sums_are_exact) {
    enum { INPUTS = MAX_DENSE_INPUTS, OUTPUTS = 112 };
    int8_t *weights = memory_new((size_t)INPUTS * OUTPUTS, 1);
    int32_t biases[OUTPUTS];
    for (int out = 0; out < OUTPUTS; out++) {
        memset(weights + out * INPUTS, out % 2 ? MAX_WEIGHT : -MAX_WEIGHT, INPUTS);
        biases[out] = out % 2 ? MAX_BIAS - 1 : 1 - MAX_BIAS;
    }
    uint8_t inputs[INPUTS];
    memset(inputs, MAX_ACTIVATION, sizeof inputs);
    Dense layer = dense_new(INPUTS, OUTPUTS, weights, biases);
    int32_t sums[OUTPUTS];
    fast_kernels(_i)->dense(&layer, inputs, INPUTS, 1, sums);
    for (int out = 0; out < OUTPUTS; out++)
        ck_assert_int_eq(sums[out], (out % 2 ? 1 : -1) * (INPUTS * 127 * 127 + MAX_BIAS - 1));
    dense_free(&layer);
    free(weights);

    int8_t row[EMBED_WIDTH];
    for (int i = 0; i < EMBED_WIDTH; i++)
        row[i] = i % 2 ? MAX_WEIGHT : -MAX_WEIGHT;
    Feature features[MAX_FEATURES] = {0};
    uint8_t units[EMBED_WIDTH];
    fast_kernels(_i)->embed(row, features, MAX_FEATURES, units);
    for (int i = 0; i < EMBED_WIDTH; i++)
        ck_assert_int_eq(units[i], i % 2 ? MAX_ACTIVATION : 0);
}
END_TEST

// Outputs have all weights at one limit or the other, or a mixture; boards have every input at one
// limit or the other, or the chequers that the spreading of a tile makes largest.
START_TEST(the_largest_convolutions_are_exact) {
    enum { WIDTH = MAX_CHANNELS, SIDE = 4, BOARDS = 3, COUNT = BOARDS * SIDE * SIDE * WIDTH };
    int8_t *weights = memory_new((size_t)TAPS * WIDTH * WIDTH, 1);
    for (int i = 0; i < TAPS * WIDTH * WIDTH; i++) {
        int out = i % WIDTH, tap = i / WIDTH / WIDTH;
        weights[i] = (out * 2 + out % 2) >> tap & 1 || out == WIDTH - 1 ? MAX_WEIGHT : -MAX_WEIGHT;
    }
    int16_t levels[COUNT];
    for (int i = 0; i < COUNT; i++) {
        int board = i / WIDTH / SIDE / SIDE, row = i / WIDTH / SIDE % SIDE,
            column = i / WIDTH % SIDE;
        levels[i] = board == 0 || (board == 1 && row / 2 == column / 2) ? MAX_LEVEL : 0;
    }
    Convolution layer = convolution_new(SIDE, WIDTH, weights);
    int32_t known[COUNT], sums[COUNT];
    convolve_plain(&layer, levels, BOARDS, known);
    fast_kernels(_i)->convolve(&layer, levels, BOARDS, sums);
    const int32_t *inner = known + (SIDE + 1) * WIDTH;
    ck_assert_int_eq(inner[0], -TAPS * WIDTH * MAX_WEIGHT * MAX_LEVEL);
    ck_assert_int_eq(inner[WIDTH - 1], TAPS * WIDTH * MAX_WEIGHT * MAX_LEVEL);
    ck_assert_int_eq(memcmp(known, sums, sizeof sums), 0);
    convolution_free(&layer);
    free(weights);
}
END_TEST

static void convolve_wrongly(const Convolution *layer, const int16_t *levels, int count,
                             int32_t *sums) {
    convolve_plain(layer, levels, count, sums);
    sums[5] += count == CONVOLUTION_BOARDS;
}

START_TEST(only_kernels_that_give_the_known_answers_are_chosen) {
    Kernels wrong = KERNELS_PLAIN;
    wrong.convolve = convolve_wrongly;
    ck_assert(!kernels_are_right(&wrong));
    const char *best = cpu_has_avx512() ? "avx512" : cpu_has_avx2() ? "avx2" : NULL;
    best = cpu_has_vnni() ? "avx512-vnni" : best;
    ck_assert(!best || strcmp(kernels_name(kernels_builtin()), best) == 0);
    ck_assert(kernels_are_right(fast_kernels(_i)));
}
END_TEST

START_TEST(block_orders_undo_the_symmetries_of_the_board) {
    for (int symmetry = 0; symmetry < SYMMETRIES; symmetry++)
        for (int block = 0; block < EMBED_BLOCKS; block++)
            ck_assert_int_eq(
                square_transform(square_transform(1, EMBED_ORDER[symmetry][block] / EMBED_BLOCK),
                                 symmetry),
                square_transform(1, block));
}
END_TEST

static void count_rows(const Layout *layout, Board board, int *uses, int change) {
    Feature features[MAX_FEATURES];
    int count = layout_features(layout, board, features);
    for (const RowGroup *group = layout->groups; group < layout->groups + layout->group_count;
         group++) {
        for (int slot = group->first_slot; slot < MIN(count, group->first_slot + group->slots);
             slot++) {
            int row = (int)(features[slot] / 8);
            ck_assert(row >= group->first_row && row < group->first_row + group->rows);
            uses[row] += change;
        }
    }
}

START_TEST(symmetric_boards_use_the_same_rows) {
    int size = 4 + _i / 2 * 2;
    NetKind kind = {_i % 2 ? NET_PATTERN2 : NET_PATTERN, size, 0, 0};
    Layout *layout = layout_new(kind);
    ck_assert_int_eq(layout->rows, layout_rows(kind));
    ck_assert_int_eq(move_rows_count(kind), layout->moves.spots * (_i % 2 ? 12 : 2));
    int *uses = memory_new((size_t)layout->rows, sizeof *uses);
    int *none = memory_new((size_t)layout->rows, sizeof *none);
    Board boards[64];
    random_boards(size, 2, boards, 64);
    for (int i = 0; i < 64; i++) {
        count_rows(layout, boards[i], uses, 1);
        count_rows(layout, board_transform(boards[i], i % SYMMETRIES), uses, -1);
        ck_assert_int_eq(memcmp(uses, none, (size_t)layout->rows * sizeof *uses), 0);
    }
    free(none);
    free(uses);
    free(layout);
}
END_TEST

START_TEST(the_fillings_of_a_shape_use_each_of_its_rows_and_only_mirror_images_share_one) {
    enum { FILLINGS = 729 }; // of the 4x4 board's edge with its X squares
    static const int EDGE[] = {18, 19, 20, 21, 27, 28};
    Layout *layout = layout_new((NetKind){NET_PATTERN2, 4, 0, 0});
    Board owners[FILLINGS] = {{0}};
    int used = 0;
    for (int code = 1; code < FILLINGS; code++) {
        Board board = {0};
        for (int i = 0, rest = code; i < 6; i++, rest /= 3) {
            board.own |= (uint64_t)(rest % 3 == 1) << EDGE[i];
            board.other |= (uint64_t)(rest % 3 == 2) << EDGE[i];
        }
        Feature features[MAX_FEATURES];
        layout_features(layout, board, features);
        ck_assert_int_lt(features[0] / 8, layout->groups[0].rows);
        Board *owner = &owners[features[0] / 8];
        if (owner->own | owner->other)
            ck_assert(board_equal(board_transform(*owner, 1), board));
        else
            *owner = board, used++;
    }
    ck_assert_int_eq(used + 1, layout->groups[0].rows);
    free(layout);
}
END_TEST

START_TEST(the_8x8_net_is_under_16_megabytes) {
    Model *model = model_synthetic_of((NetKind){NET_PATTERN2, 8, 0, 0}, 1);
    size_t size;
    model_packed(model, &size);
    ck_assert_uint_lt(size, 16000000);
    model_release(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, predictions_have_the_same_bits_with_any_kernels_and_batch, 0, 4);
    tcase_add_loop_test(tests, the_largest_sums_are_exact, 0, 4);
    tcase_add_loop_test(tests, alpha_beta_gets_the_same_predictions, 0, 4);
    tcase_add_loop_test(tests, the_largest_convolutions_are_exact, 0, 4);
    tcase_add_loop_test(tests, only_kernels_that_give_the_known_answers_are_chosen, 0, 4);
    tcase_add_test(tests, block_orders_undo_the_symmetries_of_the_board);
    tcase_add_loop_test(tests, symmetric_boards_use_the_same_rows, 0, 6);
    tcase_add_test(tests,
                   the_fillings_of_a_shape_use_each_of_its_rows_and_only_mirror_images_share_one);
    tcase_add_test(tests, the_8x8_net_is_under_16_megabytes);
}
