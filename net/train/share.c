#include "net/train/share.h"

#include <float.h>
#include <math.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/pattern/learn.h"
#include "net/pattern/passes.h"

// The moments of the dense layers start from nothing in each round, so the first steps are short.
enum { WARM_STEPS = 4, FETCH_AHEAD = 8 };

// It holds floats only for the rows that its positions have, which is about a fifth of them.
typedef struct {
    const Share *share;
    size_t rows;
    const uint8_t *levels;
    const int8_t *whole_rows;
    int32_t *uses;    // by row
    uint32_t *places; // see pattern_open_rows()
    void *net;
    Parameters parameters;
    uint32_t *order; // of the positions
    uint64_t done;   // examples
} Learning;

static void count_uses(Learning *learning, const Layout *layout) {
    const Positions *positions = &learning->share->positions;
    for (size_t i = 0; i < positions->count; i++) {
        Feature features[MAX_FEATURES];
        int count = layout_features(layout, *positions->board(positions->context, i), features);
        for (int k = 0; k < count; k++)
            learning->uses[features[k] / 8]++;
    }
    for (size_t row = 0; row < learning->rows; row++)
        learning->places[row + 1] = learning->places[row] + (learning->uses[row] > 0);
}

static float *row_weights(const Learning *learning, size_t row) {
    return learning->parameters.weights + DENSE_WEIGHTS +
           (size_t)learning->places[row] * EMBED_WIDTH;
}

static float *row_moment(const Learning *learning, size_t row) {
    return learning->parameters.moments + 2 * (size_t)DENSE_WEIGHTS + learning->places[row];
}

CPU_CLONES static void widen_row(const int8_t *restrict whole, float *restrict weights) {
    for (int i = 0; i < EMBED_WIDTH; i++)
        weights[i] = (float)whole[i] * (1.0F / EMBED_ONE);
}

static Learning learning_open(const Share *share) {
    Layout *layout = layout_new(share->round.kind);
    size_t rows = (size_t)layout->rows;
    SnapshotShape shape = snapshot_shape(rows);
    Learning learning = {
        .share = share,
        .rows = rows,
        .levels = share->snapshot.data + shape.levels_at,
        .whole_rows = (const int8_t *)share->snapshot.data + shape.rows_at,
        .uses = memory_new(rows, sizeof(int32_t)),
        .places = memory_new(rows + 1, sizeof(uint32_t)),
        .order = memory_new(share->positions.count, sizeof(uint32_t)),
    };
    count_uses(&learning, layout);
    free(layout);
    Parameters *parameters = &learning.parameters;
    learning.net = pattern_open_rows(share->round.kind, learning.places, parameters);
    parameters->factors = share->factors;
    parameters->weights = memory_new_table(parameters->weight_count, sizeof(float));
    parameters->moments = memory_new(parameters->moment_count, sizeof(float));
    memcpy(parameters->weights, share->snapshot.data, sizeof(DenseWeights));
    for (size_t row = 0; row < rows; row++) {
        if (learning.uses[row] == 0)
            continue;
        widen_row(learning.whole_rows + row * EMBED_WIDTH, row_weights(&learning, row));
        *row_moment(&learning, row) = moment_of_level(learning.levels[row]);
    }
    Random random = random_stream(share->seed, 0, 0);
    for (uint32_t i = 0; i < share->positions.count; i++) {
        uint32_t other = random_below(&random, i + 1);
        learning.order[i] = learning.order[other];
        learning.order[other] = i;
    }
    return learning;
}

static void learning_close(Learning *learning) {
    PATTERN_LEARNER.close(learning->net);
    memory_free_table(learning->parameters.weights);
    free(learning->parameters.moments);
    free(learning->uses);
    free(learning->places);
    free(learning->order);
}

// No position comes again before all have come.
static void fill_example(const void *context, int index, Example *example) {
    const Learning *learning = context;
    const Positions *positions = &learning->share->positions;
    uint64_t number = learning->done + (uint64_t)index;
    Random random = random_stream(learning->share->seed, 1, number);
    __builtin_prefetch(positions->board(
        positions->context, learning->order[(number + FETCH_AHEAD) % positions->count]));
    positions->get(positions->context, learning->order[number % positions->count],
                   (int)random_below(&random, SYMMETRIES), example);
}

static bool learning_run(Learning *learning, Loss *mean, Error *error) {
    const Share *share = learning->share;
    uint64_t batch = (uint64_t)share->round.batch, steps = (share->examples + batch - 1) / batch;
    ThreadPool *pool = thread_pool_new(1, error);
    bool ok = pool != NULL;
    *mean = (Loss){0};
    for (uint64_t step = 1; ok && step <= steps; step++) {
        uint64_t count = (share->examples - learning->done) / (steps - step + 1);
        learning->parameters.steps = step;
        float rate = share->round.rate * (float)MIN(step, WARM_STEPS) / WARM_STEPS;
        Loss loss =
            PATTERN_LEARNER.step(learning->net, pool, &(Batch){fill_example, learning, (int)count},
                                 &learning->parameters, rate, NULL);
        learning->done += count;
        mean->policy += loss.policy / (double)share->examples;
        mean->value += loss.value / (double)share->examples;
        ok = keep_going(share->stop, error) && loss_check(loss, (double)count, error);
    }
    thread_pool_free(pool);
    return ok;
}

// numbers = (now - before) / unit, within the limit. Returns whether all are finite.
CPU_CLONES static bool round_differences(const float *restrict now, const float *restrict before,
                                         size_t count, float per_unit, int32_t *restrict numbers) {
    int finite = 1;
    for (size_t i = 0; i < count; i++) {
        float units = (now[i] - before[i]) * per_unit;
        finite &= fabsf(now[i]) <= FLT_MAX;
        units = units < MAX_CHANGE ? units : MAX_CHANGE;
        units = units > -MAX_CHANGE ? units : -MAX_CHANGE;
        numbers[i] = (int32_t)(units + (MAX_CHANGE + 0.5F)) - MAX_CHANGE;
    }
    return finite;
}

static bool write_change(const Learning *learning, Buffer *change, Error *error) {
    ChangeShape shape = change_shape(learning->rows);
    float per_unit = 1 / learning->share->round.rate;
    int32_t *head = memory_new(shape.rows_at * CHANGE_LINE, sizeof *head);
    bool finite = round_differences(learning->parameters.weights,
                                    (const float *)learning->share->snapshot.data, DENSE_WEIGHTS,
                                    per_unit, head);
    for (size_t row = 0; row < learning->rows; row++) {
        if (learning->uses[row] == 0)
            continue;
        uint8_t level = learning->levels[row];
        head[shape.uses_at * CHANGE_LINE + row] = MIN(learning->uses[row], MAX_CHANGE);
        finite &=
            round_differences(row_moment(learning, row), &(float){moment_of_level(level)}, 1,
                              1 / moment_unit(level), &head[shape.moments_at * CHANGE_LINE + row]);
    }
    change_begin(change, shape.lines);
    for (size_t line = 0; line < shape.rows_at; line++)
        change_put(change, line, head + line * CHANGE_LINE);
    free(head);
    for (size_t row = 0; row < learning->rows; row++) {
        if (learning->uses[row] == 0)
            continue;
        float before[EMBED_WIDTH];
        int32_t numbers[EMBED_WIDTH];
        widen_row(learning->whole_rows + row * EMBED_WIDTH, before);
        finite &=
            round_differences(row_weights(learning, row), before, EMBED_WIDTH, per_unit, numbers);
        change_put(change, shape.rows_at + row, numbers);
    }
    return finite ||
           error_set(error, ERROR_SYSTEM, "training diverged: a weight is not a finite number");
}

bool share_train(const Share *share, Buffer *change, Loss *loss, Error *error) {
    Learning learning = learning_open(share);
    bool ok = learning_run(&learning, loss, error) && write_change(&learning, change, error);
    learning_close(&learning);
    return ok;
}

size_t share_memory(const Round *round, size_t positions) {
    size_t all = (size_t)layout_rows(round->kind), rows = MIN(all, positions * MAX_FEATURES);
    size_t chunks = ((size_t)round->batch + CHUNK - 1) / CHUNK;
    // A row has its floats, and its change in a buffer that grows by doubling.
    return rows * EMBED_WIDTH * (sizeof(float) + 2) + all * 32 + 2 * chunks * sizeof(Chunk);
}
