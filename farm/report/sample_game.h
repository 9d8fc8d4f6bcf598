// A game as the report's board needs it, so that the page need not know the rules.
#pragma once

#include "base/json.h"
#include "engine/game.h"
#include "net/model.h"

// The net whose opinions are shown. Without a model there are none.
typedef struct {
    const Model *model;
    const Kernels *kernels;
} Commentator;

// `title`, `black`, `white`, `size`, Black's `margin`, and the `positions` from first to last. Each
// has `discs` by rows, `mover`, `value` for Black, the move `played`, and the legal `moves` with
// their `square`, `value` for the mover and `prior`. Values are in discs.
cJSON *sample_game_json(const Game *game, const char *title, const char *black, const char *white,
                        Commentator commentator);
