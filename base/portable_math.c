#include "base/portable_math.h"

#include "base/cpu.h"

// Vectors give the same bits as single steps would, since the sum is taken in order.
CPU_CLONES static void softmax(float *values, int count) {
    float top = values[0];
    for (int i = 1; i < count; i++)
        top = values[i] > top ? values[i] : top;
    for (float *block = values; block < values + count; block += SOFTMAX_BLOCK)
        for (int i = 0; i < SOFTMAX_BLOCK; i++)
            block[i] = portable_exp(block[i] - top > -40.0F ? block[i] - top : -40.0F);
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    float scale = 1 / sum;
    for (float *block = values; block < values + count; block += SOFTMAX_BLOCK)
        for (int i = 0; i < SOFTMAX_BLOCK; i++)
            block[i] *= scale;
}

void portable_softmax(float *values, int count) {
    softmax(values, count);
}
