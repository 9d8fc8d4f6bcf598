#include "farm/engines/external.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/tagged_game.h"
#include "farm/engines/gtp_client.h"
#include "farm/engines/nboard_client.h"

// What differs between protocols. See gtp_client.h for the contract.
typedef struct {
    bool (*greet)(EngineIo *io, int size, Error *error);
    bool (*move)(EngineIo *io, const MoveRequest *move, MoveReply *answer, Error *error);
    void (*quit)(EngineIo *io);
} Protocol;

static const Protocol PROTOCOLS[PLAYER_KINDS] = {
    [PLAYER_GTP] = {gtp_client_greet, gtp_client_move, gtp_client_quit},
    [PLAYER_NBOARD] = {nboard_client_greet, nboard_client_move, nboard_client_quit},
};

static const float LEAST_SECONDS = 1e-6F; // since 0 stands for a move by another

struct ExternalEngine {
    const Protocol *protocol;
    EngineIo io;
    int seen; // the moves of this game that are on the engine's board; -1 before the first request
    float seconds[SQUARES]; // by ply, what its moves took; 0 for other moves
    MoveReport last;
};

ExternalEngine *external_start_with_progress(const Player *player, int size,
                                             const atomic_bool *stop, _Atomic uint64_t *progress,
                                             Fault *fault, Error *error) {
    ExternalEngine *engine = memory_new(1, sizeof *engine);
    engine->protocol = &PROTOCOLS[player->kind];
    engine->seen = -1;
    if (engine_io_open(&engine->io, player, (Wait){.stop = stop, .ticks = progress}, error)) {
        if (engine->protocol->greet(&engine->io, size, error))
            return engine;
        // Whatever fails this early is a wrong command or size, and another try will not help.
        if (error->kind == ERROR_SYSTEM)
            error->kind = ERROR_INPUT;
    }
    *fault = engine->io.fault;
    external_close(engine);
    return NULL;
}

ExternalEngine *external_start(const Player *player, int size, const atomic_bool *stop,
                               Error *error) {
    return external_start_with_progress(player, size, stop, NULL, &(Fault){0}, error);
}

void external_close(ExternalEngine *engine) {
    if (!engine)
        return;
    if (engine->io.process && !engine->io.failed)
        engine->protocol->quit(&engine->io);
    engine_io_close(&engine->io);
    free(engine);
}

void external_new_game(ExternalEngine *engine) {
    engine->seen = -1;
}

void external_set_clocks(ExternalEngine *engine, const Player *player) {
    engine->io.player = *player;
}

MoveReport external_last_move(const ExternalEngine *engine) {
    return engine->last;
}

const Fault *external_fault(const ExternalEngine *engine) {
    return &engine->io.fault;
}

void game_quote(const Game *game, Buffer *text) {
    if (!game_has_standard_start(game)) {
        position_format(&game->start, 'X', "", text);
        buffer_put_u8(text, ';');
    }
    transcript_format(game, text);
}

static bool fail_in_game(const Game *game, Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        return false;
    Buffer text = {0};
    game_quote(game, &text);
    error_prefix(error, "%s %s", game->length ? "after" : "at",
                 text.size ? buffer_text(&text) : "the start");
    buffer_free(&text);
    return false;
}

// On the mover's clock. One engine may play both colours.
static double time_left(const ExternalEngine *engine, const Game *game) {
    const Player *player = &engine->io.player;
    if (player->game_seconds == 0)
        return player->seconds;
    double left = player->game_seconds;
    Position position = game->start;
    for (int ply = 0; ply < game->length; position_play(&position, game->moves[ply++]))
        if (position.mover == game->now.mover && engine->seconds[ply] > 0)
            left += player->increment - engine->seconds[ply];
    return left;
}

bool external_move(ExternalEngine *engine, const Game *game, int *square, Error *error) {
    EngineIo *io = &engine->io;
    if (engine->seen < 0)
        memset(engine->seconds, 0, sizeof engine->seconds);
    MoveRequest request = {game, engine->seen, time_left(engine, game)};
    MoveReply reply = {0};
    bool answered = engine->protocol->move(io, &request, &reply, error);
    float seconds = MAX((float)(clock_seconds() - io->sent), LEAST_SECONDS);
    engine->last = (MoveReport){seconds, reply.value};
    if (!answered)
        return fail_in_game(game, error);
    Game after = *game;
    if (io->on_clock && seconds > request.left + io->player.grace)
        engine_io_fail_late(io, error);
    else if (!game_play(&after, reply.square))
        engine_io_fail(io, FAULT_ILLEGAL, error, "played the illegal move %s",
                       square_text(reply.square, game->now.size).text);
    if (io->failed)
        return fail_in_game(game, error);
    *square = reply.square;
    engine->seconds[game->length] = seconds;
    engine->seen = after.length;
    return true;
}
