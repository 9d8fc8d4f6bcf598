// What the rest of net/ needs from a kind of net in order to store and play it. Its training side
// is a Learner, kept apart so that workers link no BLAS.
#pragma once

#include "net/model.h"

enum { MAX_TENSORS = 128, MAX_RANK = 4 };

// I8 tensors are weights, I32 biases and F32 scales; each kind has its own valid range.
typedef enum { TENSOR_I8, TENSOR_I32, TENSOR_F32 } TensorType;

typedef struct {
    char name[48];
    TensorType type;
    int shape[MAX_RANK]; // unused dimensions are 0
    void *data;
} Tensor;

size_t tensor_count(const Tensor *tensor);
size_t tensor_bytes(const Tensor *tensor);

typedef struct {
    const char *name;
    // Fills in all but the data of its tensors, and returns how many there are.
    int (*describe)(int board_size, Tensor *tensors);
    // Builds whatever evaluate() needs from the tensors, which outlive it.
    void *(*open)(int board_size, const Tensor *tensors);
    void (*close)(void *net);
    void (*evaluate)(const void *net, const Kernels *kernels, const Board *boards, int count,
                     Prediction *predictions);
} Architecture;

extern const Architecture PATTERN_ARCHITECTURE;

// The error lists the known names.
const Architecture *architecture_find(const char *name, Error *error);

// A model is made in two steps: fill in the zeroed tensors of a blank one, then seal it. Sealing
// checks every value; if one is bad, it releases the model and returns NULL.
Model *model_blank(const Architecture *architecture, int board_size);
const Tensor *model_tensors(const Model *model, int *count);
Model *model_seal(Model *model, Error *error);

const Architecture *model_architecture(const Model *model);
