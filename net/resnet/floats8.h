// Eight floats at any address. Each lane is computed alone, so results are the same on every CPU.
#pragma once

#include <stdint.h>

enum { EIGHT = 8 };

typedef float Floats8 __attribute__((vector_size(4 * EIGHT), aligned(4), may_alias));

// Those above zero, and zero for the rest.
static inline __attribute__((always_inline)) void store_relu(float *out, const Floats8 *values) {
    typedef int32_t Bits __attribute__((vector_size(4 * EIGHT)));
    *(Floats8 *)out = (Floats8)((Bits)*values & (*values > 0));
}
