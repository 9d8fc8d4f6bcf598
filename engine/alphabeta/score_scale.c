#include "engine/alphabeta/score_scale.h"

#include <math.h>

#include "base/memory.h"
#include "engine/search/mcts.h"

enum { TWO_DISCS = 24 }; // roughly

ScoreScale scale_of(int size) {
    ScoreScale scale = {.size = size};
    for (int margin = -SQUARES; margin <= SQUARES; margin++) {
        float value = margin_value(MIN(MAX(margin, -size * size), size * size), size);
        scale.finals[SQUARES + margin] = (int16_t)lrintf(SCORE_ONE * atanhf(value));
    }
    return scale;
}

int scale_margin_above(const ScoreScale *scale, int score) {
    int most = scale->size * scale->size;
    int margin = MIN(MAX(score / TWO_DISCS * 2, -most), most);
    while (margin > -most && scale_score(scale, margin - 2) > score)
        margin -= 2;
    while (margin <= most && scale_score(scale, margin) <= score)
        margin += 2;
    return margin;
}

int scale_margin(const ScoreScale *scale, int score) {
    int most = scale->size * scale->size, above = scale_margin_above(scale, score);
    if (above == -most || above > most)
        return MIN(above, most);
    return 2 * score > scale_score(scale, above) + scale_score(scale, above - 2) ? above
                                                                                 : above - 2;
}

float scale_value(const ScoreScale *scale, int score) {
    int margin = scale_margin(scale, score);
    return scale_score(scale, margin) == score ? margin_value(margin, scale->size)
                                               : tanhf((float)score / SCORE_ONE);
}
