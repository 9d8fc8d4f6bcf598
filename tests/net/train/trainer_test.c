#include <math.h>

#include "base/cpu.h"
#include "base/file.h"
#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/pattern/learn.h"
#include "net/pattern/passes.h"
#include "net/resnet/learn.h"
#include "net/train/trainer.h"
#include "tests/support/boards.h"
#include "tests/support/suite.h"

enum { SIZE = 6, EXAMPLES = 300 };

// Loop tests run for each.
static const NetKind KINDS[] = {{NET_PATTERN2, SIZE, 0, 0}, {NET_RESNET, SIZE, 1, 16}};

// The lesson: the lowest square is the move, and the lead in discs the value.
static void fill(const void *boards, int index, Example *example) {
    Board board = ((const Board *)boards)[index];
    *example = (Example){.board = board};
    example->value = tanhf((float)(bits_count(board.own) - bits_count(board.other)) / 10);
    example->policy[bits_first(board_moves(board, SIZE))] = 1;
}

static Trainer *trained(NetKind kind, const Board *boards, int threads, int steps) {
    Error error;
    Trainer *trainer = trainer_new(kind, 1, threads, &error);
    ASSERT_OK(trainer);
    for (int i = 0; i < steps; i++)
        trainer_step(trainer, &(Batch){fill, boards, EXAMPLES}, 0.002F);
    return trainer;
}

static Hash finish(Trainer *trainer) {
    Error error;
    Model *model = trainer_publish(trainer, 0.5F, &error);
    ASSERT_OK(model);
    Hash hash = model_hash(model);
    model_release(model);
    trainer_free(trainer);
    return hash;
}

static double objective(void *net, ThreadPool *pool, const Batch *batch, Parameters *parameters,
                        float *gradient) {
    Loss loss = PATTERN_LEARNER.step(net, pool, batch, parameters, 0, gradient);
    return loss.policy + PATTERN_VALUE_WEIGHT * loss.value;
}

START_TEST(gradients_match_finite_differences) {
    Error error;
    ThreadPool *pool = thread_pool_new(1, &error);
    Parameters parameters = {0};
    void *net = PATTERN_LEARNER.open(KINDS[0], &parameters);
    float *weights = parameters.weights = memory_new_table(parameters.weight_count, sizeof(float));
    float *gradient = memory_new_table(parameters.weight_count, sizeof(float));
    float *ignored = memory_new_table(parameters.weight_count, sizeof(float));
    parameters.moments = memory_new(parameters.moment_count, sizeof(float));
    Random random = random_stream(3, 0, 0);
    for (size_t i = 0; i < parameters.weight_count; i++)
        weights[i] = 0.3F * (random_unit(&random) - 0.5F);
    Board boards[4];
    random_boards(SIZE, 4, boards, 4);
    Batch batch = {fill, boards, 4};
    objective(net, pool, &batch, &parameters, gradient);

    // Each kind of dense weight, and then the rows.
    const size_t ends[] = {0,
                           offsetof(DenseWeights, head) / sizeof(float),
                           offsetof(DenseWeights, hidden_bias) / sizeof(float),
                           offsetof(DenseWeights, head_bias) / sizeof(float),
                           DENSE_WEIGHTS,
                           parameters.weight_count};
    for (size_t kind = 1; kind < COUNT_OF(ends); kind++) {
        for (int checked = 0; checked < 60;) {
            size_t i = ends[kind - 1] + random_below(&random, ends[kind] - ends[kind - 1]);
            if (gradient[i] == 0 && checked >= 10)
                continue;
            const float step = 2e-3F;
            float weight = weights[i];
            double at[3];
            for (int side = 0; side < 3; side++) {
                weights[i] = weight + step * (float)(side - 1);
                at[side] = objective(net, pool, &batch, &parameters, ignored);
            }
            weights[i] = weight;
            // Across the kink of a clipped unit there is no one slope to compare with.
            if (fabs(at[0] + at[2] - 2 * at[1]) > 2e-3 * 2 * step)
                continue;
            ck_assert_double_eq_tol(gradient[i], (at[2] - at[0]) / (2 * step),
                                    2e-3 + 0.01 * fabsf(gradient[i]));
            checked++;
        }
    }
    free(parameters.moments);
    free(ignored);
    free(gradient);
    free(weights);
    PATTERN_LEARNER.close(net);
    thread_pool_free(pool);
}
END_TEST

// The dense gradient of one chunk, and then the rows after a step.
static float *run_passes(const Passes *passes, const Layout *layout, const Board *boards) {
    size_t count = DENSE_WEIGHTS + (size_t)layout->rows * EMBED_WIDTH;
    float *weights = memory_new_table(count, sizeof(float));
    Random random = random_stream(3, 0, 0);
    for (size_t i = 0; i < count; i++)
        weights[i] = 0.3F * (random_unit(&random) - 0.5F);
    Chunk *chunk = memory_new_table(1, sizeof *chunk);
    for (int i = 0; i < 7; i++, chunk->count++) {
        fill(boards, i, &chunk->examples[i]);
        chunk->feature_counts[i] = layout_features(layout, boards[i], chunk->features[i]);
    }
    passes->backprop(chunk, layout, weights);
    memcpy(weights, &chunk->gradient, sizeof chunk->gradient);
    size_t rows = (size_t)layout->groups[0].rows;
    Uses uses = {.last_use = memory_new(rows, 4), .used_rows = memory_new(rows + 1, 4)};
    float *moments = memory_new(rows, sizeof *moments);
    passes->update_rows(
        &(RowUpdate){layout->groups, &chunk, 7, weights + DENSE_WEIGHTS, moments, NULL, 0.1F},
        &uses);
    free(moments);
    free(uses.uses);
    free(uses.last_use);
    free(uses.used_rows);
    free(chunk);
    return weights;
}

START_TEST(every_instruction_set_takes_the_same_step) {
    Board boards[8];
    random_boards(SIZE, 9, boards, 8);
    Layout *layout = layout_new(KINDS[0]);
    const Passes *fast = cpu_has_avx2() ? &PASSES_AVX2 : &PASSES_PORTABLE;
    float *plain = run_passes(&PASSES_PORTABLE, layout, boards);
    float *other = run_passes(_i && cpu_has_avx512() ? &PASSES_AVX512 : fast, layout, boards);
    size_t count = DENSE_WEIGHTS + (size_t)layout->rows * EMBED_WIDTH;
    ck_assert(
        hash_equal(hash_of(plain, count * sizeof(float)), hash_of(other, count * sizeof(float))));
    free(plain);
    free(other);
    free(layout);
}
END_TEST

START_TEST(a_logit_on_an_illegal_square_changes_neither_loss_nor_gradient) {
    uint64_t legal = board_moves(board_start(), 8);
    float target[SQUARES] = {0};
    target[bits_first(legal)] = 1;
    float plain[SQUARES] = {0};
    float changed[SQUARES] = {[0] = 1000, [63] = -1000};
    float loss = policy_loss(plain, target, legal);
    ck_assert_float_eq_tol(loss, logf(4), 1e-5F);
    ck_assert_float_eq(policy_loss(changed, target, legal), loss);
    ck_assert_mem_eq(plain, changed, sizeof plain);
    ck_assert_float_eq(changed[0], 0);
}
END_TEST

START_TEST(weights_do_not_depend_on_the_number_of_threads) {
    Board boards[EXAMPLES];
    random_boards(SIZE, 5, boards, EXAMPLES);
    Hash one = finish(trained(KINDS[_i], boards, 1, 5));
    ck_assert(hash_equal(one, finish(trained(KINDS[_i], boards, 2, 5))));
    ck_assert(hash_equal(one, finish(trained(KINDS[_i], boards, 7, 5))));
    ck_assert(!hash_equal(one, finish(trained(KINDS[_i], boards, 1, 4))));
}
END_TEST

START_TEST(the_quantised_net_has_learned_what_the_float_one_has) {
    Board boards[EXAMPLES];
    random_boards(SIZE, 6, boards, EXAMPLES);
    Trainer *trainer = trained(KINDS[_i], boards, 2, kind_is_resnet(KINDS[_i]) ? 200 : 60);
    Error error;
    Model *model = trainer_publish(trainer, 1, &error);
    ASSERT_OK(model);
    Loss floats = trainer_step(trainer, &(Batch){fill, boards, EXAMPLES}, 0);
    Loss whole = {0};
    for (int i = 0; i < EXAMPLES; i++) {
        Example example;
        Prediction prediction;
        fill(boards, i, &example);
        model_evaluate(model, kernels_builtin(), &boards[i], 1, &prediction);
        whole.policy +=
            policy_loss(prediction.logits, example.policy, board_moves(boards[i], SIZE));
        whole.value += value_loss(&(float){atanhf(prediction.value)}, example.value);
    }
    ck_assert_double_lt(floats.policy / EXAMPLES, 0.1);
    ck_assert_double_lt(floats.value / EXAMPLES, 0.01);
    ck_assert_double_eq_tol(whole.policy / EXAMPLES, floats.policy / EXAMPLES, 0.005);
    ck_assert_double_eq_tol(whole.value / EXAMPLES, floats.value / EXAMPLES, 0.001);

    // Starting from a model and publishing at once gives the same moves and values again.
    ASSERT_OK(trainer_start_from(trainer, model, &error));
    Model *again = trainer_publish(trainer, 1, &error);
    Prediction before, after;
    model_evaluate(model, kernels_builtin(), boards, 1, &before);
    model_evaluate(again, kernels_builtin(), boards, 1, &after);
    // A resnet is calibrated anew, and so rounds differently.
    ck_assert_float_eq_tol(before.value, after.value, kind_is_resnet(KINDS[_i]) ? 0.01F : 1e-4F);
    model_release(again);
    model_release(model);
    trainer_free(trainer);
}
END_TEST

START_TEST(a_saved_trainer_goes_on_exactly_and_a_damaged_one_is_refused) {
    Board boards[EXAMPLES];
    random_boards(SIZE, 7, boards, EXAMPLES);
    Error error;
    const char *path = scratch_path("state");
    Trainer *trainer = trained(KINDS[_i], boards, 1, 2);
    ASSERT_OK(trainer_save(trainer, path, 42, &error));
    trainer_free(trainer);

    uint32_t label;
    trainer = trained(KINDS[_i], boards, 1, 0);
    ASSERT_OK(trainer_load(trainer, path, &label, &error));
    ck_assert_int_eq(label, 42);
    trainer_step(trainer, &(Batch){fill, boards, EXAMPLES}, 0.002F);
    ck_assert(hash_equal(finish(trainer), finish(trained(KINDS[_i], boards, 1, 3))));

    Buffer bytes = {0};
    ASSERT_OK(file_read(path, SIZE_MAX, &bytes, &error));
    bytes.data[bytes.size / 2] ^= 1;
    trainer = trained(KINDS[_i], boards, 1, 0);
    ASSERT_FAILS(trainer_load(trainer, scratch_file("bad", bytes.data, bytes.size), &label, &error),
                 ERROR_INPUT, "damaged");
    buffer_free(&bytes);
    trainer_free(trainer);
}
END_TEST

START_TEST(weights_that_are_not_numbers_are_never_published) {
    Board boards[EXAMPLES];
    random_boards(SIZE, 8, boards, EXAMPLES);
    Trainer *trainer = trained(KINDS[_i], boards, 1, 0);
    trainer_step(trainer, &(Batch){fill, boards, EXAMPLES}, NAN);
    Error error;
    ASSERT_FAILS(trainer_publish(trainer, 1, &error), ERROR_SYSTEM, "diverged");
    trainer_free(trainer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, weights_do_not_depend_on_the_number_of_threads, 0, 2);
    if (THREADED_TESTS_ONLY)
        return;
    tcase_add_test(tests, gradients_match_finite_differences);
    tcase_add_loop_test(tests, every_instruction_set_takes_the_same_step, 0, 2);
    tcase_add_test(tests, a_logit_on_an_illegal_square_changes_neither_loss_nor_gradient);
    tcase_add_loop_test(tests, the_quantised_net_has_learned_what_the_float_one_has, 0, 2);
    tcase_add_loop_test(tests, a_saved_trainer_goes_on_exactly_and_a_damaged_one_is_refused, 0, 2);
    tcase_add_loop_test(tests, weights_that_are_not_numbers_are_never_published, 0, 2);
}
