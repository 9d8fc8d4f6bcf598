// A training step of the residual net. The batch is dealt into shares, which the threads take in
// turn; then they take the layers, and add up the shares' gradients in order.
#include "net/resnet/learn.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/resnet/pass.h"
#include "net/resnet/quantise.h"

// Since the shares do not depend on the number of threads, neither does any sum.
enum { SHARES = 16 };

typedef struct {
    FloatNet net;
    // Only as many passes are made as are needed at once, so they stay in the cache.
    Pass *passes[SHARES];
    atomic_bool taken[SHARES];
    float *gradients[SHARES];
    Loss losses[SHARES];
    // The step under way.
    const Batch *batch;
    Parameters *parameters;
    float *gradient;
    float rate;
    int shares;
} ResnetLearner;

static void *resnet_open(NetKind kind, Parameters *parameters) {
    ResnetLearner *learner = memory_new(1, sizeof *learner);
    learner->net = float_net_new(kind, NULL);
    parameters->weight_count = learner->net.layers.floats;
    parameters->moment_count = 2 * parameters->weight_count;
    return learner;
}

static void resnet_close(void *opened) {
    ResnetLearner *learner = opened;
    for (int i = 0; i < SHARES; i++) {
        pass_free(learner->passes[i]);
        free(learner->gradients[i]);
    }
    float_net_free(&learner->net);
    free(learner);
}

// He's uniform weights. Each block starts as the identity, which takes the place of normalisation
// (Zhang et al., 2019), and the outputs start near zero.
static void resnet_initialise(const void *opened, float *weights, Random *random) {
    const Layers *layers = &((const ResnetLearner *)opened)->net.layers;
    for (int i = 0; i < layers->count; i++) {
        const Layer *layer = &layers->all[i];
        float reach = sqrtf(6 / (float)layer_reach(layer)) * (layer->outputs == 1 ? 0.1F : 1);
        bool ends_block = i >= LAYER_TOWER && (i - LAYER_TOWER) % 2 == 1;
        for (size_t j = layer->weights; !ends_block && j < layer->biases; j++)
            weights[j] = reach * (2 * random_unit(random) - 1);
    }
}

static void refresh(void *context, int stage) {
    float_net_refresh(&((ResnetLearner *)context)->net, stage);
}

static void learn_boards(ResnetLearner *learner, Pass *pass, int first, int share) {
    const Batch *batch = learner->batch;
    int count = MIN(PASS_BOARDS, batch->count - first);
    Example examples[PASS_BOARDS];
    Board boards[PASS_BOARDS] = {{0}};
    Prediction outputs[PASS_BOARDS];
    for (int i = 0; i < count; i++) {
        batch->fill(batch->context, first + i, &examples[i]);
        boards[i] = examples[i].board;
    }
    pass_forward(pass, boards, count, outputs);
    Loss *loss = &learner->losses[share];
    for (int i = 0; i < count; i++) {
        uint64_t legal = board_moves(boards[i], learner->net.layers.kind.size);
        loss->policy += policy_loss(outputs[i].logits, examples[i].policy, legal);
        loss->value += value_loss(&outputs[i].value, examples[i].value);
        outputs[i].value *= step_value_weight(learner->parameters->factors, RESNET_VALUE_WEIGHT);
    }
    pass_backward(pass, outputs, learner->gradients[share]);
}

static void run_share(void *context, int share) {
    ResnetLearner *learner = context;
    int slot = 0;
    while (atomic_exchange(&learner->taken[slot], true))
        slot = (slot + 1) % SHARES;
    if (!learner->passes[slot])
        learner->passes[slot] = pass_new(&learner->net);
    size_t floats = learner->net.layers.floats;
    if (!learner->gradients[share])
        learner->gradients[share] = memory_new_table(floats, sizeof(float));
    memset(learner->gradients[share], 0, floats * sizeof(float));
    learner->losses[share] = (Loss){0};
    for (int i = share * PASS_BOARDS; i < learner->batch->count; i += SHARES * PASS_BOARDS)
        learn_boards(learner, learner->passes[slot], i, share);
    atomic_store(&learner->taken[slot], false);
}

CPU_CLONES static void update_layer(ResnetLearner *learner, const Layer *layer) {
    size_t first = layer->weights, count = layer->biases + (size_t)layer->outputs - first;
    float *sum = learner->gradients[0] + first;
    for (int share = 1; share < learner->shares; share++) {
        const float *part = learner->gradients[share] + first;
        for (size_t i = 0; i < count; i++)
            sum[i] += part[i];
    }
    Parameters *parameters = learner->parameters;
    if (learner->gradient)
        memcpy(learner->gradient + first, sum, count * sizeof *sum);
    else
        adam_step(parameters->weights + first, parameters->moments + 2 * first, sum, count,
                  parameters->steps, learner->rate, FLT_MAX);
}

static void run_update(void *context, int index) {
    ResnetLearner *learner = context;
    update_layer(learner, &learner->net.layers.all[index]);
}

static Loss resnet_step(void *opened, ThreadPool *pool, const Batch *batch, Parameters *parameters,
                        float rate, float *gradient) {
    ResnetLearner *learner = opened;
    learner->net.weights = parameters->weights;
    learner->batch = batch;
    learner->parameters = parameters;
    learner->gradient = gradient;
    learner->rate = rate;
    learner->shares = MIN(SHARES, (batch->count + PASS_BOARDS - 1) / PASS_BOARDS);
    thread_pool_run(pool, learner->net.layers.depth, refresh, learner);
    thread_pool_run(pool, learner->shares, run_share, learner);
    thread_pool_run(pool, learner->net.layers.count, run_update, learner);
    Loss loss = {0};
    for (int i = 0; i < learner->shares; i++) {
        loss.policy += learner->losses[i].policy;
        loss.value += learner->losses[i].value;
    }
    return loss;
}

static void learner_quantise(const void *opened, const float *weights, const Tensor *tensors) {
    resnet_quantise(((const ResnetLearner *)opened)->net.layers.kind, weights, tensors);
}

static void learner_dequantise(const void *opened, const Tensor *tensors, float *weights) {
    resnet_dequantise(((const ResnetLearner *)opened)->net.layers.kind, tensors, weights);
}

const Learner RESNET_LEARNER = {resnet_open, resnet_close,     resnet_initialise,
                                resnet_step, learner_quantise, learner_dequantise};
