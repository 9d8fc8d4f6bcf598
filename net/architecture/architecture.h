// What the rest of net/ needs from an architecture in order to store and play it. Its training side
// is a Learner, kept apart so that workers link no BLAS.
#pragma once

#include "net/architecture/tensor.h"
#include "net/model.h"

struct Architecture {
    // Fills in all but the data of its tensors, and returns how many there are.
    int (*describe)(NetKind kind, Tensor *tensors);
    // Builds whatever evaluate() needs from the tensors, which outlive it.
    void *(*open)(NetKind kind, const Tensor *tensors);
    void (*close)(void *net);
    void (*evaluate)(const void *net, const Kernels *kernels, const Board *boards, int count,
                     Prediction *predictions);
};

// A model is made in two steps: fill in the zeroed tensors of a blank one, then seal it. Sealing
// checks every value; if one is bad, it releases the model and returns NULL.
Model *model_blank(NetKind kind);
const Tensor *model_tensors(const Model *model, int *count);
Model *model_seal(Model *model, Error *error);
