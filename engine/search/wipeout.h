// Good play keeps few discs early on, and a net that has only met good play does not expect to lose
// them all. This small exact search guards against that.
#pragma once

#include "engine/board.h"

// Whether the mover can take all of the other's discs within a few moves, whatever the replies.
// True is certain; false only means that no short way was found.
bool wipeout_is_forced(Board board, int size);

// The same with a longer and wider search.
bool wipeout_is_forced_later(Board board, int size);
