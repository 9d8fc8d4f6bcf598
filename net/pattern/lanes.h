// As many floats as a register holds, for code that is compiled once for each instruction set and
// gives the same bits with each.
#pragma once

#include "net/kernels/arithmetic.h"

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX2__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

typedef float Lanes __attribute__((vector_size(4 * LANES), aligned(4 * LANES), may_alias));

enum { BLOCK_LANES = EMBED_BLOCK / LANES, ROW_LANES = EMBED_WIDTH / LANES };

// Every instruction set adds in the same order: a long sum is kept as 16 running parts, in
// SUM_LANES registers, and these are then folded in halves.
enum { SUM_LANES = 16 / LANES };

static inline float lanes_sum(const Lanes *parts) {
    typedef float Four __attribute__((vector_size(16), may_alias));
    const Four *fours = (const Four *)parts;
    Four sum = (fours[0] + fours[2]) + (fours[1] + fours[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

// To within +-limit. NaN stays NaN.
static inline Lanes lanes_clamp(Lanes lanes, float limit) {
    typedef int32_t Bits __attribute__((vector_size(4 * LANES)));
    Lanes limits = (Lanes){0} + limit;
    Bits size = (Bits)lanes & INT32_MAX;
    Bits over = (Lanes)size > limits;
    return (Lanes)((Bits)lanes ^ (over & (size ^ (Bits)limits)));
}

static inline void row_prefetch(const float *row) {
    for (int i = 0; i < EMBED_WIDTH; i += 16)
        __builtin_prefetch(row + i, 0, 2);
}
