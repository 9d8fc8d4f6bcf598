// Keyed random streams (SplitMix64). Draw once per statement: compilers order arguments freely.
#pragma once

#include <stdint.h>

#include "base/portable_math.h"

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_u64(Random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

// An independent stream for each (seed, major, minor), such as a job's seed, a game and a ply.
static inline Random random_stream(uint64_t seed, uint64_t major, uint64_t minor) {
    Random random = {seed};
    random.state = random_u64(&random) ^ major;
    random.state = random_u64(&random) ^ minor;
    random.state = random_u64(&random);
    return random;
}

// 0 to bound - 1.
static inline uint32_t random_below(Random *random, uint32_t bound) {
    return (uint32_t)((random_u64(random) >> 32) * bound >> 32);
}

// Strictly between 0 and 1.
static inline float random_unit(Random *random) {
    return ((float)(random_u64(random) >> 41) + 0.5F) * 0x1p-23F;
}

// Added to logits, these make the largest a draw from their softmax.
static inline float random_gumbel(Random *random) {
    return -portable_log(-portable_log(random_unit(random)));
}
