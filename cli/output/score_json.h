// How results give a score: its keys, and its Elo as text.
#pragma once

#include "base/json.h"
#include "farm/games/match_tally.h"

void json_add_elo(cJSON *parent, EloEstimate elo); // `elo`, `elo_low` and `elo_high`

// The counts, the score, the Elo, `superiority`, `pentanomial` and `mean_margin`.
void json_add_score(cJSON *parent, const MatchScore *score);

cJSON *sprt_json(const Sprt *sprt, const MatchStanding *standing); // null without a test

typedef struct {
    char text[64];
} EloText;

EloText elo_text(const MatchScore *score); // "+56 [+28, +83]"
