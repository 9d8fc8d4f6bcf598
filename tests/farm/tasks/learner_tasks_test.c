#include <math.h>

#include "base/memory.h"
#include "farm/tasks/learner_tasks.h"
#include "tests/support/suite.h"

#define PATTERN(size)                                                                              \
    { NET_PATTERN2, size, 0, 0 }

enum { INDEX = 3, GAMES = 10 };

static bool decode(uint32_t index, uint32_t positions, float policy, float value, size_t size,
                   Error *error) {
    Buffer bytes = {0};
    buffer_put_u32(&bytes, 77);
    buffer_put_u32(&bytes, index);
    buffer_put_u32(&bytes, positions);
    buffer_put_f32(&bytes, policy);
    buffer_put_f32(&bytes, value);
    buffer_put(&bytes, (uint8_t[HASH_SIZE + 1]){0}, HASH_SIZE + 1);
    Receipt receipt;
    bool ok = receipt_decode(reader_of(bytes.data, size), INDEX, GAMES, &receipt, error);
    ck_assert(!ok || (receipt.fingerprint == 77 && receipt.positions == positions &&
                      receipt.loss.policy == policy && receipt.loss.value == value));
    buffer_free(&bytes);
    return ok;
}

START_TEST(a_receipt_must_fit_its_task) {
    Error error;
    ASSERT_OK(decode(INDEX, GAMES * SQUARES, 1.5F, -1e-6F, RECEIPT_BYTES, &error));
    ASSERT_FAILS(decode(INDEX, GAMES * SQUARES + 1, 1, 1, RECEIPT_BYTES, &error), ERROR_SYSTEM,
                 "learner 4 is malformed");
    ASSERT_FAILS(decode(INDEX + 1, 9, 1, 1, RECEIPT_BYTES, &error), ERROR_SYSTEM, "malformed");
    for (size_t size = 0; size <= RECEIPT_BYTES + 1; size++)
        ck_assert(decode(INDEX, 9, 1, 1, size, &error) == (size == RECEIPT_BYTES));
}
END_TEST

START_TEST(a_loss_that_training_cannot_give_is_refused) {
    static const float LOSSES[] = {NAN, INFINITY, -INFINITY, 1e30F, 25, -2};
    Error error;
    for (size_t i = 0; i < COUNT_OF(LOSSES); i++) {
        const float pairs[][2] = {{LOSSES[i], 0}, {0, LOSSES[i]}, {LOSSES[i], -LOSSES[i]}};
        for (size_t k = 0; k < COUNT_OF(pairs); k++)
            ASSERT_FAILS(decode(INDEX, 9, pairs[k][0], pairs[k][1], RECEIPT_BYTES, &error),
                         ERROR_SYSTEM, "learner 4 has an impossible loss");
    }
}
END_TEST

static const LearnerJob JOB = {1, {PATTERN(4), 2, 32, 0.01F, 1.5F}, 1, GAMES, 1000, 0.5F, {3, 2}};

static bool admit(const LearnerJob *job, Error *error) {
    Buffer spec = {0};
    learner_job_encode(job, &spec);
    bool ok = LEARNER_TASKS.admit(reader_of(spec.data, spec.size), NULL, error);
    buffer_free(&spec);
    return ok;
}

static void assert_refused(Round round, float sharpness, uint32_t window) {
    Error error;
    ASSERT_FAILS(admit(&(LearnerJob){1, round, sharpness, GAMES, window, 0, {0, 0}}, &error),
                 ERROR_SYSTEM, "out of range");
}

START_TEST(a_job_with_a_value_out_of_range_is_refused) {
    static const Round ROUNDS[] = {{{NET_RESNET, 4, 0, 0}, 2, 32, 0.01F, 1},
                                   {PATTERN(5), 2, 32, 0.01F, 1},
                                   {PATTERN(4), 0, 32, 0.01F, 1},
                                   {PATTERN(4), MAX_LEARNERS + 1, 32, 0.01F, 1},
                                   {PATTERN(4), 2, 0, 0.01F, 1},
                                   {PATTERN(4), 2, MAX_BATCH + 1, 0.01F, 1},
                                   {PATTERN(4), 2, 32, 0, 1},
                                   {PATTERN(4), 2, 32, INFINITY, 1},
                                   {PATTERN(4), 2, 32, 0.01F, NAN},
                                   {PATTERN(4), 2, 32, 0.01F, MAX_USES + 1}};
    Error error;
    ASSERT_OK(admit(&JOB, &error));
    for (size_t i = 0; i < COUNT_OF(ROUNDS); i++)
        assert_refused(ROUNDS[i], JOB.sharpness, JOB.window);
    assert_refused(JOB.round, NAN, JOB.window);
    assert_refused(JOB.round, JOB.sharpness, 0);
}
END_TEST

START_TEST(a_state_of_another_size_is_refused) {
    LearnerOutput output;
    Reader none = reader_of("", 0);
    Error error;
    ASSERT_FAILS(learner_run(&JOB, none, 0, none, NULL, &output, &error), ERROR_SYSTEM,
                 "state has the wrong size");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_receipt_must_fit_its_task);
    tcase_add_test(tests, a_loss_that_training_cannot_give_is_refused);
    tcase_add_test(tests, a_job_with_a_value_out_of_range_is_refused);
    tcase_add_test(tests, a_state_of_another_size_is_refused);
}
