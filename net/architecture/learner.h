// The training side of an architecture, and the parts that all architectures share.
#pragma once

#include "base/thread_pool.h"
#include "net/architecture/architecture.h"
#include "net/architecture/batch.h"

// Training usually minimises the policy loss plus this many times the value loss.
enum { PATTERN_VALUE_WEIGHT = 12, RESNET_VALUE_WEIGHT = 7 };

#define USUAL_TABLE_RATE 0.8
enum { MAX_STEP_FACTOR = 1000 };

// 0 stands for the usual value.
typedef struct {
    float value_weight;
    float table_rate; // of a pattern net's rows, as a multiple of the dense layers' rate
} StepFactors;

static inline float step_value_weight(StepFactors factors, float usual) {
    return factors.value_weight > 0 ? factors.value_weight : usual;
}

// All that a learner keeps between steps.
typedef struct {
    float *weights;
    float *moments; // the optimiser's; they start at zero
    size_t weight_count, moment_count;
    uint64_t steps; // including the one under way
    StepFactors factors;
} Parameters;

typedef struct {
    // Returns its working memory, and sets the two counts.
    void *(*open)(NetKind kind, Parameters *parameters);
    void (*close)(void *net);
    void (*initialise)(const void *net, float *weights, Random *random);
    // With `gradient` NULL it updates the parameters. Otherwise it only writes, into that zeroed
    // array, the gradient of the weighted sum of the losses.
    Loss (*step)(void *net, ThreadPool *pool, const Batch *batch, Parameters *parameters,
                 float rate, float *gradient);
    void (*quantise)(const void *net, const float *weights, const Tensor *tensors);
    void (*dequantise)(const void *net, const Tensor *tensors, float *weights);
} Learner;

// Each returns the loss of one example and replaces the outputs by its gradient.
// The policy loss is over the legal squares alone; `raw` is the value before tanh.
float policy_loss(float *logits, const float *target, uint64_t legal);
float value_loss(float *raw, float target);

// One Adam step on `count` weights, which it keeps within +-limit. `moments` has 2 * count floats.
void adam_step(float *weights, float *moments, const float *gradient, size_t count, uint64_t steps,
               float rate, float limit);

// whole = round(value * one), within +-MAX_WEIGHT.
void quantise_weights(const float *values, size_t count, float one, int8_t *whole);
int32_t quantise_bias(float value, float one);

// Fails if the loss of so many examples shows that training has diverged.
bool loss_check(Loss loss, double examples, Error *error);
bool loss_has_diverged(const Error *error); // whether that is its cause, here or on a worker
