#include "net/train/trainer.h"

#include <float.h>
#include <math.h>

#include "base/cpu.h"
#include "base/file.h"
#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/kernels/blas.h"
#include "net/pattern/learn.h"
#include "net/resnet/learn.h"

enum { STATE_MAGIC = 0x52544646, STATE_PLAIN = 1, STATE_WITH_VELOCITY = 2 };

struct Trainer {
    const Learner *learner;
    void *net;
    NetKind kind;
    ThreadPool *pool;
    Parameters parameters;
    float *average;  // of the weights
    float *velocity; // of the weights, while learners share the training; or else NULL
};

// A state file is this header, the weights, the moments, the average, in version 2 the velocity,
// and a SHA-256 of them all.
typedef struct {
    uint32_t magic, version, board_size, label;
    uint64_t weight_count, moment_count, steps;
} StateHeader;

Trainer *trainer_new(NetKind kind, uint64_t seed, int threads, Error *error) {
    ThreadPool *pool =
        !kind_is_resnet(kind) || blas_prepare(error) ? thread_pool_new(threads, error) : NULL;
    if (!pool)
        return NULL;
    Trainer *trainer = memory_new(1, sizeof *trainer);
    trainer->learner = kind_is_resnet(kind) ? &RESNET_LEARNER : &PATTERN_LEARNER;
    trainer->kind = kind;
    trainer->pool = pool;
    Parameters *parameters = &trainer->parameters;
    trainer->net = trainer->learner->open(kind, parameters);
    parameters->weights = memory_new_table(parameters->weight_count, sizeof(float));
    parameters->moments = memory_new_table(parameters->moment_count, sizeof(float));
    trainer->average = memory_new_table(parameters->weight_count, sizeof(float));
    Random random = random_stream(seed, 0, 0);
    trainer->learner->initialise(trainer->net, parameters->weights, &random);
    memcpy(trainer->average, parameters->weights, parameters->weight_count * sizeof(float));
    return trainer;
}

void trainer_free(Trainer *trainer) {
    if (!trainer)
        return;
    trainer->learner->close(trainer->net);
    thread_pool_free(trainer->pool);
    free(trainer->parameters.weights);
    free(trainer->parameters.moments);
    free(trainer->average);
    free(trainer->velocity);
    free(trainer);
}

static void keep_velocity(Trainer *trainer, bool keep) {
    if (keep && !trainer->velocity)
        trainer->velocity = memory_new_table(trainer->parameters.weight_count, sizeof(float));
    if (!keep) {
        free(trainer->velocity);
        trainer->velocity = NULL;
    }
}

bool trainer_start_from(Trainer *trainer, const Model *model, Error *error) {
    if (!kind_equal(model_kind(model), trainer->kind))
        return error_set(error, ERROR_INPUT,
                         "the weights are a %s net for size %d, not a %s net for size %d",
                         kind_name(model_kind(model)).text, model_board_size(model),
                         kind_name(trainer->kind).text, trainer->kind.size);
    Parameters *parameters = &trainer->parameters;
    trainer->learner->dequantise(trainer->net, model_tensors(model, NULL), parameters->weights);
    memcpy(trainer->average, parameters->weights, parameters->weight_count * sizeof(float));
    memset(parameters->moments, 0, parameters->moment_count * sizeof(float));
    parameters->steps = 0;
    keep_velocity(trainer, false);
    return true;
}

float *trainer_weights(Trainer *trainer) {
    return trainer->parameters.weights;
}

const float *trainer_average(const Trainer *trainer) {
    return trainer->average;
}

void trainer_set_factors(Trainer *trainer, StepFactors factors) {
    trainer->parameters.factors = factors;
}

Loss trainer_step(Trainer *trainer, const Batch *batch, float rate) {
    keep_velocity(trainer, false);
    trainer->parameters.steps++;
    return trainer->learner->step(trainer->net, trainer->pool, batch, &trainer->parameters, rate,
                                  NULL);
}

uint8_t *trainer_snapshot(Trainer *trainer, size_t *size) {
    *size = snapshot_shape((size_t)layout_rows(trainer->kind)).size;
    uint8_t *snapshot = memory_new_table(*size, 1);
    merge_snapshot(&trainer->parameters, trainer->pool, snapshot);
    return snapshot;
}

void trainer_merge(Trainer *trainer, const Merge *merge) {
    keep_velocity(trainer, true);
    merge_step(merge, trainer->pool, &trainer->parameters, trainer->velocity);
}

ThreadPool *trainer_pool(Trainer *trainer) {
    return trainer->pool;
}

// Returns whether every result is finite.
CPU_CLONES static bool blend(float *restrict average, const float *restrict weights, size_t count,
                             float share) {
    int finite = 1;
    for (size_t i = 0; i < count; i++) {
        average[i] += share * (weights[i] - average[i]);
        finite &= fabsf(average[i]) <= FLT_MAX;
    }
    return finite;
}

Model *trainer_publish(Trainer *trainer, float share, Error *error) {
    const Parameters *parameters = &trainer->parameters;
    if (!blend(trainer->average, parameters->weights, parameters->weight_count, share)) {
        error_set(error, ERROR_SYSTEM, "training diverged: a weight is not a finite number");
        return NULL;
    }
    Model *model = model_blank(trainer->kind);
    trainer->learner->quantise(trainer->net, trainer->average, model_tensors(model, NULL));
    return model_seal(model, error);
}

static StateHeader state_header(const Trainer *trainer, uint32_t label, uint64_t steps) {
    const Parameters *parameters = &trainer->parameters;
    return (StateHeader){STATE_MAGIC,
                         trainer->velocity ? STATE_WITH_VELOCITY : STATE_PLAIN,
                         (uint32_t)trainer->kind.size,
                         label,
                         parameters->weight_count,
                         parameters->moment_count,
                         steps};
}

// Reads or writes what lies between the header and the checksum, and returns the checksum.
static Hash transfer_state(const Trainer *trainer, const StateHeader *header, FILE *stream,
                           bool write) {
    const Parameters *parameters = &trainer->parameters;
    const struct {
        void *data;
        size_t size;
    } parts[] = {
        {parameters->weights, parameters->weight_count * sizeof(float)},
        {parameters->moments, parameters->moment_count * sizeof(float)},
        {trainer->average, parameters->weight_count * sizeof(float)},
        {trainer->velocity, parameters->weight_count * sizeof(float)},
    };
    Hasher hasher = hasher_start();
    hasher_add(&hasher, header, sizeof *header);
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i].data; i++) {
        size_t moved = write ? fwrite(parts[i].data, 1, parts[i].size, stream)
                             : fread(parts[i].data, 1, parts[i].size, stream);
        hasher_add(&hasher, parts[i].data, moved);
    }
    return hasher_finish(hasher);
}

bool trainer_save(const Trainer *trainer, const char *path, uint32_t label, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    StateHeader header = state_header(trainer, label, trainer->parameters.steps);
    fwrite(&header, sizeof header, 1, file.stream);
    Hash checksum = transfer_state(trainer, &header, file.stream, true);
    fwrite(checksum.bytes, 1, HASH_SIZE, file.stream);
    return atomic_file_commit(&file, error);
}

bool trainer_load(Trainer *trainer, const char *path, uint32_t *label, Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return error_errno(error, "cannot open %s", path);
    StateHeader header = {0};
    bool has_header = fread(&header, sizeof header, 1, stream) == 1;
    keep_velocity(trainer, header.version == STATE_WITH_VELOCITY);
    Hash checksum = transfer_state(trainer, &header, stream, false);
    Hash stored;
    bool whole = has_header && fread(stored.bytes, 1, HASH_SIZE, stream) == HASH_SIZE;
    fclose(stream);
    StateHeader expected = state_header(trainer, header.label, header.steps);
    if (!whole || !hash_equal(checksum, stored) || memcmp(&header, &expected, sizeof header) != 0)
        return error_set(error, ERROR_INPUT, "%s is damaged, or belongs to another net or version",
                         path);
    *label = header.label;
    trainer->parameters.steps = header.steps;
    return true;
}
