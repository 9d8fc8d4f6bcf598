// A person's game against a player: the prompt, and what may be typed at it.
#pragma once

#include <stdio.h>

#include "cli/players/players.h"
#include "farm/analysis/analysis.h"
#include "farm/analysis/move_chooser.h"
#include "farm/engines/external.h"

// Everything is borrowed.
typedef struct {
    const Call *call;
    FILE *screen;
    Game game;
    Colour user;
    uint64_t seed; // of the opponent's choices
    const NamedPlayer *opponent;
    MoveChooser *chooser; // moves for the opponent, unless `outside` does
    ExternalEngine *outside;
    Analyst *coach;
    bool done;
    bool shown; // the board on the screen is up to date
} GamePrompt;

// Until `quit`, the end of the input or a failure. prompt->game is good in each case.
bool game_prompt_run(GamePrompt *prompt, Error *error);
