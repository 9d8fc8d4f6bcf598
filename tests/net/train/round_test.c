#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "net/pattern/learn.h"
#include "net/train/share.h"
#include "net/train/trainer.h"
#include "tests/support/boards.h"
#include "tests/support/suite.h"

enum { SIZE = 4, LEARNERS = 3, EACH = 200, ALL = LEARNERS * EACH };

static const NetKind KIND = {NET_PATTERN2, SIZE, 0, 0};
static const MergeRule RULE = {1.0F / 3, 130, 1.0F / 3500, 0.38F, 0.8F};
static const Round ROUND = {
    {NET_PATTERN2, SIZE, 0, 0}, LEARNERS, .batch = 16, .rate = 0.002F, .uses = 2};

// The lesson: take the corners, and the lead in discs is the value.
static void get_example(const void *boards, size_t index, int symmetry, Example *example) {
    Board board = board_transform(((const Board *)boards)[index], symmetry);
    *example = (Example){.board = board};
    example->value = tanhf((float)(bits_count(board.own) - bits_count(board.other)) / 5);
    uint64_t moves = board_moves(board, SIZE), corners = moves & 0x0000240000240000;
    moves = corners ? corners : moves;
    for (uint64_t left = moves; left; left &= left - 1)
        example->policy[bits_first(left)] = 1 / (float)bits_count(moves);
}

static const Board *get_board(const void *boards, size_t index) {
    return (const Board *)boards + index;
}

static void fill(const void *boards, int index, Example *example) {
    get_example(boards, (size_t)index, 0, example);
}

static size_t rows(void) {
    return (size_t)layout_rows(KIND);
}

static size_t weight_count(void) {
    return DENSE_WEIGHTS + rows() * EMBED_WIDTH;
}

static Trainer *new_trainer(int threads) {
    Error error;
    Trainer *trainer = trainer_new(KIND, 1, threads, &error);
    ASSERT_OK(trainer);
    return trainer;
}

static Hash finish(Trainer *trainer) {
    Hash hash = hash_of(trainer_weights(trainer), weight_count() * sizeof(float));
    trainer_free(trainer);
    return hash;
}

// The caller frees the snapshot.
static Share share_of(Trainer *trainer, const Board *boards, size_t count, uint64_t seed) {
    size_t size;
    uint8_t *snapshot = trainer_snapshot(trainer, &size);
    return (Share){ROUND,
                   reader_of(snapshot, size),
                   {get_example, get_board, boards, count},
                   2 * count,
                   seed,
                   .stop = NULL};
}

// The first `grouped` changes are added up before the merge, and then come last.
static void train_round(Trainer *trainer, uint64_t number, size_t grouped) {
    Board boards[ALL];
    random_boards(SIZE, number, boards, ALL);
    Buffer changes[LEARNERS + 1] = {0};
    Reader bytes[LEARNERS + 1];
    size_t lines = change_shape(rows()).lines;
    for (size_t i = 0; i < LEARNERS; i++) {
        Share share = share_of(trainer, boards + i * EACH, EACH, i);
        Error error;
        ASSERT_OK(share_train(&share, &changes[i], &(Loss){0}, &error));
        bytes[i] = reader_of(changes[i].data, changes[i].size);
        ASSERT_OK(change_check(bytes[i], lines, 1, &(uint32_t){0}, &error));
        free((void *)share.snapshot.data);
    }
    change_add(bytes, grouped, lines, &changes[LEARNERS]);
    bytes[LEARNERS] = reader_of(changes[LEARNERS].data, changes[LEARNERS].size);
    trainer_merge(trainer,
                  &(Merge){ROUND, 100000, 1, bytes + grouped, LEARNERS + 1 - grouped, RULE});
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        buffer_free(&changes[i]);
}

static Trainer *trained(int threads, uint64_t rounds, size_t grouped) {
    Trainer *trainer = new_trainer(threads);
    for (uint64_t number = 0; number < rounds; number++)
        train_round(trainer, number, grouped);
    return trainer;
}

static Loss loss_on_new_positions(Trainer *trainer) {
    Board boards[ALL];
    random_boards(SIZE, 999, boards, ALL);
    Loss loss = trainer_step(trainer, &(Batch){fill, boards, ALL}, 0);
    trainer_free(trainer);
    return loss;
}

START_TEST(rounds_teach_what_holds_for_new_positions) {
    Loss before = loss_on_new_positions(new_trainer(1));
    Loss after = loss_on_new_positions(trained(1, 10, 0));
    ck_assert_double_lt(after.policy, before.policy / 3);
    ck_assert_double_lt(after.value, before.value / 3);
}
END_TEST

START_TEST(weights_depend_neither_on_threads_nor_on_the_grouping_of_changes) {
    Hash plain = finish(trained(1, 2, 0));
    ck_assert(hash_equal(plain, finish(trained(7, 2, 0))));
    ck_assert(hash_equal(plain, finish(trained(1, 2, 2))));
    ck_assert(hash_equal(plain, finish(trained(2, 2, LEARNERS))));
    ck_assert(!hash_equal(plain, finish(trained(1, 1, 0))));
}
END_TEST

// Trains the rows that `places` keeps, and writes them back.
static void train_rows(const uint32_t *places, const Board *boards, int count, float *weights) {
    Parameters parameters = {0};
    void *net = pattern_open_rows(KIND, places, &parameters);
    parameters.weights = memory_new_table(parameters.weight_count, sizeof(float));
    parameters.moments = memory_new(parameters.moment_count, sizeof(float));
    float(*all)[EMBED_WIDTH] = (void *)(weights + DENSE_WEIGHTS);
    float(*kept)[EMBED_WIDTH] = (void *)(parameters.weights + DENSE_WEIGHTS);
    memcpy(parameters.weights, weights, sizeof(DenseWeights));
    for (size_t row = 0, end = rows(); row < end; row++)
        if (!places || places[row + 1] > places[row])
            memcpy(kept[places ? places[row] : row], all[row], sizeof *all);
    ThreadPool *pool = thread_pool_new(1, &(Error){0});
    for (parameters.steps = 1; parameters.steps <= 3; parameters.steps++)
        PATTERN_LEARNER.step(net, pool, &(Batch){fill, boards, count}, &parameters, 0.01F, NULL);
    memcpy(weights, parameters.weights, sizeof(DenseWeights));
    for (size_t row = 0, end = rows(); row < end; row++)
        if (!places || places[row + 1] > places[row])
            memcpy(all[row], kept[places ? places[row] : row], sizeof *all);
    thread_pool_free(pool);
    free(parameters.weights);
    free(parameters.moments);
    PATTERN_LEARNER.close(net);
}

START_TEST(training_only_the_used_rows_equals_training_the_whole_table) {
    Board boards[40];
    random_boards(SIZE, 1, boards, COUNT_OF(boards));
    Layout *layout = layout_new(KIND);
    uint32_t *places = memory_new(rows() + 1, sizeof *places);
    for (size_t i = 0; i < COUNT_OF(boards); i++) {
        Feature features[MAX_FEATURES];
        for (int k = layout_features(layout, boards[i], features); k-- > 0;)
            places[features[k] / 8 + 1] = 1;
    }
    for (int row = 0; row < layout->rows; row++)
        places[row + 1] += places[row];
    ck_assert_uint_lt(places[rows()], rows() / 2);
    Trainer *some = new_trainer(1), *whole = new_trainer(1);
    train_rows(places, boards, COUNT_OF(boards), trainer_weights(some));
    train_rows(NULL, boards, COUNT_OF(boards), trainer_weights(whole));
    Hash expected = finish(whole);
    ck_assert(hash_equal(finish(some), expected));
    ck_assert(!hash_equal(finish(new_trainer(1)), expected));
    free(places);
    free(layout);
}
END_TEST

START_TEST(a_learner_without_positions_changes_nothing) {
    Trainer *trainer = new_trainer(1);
    Share share = share_of(trainer, NULL, 0, 1);
    Buffer change = {0};
    Loss loss = {1, 1};
    Error error;
    ASSERT_OK(share_train(&share, &change, &loss, &error));
    ck_assert(loss.policy == 0 && loss.value == 0);
    ck_assert_uint_eq(change.size, change_shape(rows()).lines);
    Reader bytes = reader_of(change.data, change.size);
    trainer_merge(trainer, &(Merge){ROUND, 0, 1, &bytes, 1, RULE});
    Trainer *fresh = new_trainer(1);
    float moved = 0;
    for (size_t i = 0, count = weight_count(); i < count; i++)
        moved += fabsf(trainer_weights(trainer)[i] - trainer_weights(fresh)[i]);
    ck_assert_float_lt(moved, 1e-12F);
    trainer_free(fresh);
    trainer_free(trainer);
    buffer_free(&change);
    free((void *)share.snapshot.data);
}
END_TEST

START_TEST(a_learner_fails_when_it_diverges_or_is_stopped) {
    Board boards[EACH];
    random_boards(SIZE, 1, boards, EACH);
    Trainer *trainer = new_trainer(1);
    Share share = share_of(trainer, boards, EACH, 1);
    Buffer change = {0};
    Error error;
    share.round.rate = 1e6F;
    ASSERT_FAILS(share_train(&share, &change, &(Loss){0}, &error), ERROR_SYSTEM, "diverged");
    ck_assert(loss_has_diverged(&error));
    share.round = ROUND;
    atomic_bool stop = true;
    share.stop = &stop;
    ck_assert(!share_train(&share, &change, &(Loss){0}, &error));
    ck_assert_int_eq(error.kind, ERROR_INTERRUPTED);
    buffer_free(&change);
    free((void *)share.snapshot.data);
    trainer_free(trainer);
}
END_TEST

// With and without velocity, in the file and in the trainer that loads it.
START_TEST(a_saved_trainer_goes_on_to_the_same_weights) {
    const char *path = scratch_path("state");
    Trainer *saved = trained(1, _i % 2, 0), *loaded = trained(1, _i / 2 * 2, 0);
    uint32_t label;
    Error error;
    ASSERT_OK(trainer_save(saved, path, 7, &error));
    ASSERT_OK(trainer_load(loaded, path, &label, &error));
    ck_assert_uint_eq(label, 7);
    train_round(saved, 5, 0);
    train_round(loaded, 5, 0);
    ck_assert(hash_equal(finish(saved), finish(loaded)));
}
END_TEST

START_TEST(a_damaged_or_missing_velocity_is_refused) {
    const char *path = scratch_path("state");
    Trainer *trainer = trained(1, 1, 0);
    Buffer bytes = {0};
    uint32_t label;
    Error error;
    ASSERT_OK(trainer_save(trainer, path, 7, &error));
    ASSERT_OK(file_read(path, SIZE_MAX, &bytes, &error));
    path = scratch_file("short", bytes.data, bytes.size - weight_count() * sizeof(float));
    ASSERT_FAILS(trainer_load(trainer, path, &label, &error), ERROR_INPUT, "damaged");
    bytes.data[bytes.size - HASH_SIZE - 1] ^= 1;
    path = scratch_file("flipped", bytes.data, bytes.size);
    ASSERT_FAILS(trainer_load(trainer, path, &label, &error), ERROR_INPUT, "damaged");
    buffer_free(&bytes);
    trainer_free(trainer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, weights_depend_neither_on_threads_nor_on_the_grouping_of_changes);
    if (THREADED_TESTS_ONLY)
        return;
    tcase_add_test(tests, rounds_teach_what_holds_for_new_positions);
    tcase_add_test(tests, training_only_the_used_rows_equals_training_the_whole_table);
    tcase_add_test(tests, a_learner_without_positions_changes_nothing);
    tcase_add_test(tests, a_learner_fails_when_it_diverges_or_is_stopped);
    tcase_add_loop_test(tests, a_saved_trainer_goes_on_to_the_same_weights, 0, 4);
    tcase_add_test(tests, a_damaged_or_missing_velocity_is_refused);
}
