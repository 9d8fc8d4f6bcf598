// What passes between a manager and its learners: specs, states, games, receipts and changes.
#include <math.h>

#include "farm/play/record.h"
#include "farm/protocol/protocol.h"
#include "farm/tasks/learner_tasks.h"
#include "net/train/trainer.h"
#include "tests/fuzz/support/games.h"

enum { CHANGE, RECEIPT, TASK, PARSERS };
enum { SIZE = 4, PLACES = 8, GAMES = 10, MOST_USES = 4 };

static const LearnerJob JOB = {
    1, {{NET_PATTERN2, SIZE, 0, 0}, 2, 8, 0.01F, 1}, 1, GAMES, 1000, 0.5F, {3, 2}};

static size_t rows(void) {
    return (size_t)layout_rows(JOB.round.kind);
}

static void require_finite_merge(const Reader *changes, size_t count) {
    Error error;
    Trainer *trainer = trainer_new(JOB.round.kind, 1, 1, &error);
    trainer_merge(
        trainer,
        &(Merge){JOB.round, 100, 1, changes, count, {1.0F / 3, 130, 1.0F / 3500, 0.38F, 0.8F}});
    Model *model = trainer_publish(trainer, 1, &error);
    require_ok(model, &error);
    model_release(model);
    trainer_free(trainer);
}

// The widths of a few lines, among them one of each part, and then all the planes.
static void parse_change(Reader input) {
    ChangeShape shape = change_shape(rows());
    const size_t places[PLACES] = {0,
                                   shape.uses_at - 1,
                                   shape.uses_at,
                                   shape.moments_at,
                                   shape.rows_at - 1,
                                   shape.rows_at,
                                   shape.rows_at + 1,
                                   shape.lines - 1};
    Buffer built = {0}, sum = {0};
    change_begin(&built, shape.lines);
    for (size_t i = 0; i < PLACES; i++)
        built.data[places[i]] = reader_u8(&input);
    buffer_put(&built, input.data, input.left);
    uint8_t *exact = memcpy(memory_new(built.size, 1), built.data, built.size);
    Reader twice[] = {reader_of(exact, built.size), reader_of(exact, built.size)};
    uint32_t one, both;
    Error error = {0};
    if (accepted_or(ERROR_SYSTEM,
                    change_check(twice[0], shape.lines, MAX_CHANGES / 2, &one, &error), &error)) {
        change_add(twice, 2, shape.lines, &sum);
        require_ok(change_check(buffer_reader(&sum), shape.lines, MAX_CHANGES, &both, &error),
                   &error);
        REQUIRE(both == 2 * one);
        require_finite_merge(twice, 2);
    }
    free(exact);
    buffer_free(&built);
    buffer_free(&sum);
}

static void parse_receipt(Reader input) {
    Receipt receipt;
    Error error = {0};
    if (accepted_or(ERROR_SYSTEM, receipt_decode(input, 0, GAMES, &receipt, &error), &error))
        REQUIRE(input.left == RECEIPT_BYTES && isfinite(receipt.loss.policy) &&
                isfinite(receipt.loss.value) && receipt.positions <= GAMES * SQUARES);
}

typedef struct {
    Reader spec, games;
    bool is_taken, is_answered;
} Task;

static bool next_task(void *context, uint32_t *index, Reader *input) {
    Task *task = context;
    *index = 0;
    *input = task->games;
    bool is_new = !task->is_taken;
    task->is_taken = true;
    return is_new;
}

static void finish_task(void *context, uint32_t index, Reader result, Reader change,
                        const TaskCost *cost) {
    (void)index, (void)cost;
    Task *task = context;
    uint32_t fingerprint;
    Error error;
    require_ok(LEARNER_TASKS.addition->check(task->spec, change, 1, &fingerprint, &error), &error);
    REQUIRE(result.left == RECEIPT_BYTES);
    REQUIRE(fingerprint == LEARNER_TASKS.addition->fingerprint_in(result));
    task->is_answered = true;
}

static void give_up_task(void *context, uint32_t index, const Error *cause) {
    (void)index;
    REQUIRE(cause->message[0]);
    ((Task *)context)->is_answered = true;
}

// A job may rightly ask for far more work than a fuzzer can wait for.
static bool is_short(Reader spec) {
    reader_take(&spec, 1 + 2 + 2 + 4);
    return reader_f32(&spec) <= MOST_USES;
}

// Parts: the spec, a pattern for the trainer's state, and then the games.
static void parse_task(Reader input) {
    Task task = {.spec = part_take(&input)};
    Reader pattern = part_take(&input);
    task.games = reader_of(input.data, input.left);
    Error error = {0};
    if (!accepted_or(ERROR_SYSTEM, LEARNER_TASKS.admit(task.spec, NULL, &error), &error))
        return;
    REQUIRE(LEARNER_TASKS.memory(task.spec) > 0);
    if (!is_short(task.spec))
        return;
    Buffer state = {0};
    put_repeated(&state, pattern, snapshot_shape(rows()).size);
    Blob *blob = blob_adopt(state.data, state.size, (Hash){0});
    void *runner = LEARNER_TASKS.open(
        &(TaskSetup){.spec = task.spec, .blobs = &blob, .blob_count = 1}, &error);
    require_ok(runner, &error);
    TaskSource source = {next_task, NULL, give_up_task, &task, finish_task};
    require_ok(LEARNER_TASKS.run(runner, &source, &error), &error);
    REQUIRE(task.is_answered);
    LEARNER_TASKS.close(runner);
    blob_release(blob);
}

static void parse(Reader input) {
    static void (*const PARSE[PARSERS])(Reader) = {parse_change, parse_receipt, parse_task};
    void (*chosen)(Reader) = PARSE[reader_u8(&input) % PARSERS];
    chosen(input);
}

static void seed_task(void) {
    GameRecord record = {.game = random_game(SIZE, SQUARES), .has_targets = true};
    Position position = record.game.start;
    for (int ply = 0; ply < record.game.length; ply++) {
        record.targets[ply] = (Target){
            .value = 100, .moves = bits_count(board_moves(position.board, SIZE)), .policy = {255}};
        position_play(&position, record.game.moves[ply]);
    }
    Buffer spec = {0}, game = {0}, input = {0};
    learner_job_encode(&JOB, &spec);
    record_encode(&record, &game);
    part_put(&input, buffer_reader(&spec));
    part_put(&input, reader_of(&(float){0.01F}, sizeof(float)));
    part_put(&input, buffer_reader(&game));
    seed_add(TASK, input.data, input.size);
    buffer_free(&spec);
    buffer_free(&game);
    buffer_free(&input);
}

static void seed(void) {
    uint8_t change[PLACES + 7 * CHANGE_LINE] = {1, 0, 1, 2, 0, 3};
    memset(change + PLACES, 9, sizeof change - PLACES);
    seed_add(CHANGE, change, sizeof change);
    seed_add(RECEIPT, (uint8_t[RECEIPT_BYTES]){0}, RECEIPT_BYTES);
    seed_task();
}

const FuzzTarget TARGET = {parse, seed, "\xc0\x7f|\x80\x7f|\x80\xff|\x7f\x7f\x7f", 2000};
