// Learners as tasks. The spec is learner_job_encode(), and the one blob is trainer_snapshot(). A
// task's input is its share of an iteration's games, each record as a part. Its addend is its
// change, and its result is a Receipt.
#pragma once

#include "farm/tasks/task_kind.h"
#include "net/train/share.h"

extern const TaskKind LEARNER_TASKS;

typedef struct {
    uint64_t seed;
    Round round;
    float sharpness;     // as for replay_new()
    uint32_t most_games; // in a share
    uint32_t window;     // a learner trains on at most this many of its positions, the newest
    float lambda;        // as for replay_look_ahead()
    StepFactors factors;
} LearnerJob;

void learner_job_encode(const LearnerJob *job, Buffer *out);

typedef struct {
    uint32_t index;
    uint32_t positions; // in its games
    Loss loss;          // the mean
    uint32_t fingerprint;
    Hash change;
} Receipt;

enum { RECEIPT_BYTES = 5 * 4 + HASH_SIZE };

// Fails unless a learner with so many games could have given it.
bool receipt_decode(Reader bytes, uint32_t index, uint32_t games, Receipt *receipt, Error *error);

typedef struct {
    Buffer receipt, change;
} LearnerOutput;

// One task, without a farm. The caller frees both buffers, whatever the result.
bool learner_run(const LearnerJob *job, Reader snapshot, uint32_t index, Reader games,
                 const atomic_bool *stop, LearnerOutput *output, Error *error);
