#include "net/train/merge.h"

#include <float.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/portable_math.h"

enum { PARTS = 16 }; // of the rows, for threads

typedef struct {
    const Parameters *parameters;
    size_t rows;
    uint8_t *snapshot;
} Rounding;

static size_t row_count(const Parameters *parameters) {
    return (parameters->weight_count - DENSE_WEIGHTS) / EMBED_WIDTH;
}

static float *row_moments(const Parameters *parameters) {
    return parameters->moments + 2 * (size_t)DENSE_WEIGHTS;
}

static size_t part_start(size_t rows, int part) {
    return rows * (size_t)part / PARTS;
}

static void round_part(void *context, int part) {
    const Rounding *rounding = context;
    SnapshotShape shape = snapshot_shape(rounding->rows);
    size_t first = part_start(rounding->rows, part), end = part_start(rounding->rows, part + 1);
    quantise_weights(rounding->parameters->weights + DENSE_WEIGHTS + first * EMBED_WIDTH,
                     (end - first) * EMBED_WIDTH, EMBED_ONE,
                     (int8_t *)rounding->snapshot + shape.rows_at + first * EMBED_WIDTH);
    const float *moments = row_moments(rounding->parameters);
    for (size_t row = first; row < end; row++)
        rounding->snapshot[shape.levels_at + row] = level_of_moment(moments[row]);
}

void merge_snapshot(const Parameters *parameters, ThreadPool *pool, uint8_t *snapshot) {
    memcpy(snapshot, parameters->weights, sizeof(DenseWeights));
    thread_pool_run(pool, PARTS, round_part,
                    &(Rounding){parameters, row_count(parameters), snapshot});
}

typedef struct {
    float mean;      // turns a sum into the mean change of a weight
    float rare_gain; // times that, for a row that hardly any position uses
    float common_uses, momentum;
} Gains;

// A young net's errors are large and the same for all learners. Full gains would write them into
// the rare rows, where they stay.
static Gains merge_gains(const Merge *merge) {
    const MergeRule *rule = &merge->rule;
    float learners = (float)merge->round.learners;
    float momentum = 1 - portable_exp(-rule->momentum_power * portable_log(learners));
    return (Gains){
        .mean = merge->round.rate / learners,
        .rare_gain = 1 + merge->maturity * rule->rare_share * (learners - 1),
        .common_uses = MAX(1, MIN(rule->common_uses, rule->common_share * (float)merge->positions)),
        .momentum = MIN(momentum, rule->most_momentum) * MIN(1, 4 * merge->maturity),
    };
}

typedef struct {
    const Merge *merge;
    Gains gains;
    Parameters *parameters;
    float *velocity;
    size_t rows;
    const int32_t *uses, *moments; // the sums, by row
} Step;

// Nesterov's momentum. The small term keeps a resting weight clear of slow subnormal numbers.
CPU_CLONES static void move(float *restrict weights, float *restrict velocity,
                            const int32_t *restrict sums, size_t count, float gain, float momentum,
                            float limit) {
    for (size_t i = 0; i < count; i++) {
        float push = gain * (float)sums[i];
        velocity[i] = momentum * velocity[i] + push + 1e-25F;
        float weight = weights[i] + push + momentum * velocity[i];
        weight = weight > limit ? limit : weight;
        weights[i] = weight < -limit ? -limit : weight;
    }
}

// The mean over about the learners that have used the row.
static void merge_moment(const Step *step, size_t row) {
    float *moment = &row_moments(step->parameters)[row];
    float added = (float)step->moments[row] * moment_unit(level_of_moment(*moment));
    *moment = MAX(0, *moment + added / (float)MIN(step->uses[row], step->merge->round.learners));
}

static void step_part(void *context, int part) {
    const Step *step = context;
    const Merge *merge = step->merge;
    ChangeShape shape = change_shape(step->rows);
    size_t first = part_start(step->rows, part), end = part_start(step->rows, part + 1);
    ChangeSum sum =
        change_sum_open(merge->changes, merge->count, shape.lines, shape.rows_at + first);
    Gains gains = step->gains;
    for (size_t row = first; row < end; row++) {
        int32_t sums[EMBED_WIDTH];
        change_sum_next(&sum, sums);
        if (step->uses[row] > 0)
            merge_moment(step, row);
        float rarity = 1 / (1 + (float)MAX(step->uses[row], 0) / gains.common_uses);
        size_t at = DENSE_WEIGHTS + row * EMBED_WIDTH;
        move(step->parameters->weights + at, step->velocity + at, sums, EMBED_WIDTH,
             gains.mean * (1 + rarity * (gains.rare_gain - 1)), gains.momentum, ROW_LIMIT);
    }
    change_sum_close(&sum);
}

void merge_step(const Merge *merge, ThreadPool *pool, Parameters *parameters, float *velocity) {
    size_t rows = row_count(parameters), hidden = (size_t)HIDDEN * EMBED_WIDTH;
    ChangeShape shape = change_shape(rows);
    int32_t *head = memory_new(shape.rows_at * CHANGE_LINE, sizeof *head);
    ChangeSum sum = change_sum_open(merge->changes, merge->count, shape.lines, 0);
    for (size_t line = 0; line < shape.rows_at; line++)
        change_sum_next(&sum, head + line * CHANGE_LINE);
    change_sum_close(&sum);
    Gains gains = merge_gains(merge);
    Step step = {merge,
                 gains,
                 parameters,
                 velocity,
                 rows,
                 head + shape.uses_at * CHANGE_LINE,
                 head + shape.moments_at * CHANGE_LINE};
    move(parameters->weights, velocity, head, hidden, gains.mean, gains.momentum, HIDDEN_LIMIT);
    move(parameters->weights + hidden, velocity + hidden, head + hidden, DENSE_WEIGHTS - hidden,
         gains.mean, gains.momentum, FLT_MAX);
    thread_pool_run(pool, PARTS, step_part, &step);
    free(head);
}
