#include "cli/output/score_json.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"

void json_add_elo(cJSON *parent, EloEstimate elo) {
    json_add_real(parent, "elo", elo.elo);
    json_add_real(parent, "elo_low", elo.low);
    json_add_real(parent, "elo_high", elo.high);
}

void json_add_score(cJSON *parent, const MatchScore *score) {
    json_add_count(parent, "games", score->games);
    json_add_count(parent, "wins", score->wins);
    json_add_count(parent, "draws", score->draws);
    json_add_count(parent, "losses", score->losses);
    json_add_real(parent, "score", match_score(score));
    json_add_elo(parent, match_elo(score));
    json_add_real(parent, "superiority", match_superiority(score));
    cJSON *pairs = cJSON_CreateArray();
    for (size_t i = 0; i < COUNT_OF(score->pentanomial); i++)
        json_add_count(pairs, NULL, score->pentanomial[i]);
    json_add(parent, "pentanomial", pairs);
    json_add_real(parent, "mean_margin", match_mean_margin(score));
}

cJSON *sprt_json(const Sprt *sprt, const MatchStanding *standing) {
    if (!sprt_is_set(sprt))
        return cJSON_CreateNull();
    cJSON *result = cJSON_CreateObject();
    json_add_real(result, "llr", sprt_llr(sprt, &standing->score));
    json_add_text(result, "verdict", verdict_name(standing->verdict));
    json_add_real(result, "lower_bound", sprt_lower(sprt));
    json_add_real(result, "upper_bound", sprt_upper(sprt));
    json_add_real(result, "elo0", sprt->elo0);
    json_add_real(result, "elo1", sprt->elo1);
    json_add_real(result, "alpha", sprt->alpha);
    json_add_real(result, "beta", sprt->beta);
    return result;
}

EloText elo_text(const MatchScore *score) {
    EloEstimate elo = match_elo(score);
    EloText result;
    // Adding zero turns a rounded -0 into +0.
    snprintf(result.text, sizeof result.text, "%+.0f [%+.0f, %+.0f]", round(elo.elo) + 0.0,
             round(elo.low) + 0.0, round(elo.high) + 0.0);
    return result;
}
