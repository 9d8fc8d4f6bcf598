// The optimiser of the embedding's rows. It is included once for each instruction set.
#pragma once

#include <math.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "net/pattern/lanes.h"
#include "net/pattern/passes.h"

enum { PREFETCH_AHEAD = 6 };

// Chains together the uses of each row, and returns how many rows have any.
static int collect_uses(const RowUpdate *update, Uses *uses) {
    const RowGroup group = *update->group;
    size_t most = (size_t)update->examples * (size_t)group.slots + 1;
    Use *all = uses->uses = memory_reserve(uses->uses, &uses->capacity, most, sizeof(Use));
    int32_t *last_use = uses->last_use;
    int32_t *used_rows = uses->used_rows;
    int32_t count = 0;
    int rows = 0;
    for (int example = 0; example < update->examples; example++) {
        const Chunk *chunk = update->chunks[example / CHUNK];
        const Feature *features = chunk->features[example % CHUNK];
        int end = MIN(group.first_slot + group.slots, chunk->feature_counts[example % CHUNK]);
        for (int slot = group.first_slot; slot < end; slot++) {
            int row = (int)(features[slot] / 8) - group.first_row;
            __builtin_prefetch(last_use + row);
            all[++count] = (Use){row, (uint16_t)example, features[slot] % 8};
        }
    }
    // Until here `earlier` has held the row, whose entry of last_use was on its way from memory.
    for (int32_t use = 1; use <= count; use++) {
        int32_t row = used_rows[rows] = all[use].earlier;
        all[use].earlier = last_use[row];
        rows += last_use[row] == 0;
        last_use[row] = use;
    }
    return rows;
}

static inline void row_gradient(Chunk *const *chunks, const Use *uses, int32_t last, Lanes *sums) {
    for (const Use *use = uses + last; use != uses; use = uses + use->earlier) {
        const float *slopes = chunks[use->example / CHUNK]->slopes[use->example % CHUNK];
        // The order of the inverse symmetry undoes that of the forward pass.
        const uint8_t *order = EMBED_ORDER[EMBED_ORDER[use->symmetry][0] / EMBED_BLOCK];
        UNROLL(32)
        for (int j = 0; j < ROW_LANES; j++)
            sums[j] += ((const Lanes *)(slopes + order[j / BLOCK_LANES]))[j % BLOCK_LANES];
    }
}

static inline void row_step(Lanes *row, float *moment, const Lanes *gradient, float rate) {
    Lanes squares[SUM_LANES] = {{0}};
    UNROLL(16)
    for (int j = 0; j < ROW_LANES / 2; j++) {
        Lanes low = gradient[j], high = gradient[j + ROW_LANES / 2];
        squares[j % SUM_LANES] += low * low + high * high;
    }
    float square = lanes_sum(squares) / EMBED_WIDTH;
    *moment = ROW_DECAY * *moment + (1 - ROW_DECAY) * (square + ROW_FLOOR);
    float step = rate / sqrtf(*moment + ROW_FLOOR);
    UNROLL(32)
    for (int j = 0; j < ROW_LANES; j++)
        row[j] = lanes_clamp(row[j] - step * gradient[j], ROW_LIMIT);
}

static void update_rows(const RowUpdate *update, Uses *uses) {
    int count = collect_uses(update, uses);
    for (int i = 0; i < count; i++) {
        size_t row = (size_t)uses->used_rows[i];
        size_t ahead = (size_t)uses->used_rows[MIN(i + PREFETCH_AHEAD, count - 1)];
        row_prefetch(update->rows + ahead * EMBED_WIDTH);
        __builtin_prefetch(update->moments + ahead);
        Lanes gradient[ROW_LANES] = {{0}};
        row_gradient(update->chunks, uses->uses, uses->last_use[row], gradient);
        uses->last_use[row] = 0;
        if (!update->gradient) {
            row_step((Lanes *)update->rows + row * ROW_LANES, &update->moments[row], gradient,
                     update->rate);
            continue;
        }
        UNROLL(32)
        for (int j = 0; j < ROW_LANES; j++)
            ((Lanes *)update->gradient)[row * ROW_LANES + j] = gradient[j];
    }
}
