// A quantised net of any architecture, ready to play. It never changes, so threads can share it.
#pragma once

#include "base/bytes.h"
#include "base/hash.h"
#include "net/architecture/architecture.h"

enum { MAX_MODEL_BYTES = 256 << 20 };

typedef struct Model Model;

// Checks and copies the packed form, in which models travel to workers.
Model *model_unpack(const void *data, size_t size, Error *error);

// The same without a copy, for `packed` from memory_new_table() and with this hash. Takes it over
// only on success.
Model *model_adopt(uint8_t *packed, size_t size, Hash hash, Error *error);
const uint8_t *model_packed(const Model *model, size_t *size);

// The SHA-256 of the packed form: a model's name in jobs and caches.
Hash model_hash(const Model *model);
NetKind model_kind(const Model *model);
int model_board_size(const Model *model);

// Passes up to MODEL_BATCH boards through the net. A board's prediction has the same bits with any
// kernels, in any batch, on any machine.
void model_evaluate(const Model *model, const Kernels *kernels, const Board *boards, int count,
                    Prediction *predictions);

// For alpha-beta, which a resnet is too slow for: its `evaluate` is NULL. It borrows the model.
Evaluator model_evaluator(const Model *model, const Kernels *kernels);

// Untrained weights that are the same on every machine, for signatures and tests.
Model *model_synthetic_of(NetKind kind, uint64_t seed);
Model *model_synthetic(int board_size, uint64_t seed); // a pattern net

// A model is made in two steps: fill in the zeroed tensors of a blank one, then seal it. Sealing
// checks every value; if one is bad, it releases the model and returns NULL.
Model *model_blank(NetKind kind);
const Tensor *model_tensors(const Model *model, int *count);
Model *model_seal(Model *model, Error *error);

// Models are reference counted; a new one has one reference. Both accept NULL.
Model *model_retain(Model *model);
void model_release(Model *model);
