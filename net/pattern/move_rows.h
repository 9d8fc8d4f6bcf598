// The rows that stand for both sides' legal moves.
//
// In `pattern` a move's row depends only on its square. In `pattern2` it also tells which of the
// squares around it are empty, how many of the discs that it turns over will touch an empty square,
// and for the mover whether the other side could play there too. So the net can tell quiet moves.
#pragma once

#include "net/architecture/kind.h"
#include "net/pattern/move_table.h"

int move_rows_count(NetKind kind);
void move_rows_init(MoveRows *rows, NetKind kind, int first_row);

// Writes a feature for each of the mover's legal `moves` and each of the other side's. Returns how
// many that is.
int move_rows_find(const MoveRows *rows, Board board, uint64_t moves, Feature *features);
