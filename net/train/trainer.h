// Trains a net in floats. Its results do not depend on the number of threads. A pattern net's are
// the same on any machine, and a resnet's repeat on one machine and build.
#pragma once

#include "net/architecture/batch.h"
#include "net/model.h"
#include "net/train/merge.h"

typedef struct Trainer Trainer;

Trainer *trainer_new(NetKind kind, uint64_t seed, int threads, Error *error);
void trainer_free(Trainer *trainer);

// Starts from a model's weights. It must be of the trainer's kind.
bool trainer_start_from(Trainer *trainer, const Model *model, Error *error);

// The latest weights, which an outside trainer may change, and their running average. Both are laid
// out as the kind's learner has them.
float *trainer_weights(Trainer *trainer);
const float *trainer_average(const Trainer *trainer);

void trainer_set_factors(Trainer *trainer, StepFactors factors); // no state file holds them
Loss trainer_step(Trainer *trainer, const Batch *batch, float rate);

// In the place of steps, for a pattern net: the state for learners, from memory_new_table(), and
// then their changes.
uint8_t *trainer_snapshot(Trainer *trainer, size_t *size);
void trainer_merge(Trainer *trainer, const Merge *merge);

ThreadPool *trainer_pool(Trainer *trainer); // for other work between these calls

// Moves the running average of the weights `share` of the way to the latest ones, and returns the
// average, quantised. Fails if training has diverged.
Model *trainer_publish(Trainer *trainer, float share, Error *error);

// The whole state, with a number of the caller's. After a failed load the state is undefined.
bool trainer_save(const Trainer *trainer, const char *path, uint32_t label, Error *error);
bool trainer_load(Trainer *trainer, const char *path, uint32_t *label, Error *error);
