#include "net/architecture/learner.h"

#include <math.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/kernels/arithmetic.h"

static float entropy_term(float p) {
    return p > 1e-20F ? p * portable_log(p) : 0;
}

float policy_loss(float *logits, const float *target, uint64_t legal) {
    float chances[MAX_MOVES] = {0};
    float top = -INFINITY;
    int count = 0;
    float loss = 0;
    for (uint64_t moves = legal; moves; moves &= moves - 1) {
        int square = bits_first(moves);
        chances[count++] = logits[square];
        top = MAX(top, logits[square]);
        loss += entropy_term(target[square]) - target[square] * logits[square];
    }
    portable_softmax(chances, count);
    memset(logits, 0, SQUARES * sizeof *logits);
    float top_chance = 0;
    for (int i = 0; i < count; i++, legal &= legal - 1) {
        logits[bits_first(legal)] = chances[i] - target[bits_first(legal)];
        top_chance = MAX(top_chance, chances[i]);
    }
    return loss + top - portable_log(top_chance);
}

// Cross-entropy between the chances (1 + value) / 2, whose gradient does not vanish at +-1.
float value_loss(float *raw, float target) {
    float size = fabsf(*raw);
    float loss = size + portable_log(1 + portable_exp(-2 * size)) - target * *raw +
                 entropy_term((1 + target) / 2) + entropy_term((1 - target) / 2);
    *raw = portable_tanh(*raw) - target;
    return loss;
}

CPU_CLONES static void adam_update(float *restrict weights, float *restrict means,
                                   float *restrict squares, const float *restrict gradient,
                                   size_t count, float rate, float limit) {
    for (size_t i = 0; i < count; i++) {
        // The small terms keep a weight that gets no gradient clear of slow subnormal numbers.
        means[i] = 0.9F * means[i] + 0.1F * gradient[i] + 1e-25F;
        squares[i] = 0.99F * squares[i] + 0.01F * gradient[i] * gradient[i] + 1e-12F;
        float weight = weights[i] - rate * means[i] / sqrtf(squares[i]);
        weight = weight > limit ? limit : weight;
        weights[i] = weight < -limit ? -limit : weight;
    }
}

void adam_step(float *weights, float *moments, const float *gradient, size_t count, uint64_t steps,
               float rate, float limit) {
    // Corrects both moments for having started at zero.
    float time = (float)steps;
    rate *= sqrtf(1 - portable_exp(-0.01005F * time)) / (1 - portable_exp(-0.10536F * time));
    adam_update(weights, moments, moments + count, gradient, count, rate, limit);
}

CPU_CLONES static void round_weights(const float *restrict values, size_t count, float one,
                                     int8_t *restrict whole) {
    for (size_t i = 0; i < count; i++) {
        float value = values[i] * one;
        value = value < MAX_WEIGHT ? value : MAX_WEIGHT;
        value = value > -MAX_WEIGHT ? value : -MAX_WEIGHT;
        whole[i] = (int8_t)((int)(value + 128.5F) - 128);
    }
}

void quantise_weights(const float *values, size_t count, float one, int8_t *whole) {
    round_weights(values, count, one, whole);
}

int32_t quantise_bias(float value, float one) {
    return (int32_t)lrintf(MAX(-MAX_BIAS, MIN(MAX_BIAS, value * one)));
}

bool loss_has_diverged(const Error *error) {
    return strstr(error->message, "training diverged") != NULL;
}

bool loss_check(Loss loss, double examples, Error *error) {
    const double diverged = 20; // a blind guess loses less than 3
    return loss.policy + loss.value <= diverged * examples ||
           error_set(error, ERROR_SYSTEM, "training diverged, with a loss of %.3g",
                     (loss.policy + loss.value) / examples);
}
