// Only what every 64-bit Arm CPU has.
#include "base/cpu.h"
#include "net/kernels/arithmetic.h"

#ifdef __aarch64__
#include <arm_neon.h>

typedef int32x4_t Sums;

enum { LANES = 4, TILE_INPUTS = 4, HELD_TILES = 4 };

static inline Sums sums_load(const int32_t *values) {
    return vld1q_s32(values);
}

static inline void sums_store(int32_t *values, Sums sums) {
    vst1q_s32(values, sums);
}

static inline Sums sums_dot(Sums sums, int32_t quad, const int8_t *weights) {
    int8x16_t inputs = vreinterpretq_s8_s32(vdupq_n_s32(quad));
    int8x16_t factors = vld1q_s8(weights);
    int16x8_t low = vmull_s8(vget_low_s8(inputs), vget_low_s8(factors));
    return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(inputs, factors)));
}

static inline Sums sums_dot_pair(Sums sums, int32_t pair, const int16_t *weights) {
    int16x4_t inputs = vreinterpret_s16_s32(vdup_n_s32(pair));
    int16x4x2_t factors = vld2_s16(weights);
    sums = vmlal_lane_s16(sums, factors.val[0], inputs, 0);
    return vmlal_lane_s16(sums, factors.val[1], inputs, 1);
}

#include "net/kernels/convolve.h"
#include "net/kernels/dense.h"

// As activate_square().
static inline uint8x8_t square(int16x8_t sums) {
    sums = vminq_s16(vmaxq_s16(sums, vdupq_n_s16(0)), vdupq_n_s16(MAX_EMBED_SUM));
    return vqmovun_s16(vqrdmulhq_s16(sums, vshlq_n_s16(sums, 15 - SQUARE_SHIFT)));
}

static void embed_neon(const int8_t *table, const Feature *features, int count, uint8_t *out) {
    int16x8_t low[EMBED_BLOCKS], high[EMBED_BLOCKS];
    UNROLL(8)
    for (int block = 0; block < EMBED_BLOCKS; block++)
        low[block] = high[block] = vdupq_n_s16(0);
    for (int i = 0; i < count; i++) {
        const int8_t *row = table + (size_t)(features[i] / 8) * EMBED_WIDTH;
        const uint8_t *order = EMBED_ORDER[features[i] % 8];
        UNROLL(8)
        for (int block = 0; block < EMBED_BLOCKS; block++) {
            int8x16_t bytes = vld1q_s8(row + order[block]);
            low[block] = vaddw_s8(low[block], vget_low_s8(bytes));
            high[block] = vaddw_high_s8(high[block], bytes);
        }
    }
    UNROLL(8)
    for (int block = 0; block < EMBED_BLOCKS; block++)
        vst1q_u8(out + block * EMBED_BLOCK, vcombine_u8(square(low[block]), square(high[block])));
}

const Kernels KERNELS_NEON = {"neon", embed_neon, dense_simd, dense_chosen_plain, convolve_simd};
#endif
