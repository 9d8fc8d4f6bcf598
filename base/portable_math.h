// exp, log and tanh from IEEE basic operations alone. libm picks its versions by CPU, so code that
// plays must use these to give the same bits everywhere. Errors are below 1e-6, relative.
#pragma once

#include <stdint.h>
#include <string.h>

// Saturates outside -87..87, so the result is always finite and above zero.
static inline float portable_exp(float x) {
    x = x > -87.0F ? x : -87.0F;
    x = x < 87.0F ? x : 87.0F;
    // x = k ln 2 + r, with ln 2 in two parts so that the first product is exact.
    int32_t exponent = (int32_t)(x * 1.44269504F + 127.5F);
    float k = (float)(exponent - 127);
    float r = x - k * 0.693359375F + k * 2.12194440e-4F;
    float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720));
    float series = 1.0F + r * (1.0F + r * (0.5F + r * (1.0F / 6 + r * tail)));
    uint32_t bits = (uint32_t)exponent << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return series * power;
}

// For normal x above zero.
static inline float portable_log(float x) {
    // x = m 2^k, with m between sqrt(1/2) and sqrt(2); ln m = 2 atanh((m - 1) / (m + 1)).
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t k = (int32_t)((bits + 0x004afb0dU) >> 23) - 127;
    bits -= (uint32_t)k << 23;
    float m;
    memcpy(&m, &bits, sizeof m);
    float s = (m - 1.0F) / (m + 1.0F);
    float z = s * s;
    float series = 2.0F + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9))));
    return (float)k * 0.693147181F + s * series;
}

// Here the bound on the error is absolute.
static inline float portable_tanh(float x) {
    float size = 1.0F - 2.0F / (portable_exp(2.0F * (x < 0 ? -x : x)) + 1.0F);
    return x < 0 ? -size : size;
}

enum { SOFTMAX_BLOCK = 16 };

// In place. Every result is a normal number above zero, however far apart the logits are. It works
// in whole blocks, so `values` must be set up to a multiple of SOFTMAX_BLOCK, and is spoilt there.
void portable_softmax(float *values, int count);
