#include "farm/play/value_discs.h"

#include "engine/search/mcts.h"

float value_discs(float value, int size) {
    float sign = value < 0 ? -1 : 1;
    float low = 0;
    // Empty squares go to the winner, so every margin is even.
    for (int margin = 0; margin < size * size; margin += 2) {
        float high = margin_value(margin + 2, size);
        if (sign * value < high)
            return sign * ((float)margin + 2 * (sign * value - low) / (high - low));
        low = high;
    }
    return sign * (float)(size * size);
}
