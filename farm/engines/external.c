#include "farm/engines/external.h"

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/tagged_game.h"
#include "farm/engines/gtp_client.h"
#include "farm/engines/nboard_client.h"

// What differs between protocols. See gtp_client.h for the contract.
typedef struct {
    bool (*greet)(EngineIo *io, int size, Error *error);
    bool (*move)(EngineIo *io, const Game *game, int seen, int *square, Error *error);
    void (*quit)(EngineIo *io);
} Protocol;

static const Protocol PROTOCOLS[PLAYER_KINDS] = {
    [PLAYER_GTP] = {gtp_client_greet, gtp_client_move, gtp_client_quit},
    [PLAYER_NBOARD] = {nboard_client_greet, nboard_client_move, nboard_client_quit},
};

struct ExternalEngine {
    const Protocol *protocol;
    EngineIo io;
    int seen; // the moves of this game that are on the engine's board; -1 before the first request
};

ExternalEngine *external_start_with_progress(const Player *player, int size,
                                             const atomic_bool *stop, _Atomic uint64_t *progress,
                                             Error *error) {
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
    external_close(engine);
    return NULL;
}

ExternalEngine *external_start(const Player *player, int size, const atomic_bool *stop,
                               Error *error) {
    return external_start_with_progress(player, size, stop, NULL, error);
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

// Names the position as a file of games would hold it.
static bool fail_in_game(const Game *game, Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        return false;
    Buffer text = {0};
    if (!game_has_standard_start(game)) {
        position_format(&game->start, 'X', "", &text);
        buffer_put_u8(&text, ';');
    }
    transcript_format(game, &text);
    error_prefix(error, "%s %s", game->length ? "after" : "at",
                 text.size ? buffer_text(&text) : "the start");
    buffer_free(&text);
    return false;
}

bool external_move(ExternalEngine *engine, const Game *game, int *square, Error *error) {
    if (!engine->protocol->move(&engine->io, game, engine->seen, square, error))
        return fail_in_game(game, error);
    Game after = *game;
    if (!game_play(&after, *square)) {
        engine_io_fail(&engine->io, error, "played the illegal move %s",
                       square_text(*square, game->now.size).text);
        return fail_in_game(game, error);
    }
    engine->seen = after.length;
    return true;
}
