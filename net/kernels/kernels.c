// The choice among the kernels that need no library. A set is used only if it gives the reference's
// answers on this CPU, as this compiler built it.
#include "net/kernels/kernels.h"

#include <stdatomic.h>
#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/random.h"
#include "net/kernels/arithmetic.h"

// Sizes that take each kernel through its wide and its narrow loops.
enum { SIDE = 6, CHANNELS = 2 * CHANNEL_STEP, INPUTS = 5, OUTPUTS = 48, FEATURES = 16 };
enum { CHOSEN = 8 };
enum { LEVELS = CONVOLUTION_BOARDS * SIDE * SIDE * CHANNELS };

typedef struct {
    int8_t weights[TAPS * CHANNELS * CHANNELS];
    int32_t biases[OUTPUTS];
    int16_t levels[LEVELS];
    Feature features[INPUTS][FEATURES];
} Question;

typedef struct {
    uint8_t units[INPUTS][EMBED_WIDTH];
    int32_t dense[INPUTS * OUTPUTS], chosen[CHOSEN];
    int32_t boards[LEVELS], board[LEVELS / CONVOLUTION_BOARDS];
} Answer;

static void ask(Question *question) {
    Random random = random_stream(0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(question->weights); i++)
        question->weights[i] = (int8_t)((int)random_below(&random, 255) - MAX_WEIGHT);
    for (int i = 0; i < OUTPUTS; i++)
        question->biases[i] = (int32_t)random_below(&random, MAX_BIAS);
    for (int i = 0; i < LEVELS; i++)
        question->levels[i] = (int16_t)random_below(&random, MAX_LEVEL + 1);
    for (int i = 0; i < INPUTS * FEATURES; i++)
        question->features[i / FEATURES][i % FEATURES] =
            random_below(&random, sizeof question->weights / EMBED_WIDTH * 8);
}

static void answer(const Kernels *kernels, const Question *question, Answer *out) {
    for (int i = 0; i < INPUTS; i++)
        kernels->embed(question->weights, question->features[i], FEATURES, out->units[i]);
    Dense dense = dense_new(EMBED_WIDTH, OUTPUTS, question->weights, question->biases);
    kernels->dense(&dense, (const uint8_t *)out->units, EMBED_WIDTH, INPUTS, out->dense);
    const uint8_t chosen[CHOSEN] = {47, 0, 3, 30, 7, 8, 21, 2};
    kernels->dense_chosen(&dense, out->units[0], chosen, CHOSEN, out->chosen);
    dense_free(&dense);
    Convolution layer = convolution_new(SIDE, CHANNELS, question->weights);
    kernels->convolve(&layer, question->levels, CONVOLUTION_BOARDS, out->boards);
    kernels->convolve(&layer, question->levels, 1, out->board);
    convolution_free(&layer);
}

bool kernels_are_right(const Kernels *kernels) {
    Question question;
    Answer known = {0}, given = {0};
    ask(&question);
    answer(&KERNELS_PLAIN, &question, &known);
    answer(kernels, &question, &given);
    return memcmp(&known, &given, sizeof known) == 0;
}

static const Kernels *best_right_kernels(void) {
#ifdef __x86_64__
    if (cpu_has_vnni() && kernels_are_right(&KERNELS_VNNI))
        return &KERNELS_VNNI;
    if (cpu_has_avx512() && kernels_are_right(&KERNELS_AVX512))
        return &KERNELS_AVX512;
    if (cpu_has_avx2() && kernels_are_right(&KERNELS_AVX2))
        return &KERNELS_AVX2;
#endif
#ifdef __aarch64__
    if (kernels_are_right(&KERNELS_NEON))
        return &KERNELS_NEON;
#endif
    return &KERNELS_PLAIN;
}

const Kernels *kernels_builtin(void) {
    // Remembered, since the check takes time. Threads that race store the same value.
    static const Kernels *_Atomic chosen;
    if (!chosen)
        chosen = best_right_kernels();
    return chosen;
}

const char *kernels_name(const Kernels *kernels) {
    return kernels->name;
}
