#include "farm/stats/match.h"

void match_add(MatchScore *match, int margin) {
    int half_points = margin > 0 ? 2 : margin == 0 ? 1 : 0;
    match->wins += margin > 0;
    match->draws += margin == 0;
    match->losses += margin < 0;
    match->margin_sum += margin;
    if (match->games++ % 2 == 0)
        match->pending = half_points;
    else
        match->pentanomial[match->pending + half_points]++;
}

double match_score(const MatchScore *match) {
    if (match->games == 0)
        return 0.5;
    return ((double)match->wins + 0.5 * (double)match->draws) / (double)match->games;
}
