// The engine's side of NBoard 2. It is fed lines and does no I/O.
#pragma once

#include "engine/game.h"
#include "farm/analysis/analysis.h"
#include "farm/servers/nboard_clock.h"

enum { NBOARD_MAX_LINE = 65536 };

typedef struct {
    // Both get a position that has a move. If cut short, they give -1 and false. An analysis
    // without moves means that the player has no values here. `clock` is the mover's, or NULL.
    int (*choose)(void *context, const Position *position, const GameClock *clock);
    bool (*rank)(void *context, const Position *position, Inquiry inquiry, Analysis *analysis);
    void (*set_depth)(void *context, int depth);
    bool (*check_game)(void *context, const Game *game, Error *error); // whether it can play it
    void (*say)(void *context, const char *line);                      // without a line ending
    void *context;
} NboardEngine;

typedef struct {
    NboardEngine engine;
    Game game;
    NboardClock clock;
    bool pass_due;        // games pass by themselves, but the GUI has not made this pass yet
    bool opens_with_pass; // the GUI's game has a pass before game.start
    bool stale;           // a game or move was refused, so `game` is not what the GUI shows
    bool done;            // after `quit`
} NboardServer;

NboardServer nboard_server_make(NboardEngine engine, int size);

// Carries out one line, without its LF. After a game or move that is refused, so is whatever needs
// a position, until a game is taken.
void nboard_server_handle(NboardServer *server, const char *line, size_t length);

// Whether input that has not been handled yet holds a whole `ping` line.
bool nboard_has_ping(const char *input, size_t size);
