// Positions and games: boards with colours, and passes made automatically.
#pragma once

#include "base/bytes.h"
#include "engine/board.h"

typedef enum { BLACK, WHITE } Colour;

typedef struct {
    Board board; // seen by `mover`
    Colour mover;
    int size;
} Position;

Position position_start(int size);
uint64_t position_moves(const Position *position);
uint64_t position_discs(const Position *position, Colour colour);
bool position_is_over(const Position *position);
int position_margin(const Position *position, Colour colour); // see board_margin()

// Passes if the mover has no move and the other player has one. Returns the legal moves after that.
uint64_t position_settle(Position *position);

// Plays a legal move and settles, so the same colour may be to move again.
uint64_t position_play(Position *position, int square);

// Both positions are settled: `now` has no moves only when the game is over.
typedef struct {
    Position start, now;
    int length;
    uint8_t moves[SQUARES]; // passes left out
} Game;

Game game_start(int size);
Game game_from(Position start);

// False, with the game unchanged, if the move is illegal or not a square.
bool game_play(Game *game, int square);

// The game after its first `length` moves.
Game game_prefix(const Game *game, int length);

bool game_has_standard_start(const Game *game);

void game_encode(const Game *game, Buffer *out);

// False unless the start and every move are legal. `choices`, unless NULL, gets the number of legal
// moves at each ply.
bool game_decode(Reader *reader, Game *game, uint8_t *choices);
