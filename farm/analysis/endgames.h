// Solves a list of endgames on several threads: large ones together, and small ones side by side.
#pragma once

#include "engine/alphabeta/deepening.h"
#include "engine/game.h"

typedef struct {
    const Evaluator *evaluator; // orders the moves; may be NULL, unless the proof is selective
    Proof proof;
    int threads;
    const atomic_bool *stop;
} EndgameSetup;

typedef struct Endgames Endgames;

Endgames *endgames_new(const EndgameSetup *setup, Error *error);
void endgames_free(Endgames *endgames);

// Solves the first few positions, and returns how many: at least one, unless *stop was set.
size_t endgames_solve(Endgames *endgames, const Position *positions, size_t count,
                      Solution *solutions);

uint64_t endgames_nodes(const Endgames *endgames);
