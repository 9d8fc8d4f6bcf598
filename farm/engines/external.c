#include "farm/engines/external.h"

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "engine/formats/tagged_game.h"
#include "farm/engines/gtp_client.h"
#include "farm/engines/nboard_client.h"

// What differs between protocols. See gtp_client.h for the contract.
typedef struct {
    bool (*greet)(Dialogue *dialogue, int size, Error *error);
    bool (*move)(Dialogue *dialogue, const Game *game, int seen, int *square, Error *error);
    void (*quit)(Dialogue *dialogue);
} Protocol;

static const Protocol PROTOCOLS[PLAYER_KINDS] = {
    [PLAYER_GTP] = {gtp_client_greet, gtp_client_move, gtp_client_quit},
    [PLAYER_NBOARD] = {nboard_client_greet, nboard_client_move, nboard_client_quit},
};

struct Outside {
    const Protocol *protocol;
    Dialogue dialogue;
    int seen; // the moves of this game that are on the engine's board; -1 before the first request
};

Outside *outside_start_with_progress(const Player *player, int size, const atomic_bool *stop,
                                     _Atomic uint64_t *progress, Error *error) {
    Outside *engine = memory_new(1, sizeof *engine);
    engine->protocol = &PROTOCOLS[player->kind];
    engine->seen = -1;
    if (dialogue_open(&engine->dialogue, player, (Wait){.stop = stop, .ticks = progress}, error)) {
        if (engine->protocol->greet(&engine->dialogue, size, error))
            return engine;
        // Whatever fails this early is a wrong command or size, and another try will not help.
        if (error->kind == ERROR_SYSTEM)
            error->kind = ERROR_INPUT;
    }
    outside_close(engine);
    return NULL;
}

Outside *outside_start(const Player *player, int size, const atomic_bool *stop, Error *error) {
    return outside_start_with_progress(player, size, stop, NULL, error);
}

void outside_close(Outside *engine) {
    if (!engine)
        return;
    if (engine->dialogue.process && !engine->dialogue.failed)
        engine->protocol->quit(&engine->dialogue);
    dialogue_close(&engine->dialogue);
    free(engine);
}

void outside_new_game(Outside *engine) {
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

bool outside_move(Outside *engine, const Game *game, int *square, Error *error) {
    if (!engine->protocol->move(&engine->dialogue, game, engine->seen, square, error))
        return fail_in_game(game, error);
    Game after = *game;
    if (!game_play(&after, *square)) {
        dialogue_fail(&engine->dialogue, error, "played the illegal move %s",
                      square_text(*square, game->now.size).text);
        return fail_in_game(game, error);
    }
    engine->seen = after.length;
    return true;
}
