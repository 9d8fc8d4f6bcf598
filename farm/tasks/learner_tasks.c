#include "farm/tasks/learner_tasks.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "farm/play/replay.h"
#include "farm/protocol/protocol.h"
#include "net/architecture/learner.h"

// A ledger knows a job by its bytes, so one with the usual constants has none for them.
static bool has_constants(const LearnerJob *job) {
    return job->lambda != (float)USUAL_LAMBDA || job->factors.value_weight != 0 ||
           job->factors.table_rate != 0;
}

void learner_job_encode(const LearnerJob *job, Buffer *out) {
    buffer_put_u8(out, job->round.kind.family);
    buffer_put_u8(out, (uint8_t)job->round.kind.size);
    buffer_put_u16(out, (uint16_t)job->round.learners);
    buffer_put_u16(out, (uint16_t)job->round.batch);
    buffer_put_f32(out, job->round.rate);
    buffer_put_f32(out, job->round.uses);
    buffer_put_u64(out, job->seed);
    buffer_put_f32(out, job->sharpness);
    buffer_put_u32(out, job->most_games);
    buffer_put_u32(out, job->window);
    if (has_constants(job)) {
        buffer_put_f32(out, job->lambda);
        buffer_put_f32(out, job->factors.value_weight);
        buffer_put_f32(out, job->factors.table_rate);
    }
}

static bool decode_constants(Reader *spec, LearnerJob *job) {
    StepFactors *factors = &job->factors;
    job->lambda = (float)USUAL_LAMBDA;
    *factors = (StepFactors){0};
    if (spec->left == 0)
        return true;
    job->lambda = reader_f32(spec);
    factors->value_weight = reader_f32(spec);
    factors->table_rate = reader_f32(spec);
    return has_constants(job) && job->lambda >= 0 && job->lambda <= 1 &&
           factors->value_weight >= 0 && factors->value_weight <= MAX_STEP_FACTOR &&
           factors->table_rate >= 0 && factors->table_rate <= MAX_STEP_FACTOR;
}

static bool learner_job_decode(Reader spec, LearnerJob *job, Error *error) {
    Round *round = &job->round;
    round->kind = (NetKind){.family = reader_u8(&spec)};
    round->kind.size = reader_u8(&spec);
    round->learners = reader_u16(&spec);
    round->batch = reader_u16(&spec);
    round->rate = reader_f32(&spec);
    round->uses = reader_f32(&spec);
    job->seed = reader_u64(&spec);
    job->sharpness = reader_f32(&spec);
    job->most_games = reader_u32(&spec);
    job->window = reader_u32(&spec);
    return (decode_constants(&spec, job) && reader_done(&spec) &&
            (round->kind.family == NET_PATTERN || round->kind.family == NET_PATTERN2) &&
            size_is_valid(round->kind.size) && round->learners >= 1 &&
            round->learners <= MAX_LEARNERS && round->batch >= 1 && round->batch <= MAX_BATCH &&
            round->rate >= FLT_MIN && round->rate <= FLT_MAX && round->uses > 0 &&
            round->uses <= MAX_USES && job->sharpness > 0 && job->sharpness <= 1 &&
            job->window >= 1) ||
           error_set(error, ERROR_SYSTEM, "the job is cut short or has a value out of range");
}

static size_t job_rows(const LearnerJob *job) {
    return (size_t)layout_rows(job->round.kind);
}

static void receipt_encode(const Receipt *receipt, Buffer *out) {
    buffer_put_u32(out, receipt->fingerprint);
    buffer_put_u32(out, receipt->index);
    buffer_put_u32(out, receipt->positions);
    buffer_put_f32(out, (float)receipt->loss.policy);
    buffer_put_f32(out, (float)receipt->loss.value);
    buffer_put(out, receipt->change.bytes, HASH_SIZE);
}

static uint32_t receipt_fingerprint(Reader receipt) {
    return reader_u32(&receipt);
}

bool receipt_decode(Reader bytes, uint32_t index, uint32_t games, Receipt *receipt, Error *error) {
    receipt->fingerprint = reader_u32(&bytes);
    receipt->index = reader_u32(&bytes);
    receipt->positions = reader_u32(&bytes);
    receipt->loss.policy = reader_f32(&bytes);
    receipt->loss.value = reader_f32(&bytes);
    reader_copy(&bytes, receipt->change.bytes, HASH_SIZE);
    if (!reader_done(&bytes) || receipt->index != index ||
        receipt->positions > (uint64_t)games * SQUARES)
        return error_set(error, ERROR_SYSTEM, "the result of learner %u is malformed", index + 1);
    // Rounding can take a perfect fit a little below 0.
    return (receipt->loss.policy > -1 && receipt->loss.value > -1 &&
            loss_check(receipt->loss, 1, error)) ||
           error_set(error, ERROR_SYSTEM, "learner %u has an impossible loss", index + 1);
}

static bool read_games(const LearnerJob *job, Reader games, Replay *replay, Error *error) {
    while (games.left > 0) {
        Reader bytes = part_take(&games);
        GameRecord record;
        if (!record_decode(bytes.data, bytes.left, &record, error))
            return false;
        if (record.game.start.size != job->round.kind.size)
            return error_set(error, ERROR_SYSTEM, "game %u is on another board", record.index + 1);
        if (!replay_visit(replay, &record, error))
            return false;
    }
    return true;
}

static bool learn(const Share *share, Receipt *receipt, Buffer *change, Error *error) {
    size_t lines = change_shape((size_t)layout_rows(share->round.kind)).lines;
    if (!share_train(share, change, &receipt->loss, error) ||
        !change_check(reader_of(change->data, change->size), lines, 1, &receipt->fingerprint,
                      error))
        return false;
    receipt->change = hash_of(change->data, change->size);
    return true;
}

bool learner_run(const LearnerJob *job, Reader snapshot, uint32_t index, Reader games,
                 const atomic_bool *stop, LearnerOutput *output, Error *error) {
    *output = (LearnerOutput){0};
    if (snapshot.left != snapshot_shape(job_rows(job)).size)
        return error_set(error, ERROR_SYSTEM, "the trainer's state has the wrong size");
    Replay *replay = replay_new(job->round.kind.size, job->sharpness, job->window, 0);
    replay_look_ahead(replay, job->lambda);
    bool ok = read_games(job, games, replay, error);
    Receipt receipt = {.index = index, .positions = (uint32_t)replay_total(replay)};
    // Each position counts, also one that the window has no room for.
    Share share = {job->round,
                   snapshot,
                   replay_positions(replay),
                   (uint64_t)ceil((double)job->round.uses * receipt.positions),
                   random_stream(job->seed, index, 0).state,
                   stop,
                   job->factors};
    ok = ok && learn(&share, &receipt, &output->change, error);
    receipt_encode(&receipt, &output->receipt);
    replay_free(replay);
    return ok;
}

typedef struct {
    LearnerJob job;
    Reader snapshot;
    const atomic_bool *stop;
} Learners;

static bool learners_admit(Reader spec, const TextList *programs, Error *error) {
    (void)programs;
    return learner_job_decode(spec, &(LearnerJob){0}, error);
}

static size_t learners_memory(Reader spec) {
    LearnerJob job;
    if (!learner_job_decode(spec, &job, &(Error){0}))
        return 0;
    // The input and the samples take under 100 bytes a position.
    size_t positions = (size_t)job.most_games * (size_t)(job.round.kind.size * job.round.kind.size);
    return share_memory(&job.round, positions) + 100 * positions;
}

static void *learners_open(const TaskSetup *setup, Error *error) {
    Learners learners = {.stop = setup->stop};
    if (!learner_job_decode(setup->spec, &learners.job, error))
        return NULL;
    if (setup->blob_count == 1)
        learners.snapshot = blob_bytes(setup->blobs[0]);
    return memcpy(memory_new(1, sizeof learners), &learners, sizeof learners);
}

// Another worker may not diverge, and this one is then to blame.
static bool learners_run(void *runner, const TaskSource *source, Error *error) {
    const Learners *learners = runner;
    uint32_t index;
    for (Reader games; source->next(source->context, &index, &games);) {
        LearnerOutput output;
        bool ok = learner_run(&learners->job, learners->snapshot, index, games, learners->stop,
                              &output, error);
        if (ok)
            source->finish_with_addend(
                source->context, index, reader_of(output.receipt.data, output.receipt.size),
                reader_of(output.change.data, output.change.size), &(TaskCost){0});
        buffer_free(&output.receipt);
        buffer_free(&output.change);
        if (!ok && error->kind == ERROR_INTERRUPTED)
            return false;
        if (!ok)
            source->give_up(source->context, index, error);
    }
    return true;
}

static bool changes_add(Reader spec, const Reader *addends, size_t count, Buffer *sum,
                        Error *error) {
    LearnerJob job;
    if (!learner_job_decode(spec, &job, error))
        return false;
    change_add(addends, count, change_shape(job_rows(&job)).lines, sum);
    return true;
}

static bool changes_check(Reader spec, Reader sum, uint32_t tasks, uint32_t *fingerprint,
                          Error *error) {
    LearnerJob job;
    return learner_job_decode(spec, &job, error) &&
           change_check(sum, change_shape(job_rows(&job)).lines, tasks, fingerprint, error);
}

const TaskKind LEARNER_TASKS = {
    .name = "learners",
    .noun = "learner",
    .admit = learners_admit,
    .open = learners_open,
    .run = learners_run,
    .close = free,
    .addition = &(const Addition){changes_add, changes_check, receipt_fingerprint},
    .memory = learners_memory,
};
