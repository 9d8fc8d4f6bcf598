// The engine's side of GTP 2 for Othello. It is fed bytes and does no I/O.
#pragma once

#include "engine/game.h"
#include "farm/servers/gtp_clock.h"

enum { GTP_MAX_LINE = 4096 }; // not counting a comment

typedef struct {
    // A legal move for a position that has one, or -1 if interrupted, which ends the server.
    // `clock` is the mover's, or NULL.
    int (*choose)(void *context, const Game *game, const GameClock *clock);
    bool (*plays_on)(void *context, int size); // asked of valid sizes only
    void *context;
} GtpEngine;

typedef struct {
    GtpEngine engine;
    Game game;
    uint32_t passes[SQUARES + 1]; // those spoken after each number of moves, for `undo`
    GtpClock clocks[2];           // by colour
    char line[GTP_MAX_LINE + 1];
    size_t length;
    bool in_comment, too_long;
    bool stale; // the controller sent a position that was refused, so `game` is not what it means
    bool done;  // after `quit` or an interruption; further input is ignored
} GtpServer;

void gtp_server_init(GtpServer *server, GtpEngine engine, int size);

// Takes one byte of input. If that ends a command, its whole reply is appended.
void gtp_server_feed(GtpServer *server, char byte, Buffer *reply);
