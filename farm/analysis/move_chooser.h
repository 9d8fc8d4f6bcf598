// One of our own players choosing one move at a time, for front ends such as the GTP server.
#pragma once

#include "farm/play/job.h"
#include "net/kernels.h"
#include "net/model.h"

typedef struct Thinker Thinker;

// `model` is borrowed, and NULL unless the player is a net. `stop` may be NULL.
Thinker *thinker_new(const Player *player, Model *model, const Kernels *kernels,
                     const atomic_bool *stop);
void thinker_free(Thinker *thinker);

// The board must have a legal move. Once *stop is set, the move means nothing.
int thinker_move(Thinker *thinker, Board board, int size, Random *random);

// A search builds on the one before if the board follows from it. This makes the next start afresh.
void thinker_forget(Thinker *thinker);

// What the latest move's search or solver made of the position, as margin_value() does for the
// mover. NaN if the player has no values.
float thinker_value(const Thinker *thinker);
