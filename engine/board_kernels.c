#include "engine/board_kernels.h"

// A ray is the one from a corner, moved to the square, less the columns into which it wraps.
#define RIGHT_OF(s) ((0xfeU << (s) % 8 & 0xffU) * 0x0101010101010101U)
#define LEFT_OF(s) (((1U << (s) % 8) - 1) * 0x0101010101010101U)
#define UP(ray, s) ((uint64_t)(ray) << (s))
#define DOWN(ray, s) ((uint64_t)(ray) >> (63 - (s)))
#define RAYS(s)                                                                                    \
    {                                                                                              \
        {UP(0xfeU, s) & RIGHT_OF(s), UP(0x0002040810204080U, s) & LEFT_OF(s),                      \
         UP(0x0101010101010100U, s), UP(0x8040201008040200U, s) & RIGHT_OF(s)},                    \
        {                                                                                          \
            DOWN(0x7f00000000000000U, s) & LEFT_OF(s), DOWN(0x0102040810204000U, s) & RIGHT_OF(s), \
                DOWN(0x0080808080808080U, s), DOWN(0x0040201008040201U, s) & LEFT_OF(s)            \
        }                                                                                          \
    }
#define RAYS_4(s) RAYS(s), RAYS((s) + 1), RAYS((s) + 2), RAYS((s) + 3)
#define RAYS_16(s) RAYS_4(s), RAYS_4((s) + 4), RAYS_4((s) + 8), RAYS_4((s) + 12)

const Rays SQUARE_RAYS[SQUARES] = {RAYS_16(0), RAYS_16(16), RAYS_16(32), RAYS_16(48)};
