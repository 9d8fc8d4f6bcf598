#include "net/train/round.h"

#include "base/memory.h"
#include "base/portable_math.h"

_Static_assert((int)CHANGE_LINE == (int)EMBED_WIDTH, "a row is a line");

static const float LEVELS_PER_E = 12; // a step is then right to 2%

SnapshotShape snapshot_shape(size_t rows) {
    size_t levels_at = sizeof(DenseWeights) + rows * EMBED_WIDTH;
    return (SnapshotShape){sizeof(DenseWeights), levels_at, levels_at + rows};
}

uint8_t level_of_moment(float moment) {
    float level = LEVELS_PER_E * portable_log(1 + moment / ROW_FLOOR) + 0.5F;
    return (uint8_t)(int)MIN(level, UINT8_MAX);
}

float moment_of_level(uint8_t level) {
    return ROW_FLOOR * (portable_exp((float)level / LEVELS_PER_E) - 1);
}

static size_t lines_for(size_t numbers) {
    return (numbers + CHANGE_LINE - 1) / CHANGE_LINE;
}

ChangeShape change_shape(size_t rows) {
    size_t dense = lines_for(DENSE_WEIGHTS), per_row = lines_for(rows);
    return (ChangeShape){dense, dense + per_row, dense + 2 * per_row, dense + 2 * per_row + rows};
}

float moment_unit(uint8_t level) {
    return (moment_of_level(level) + ROW_FLOOR) / 128;
}
