// One of our own players choosing one move at a time, for front ends such as the GTP server.
#pragma once

#include "farm/play/job.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

typedef struct MoveChooser MoveChooser;

// `model` is borrowed, and NULL unless the player is a net. `stop` may be NULL.
MoveChooser *move_chooser_new(const Player *player, Model *model, const Kernels *kernels,
                              const atomic_bool *stop);
void move_chooser_free(MoveChooser *chooser);

// The board must have a legal move. Once *stop is set, the move means nothing.
int move_chooser_move(MoveChooser *chooser, Board board, int size, Random *random);

// A search builds on the one before if the board follows from it. This makes the next start afresh.
void move_chooser_forget(MoveChooser *chooser);

// What the latest move's search or solver made of the position, as margin_value() does for the
// mover. NaN if the player has no values.
float move_chooser_value(const MoveChooser *chooser);
