// One of our own players choosing one move at a time, for front ends such as the GTP server.
#pragma once

#include "engine/time_control.h"
#include "farm/play/job.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

typedef struct MoveChooser MoveChooser;

// `model` is borrowed, and NULL unless the player is a net. `stop` may be NULL.
MoveChooser *move_chooser_new(const Player *player, Model *model, const Kernels *kernels,
                              const atomic_bool *stop, Error *error);
void move_chooser_free(MoveChooser *chooser);

// From now on, an alpha-beta search draws its first moves from those that are about as good as the
// best.
void move_chooser_vary(MoveChooser *chooser);

// The board must have a legal move. `clock` is the controller's, or NULL. Once *stop is set, the
// move means nothing.
int move_chooser_move(MoveChooser *chooser, Board board, int size, const GameClock *clock,
                      Random *random);

// A search builds on the one before if the board follows from it. This makes the next start afresh,
// with a full clock.
void move_chooser_forget(MoveChooser *chooser);

// What the latest move's search or solver made of the position, as margin_value() does for the
// mover. NaN if the player has no values.
float move_chooser_value(const MoveChooser *chooser);
