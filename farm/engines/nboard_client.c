#include "farm/engines/nboard_client.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/formats/ggf.h"
#include "engine/formats/notation.h"

// What follows the next line that starts with `word`, or NULL on failure.
static const char *await_word(EngineIo *io, const char *word, Error *error) {
    for (const char *line; (line = engine_io_receive(io, error));)
        if (strncmp(line, word, strlen(word)) == 0)
            return line + strlen(word) + strspn(line + strlen(word), " \t");
    return NULL;
}

// Once this returns, the engine has taken in all that was sent, and nothing old is left to read.
static bool synchronise(EngineIo *io, Error *error) {
    char request[32];
    unsigned number = io->requests;
    snprintf(request, sizeof request, "ping %u", number);
    if (!engine_io_send(io, request, error))
        return false;
    for (const char *rest; (rest = await_word(io, "pong", error));)
        if (strtoul(rest, NULL, 10) == number)
            return true;
    return false;
}

bool nboard_client_greet(EngineIo *io, int size, Error *error) {
    if (size != NBOARD_SIZE)
        return error_set(error, ERROR_INPUT, "NBoard engines play on 8x8 only");
    char depth[32];
    snprintf(depth, sizeof depth, "set depth %d", io->player.depth);
    return engine_io_send(io, "nboard 2", error) && engine_io_send(io, depth, error) &&
           engine_io_initialise(io, engine_io_send, error) && synchronise(io, error);
}

// As GGF has it: 1:05, or 0:00.250.
static void put_duration(double seconds, Buffer *text) {
    long thousandths = lrint(1e3 * seconds);
    buffer_printf(text, "%ld:%02ld", thousandths / 60000, thousandths / 1000 % 60);
    if (thousandths % 1000)
        buffer_printf(text, ".%03ld", thousandths % 1000);
}

// A time for each move is a clock that holds that time and gains it again after each move. On a
// game's clock, the engine's moves say what they took.
static bool send_game(EngineIo *io, const MoveRequest *move, Error *error) {
    const Player *player = &io->player;
    TaggedGame game = {.game = *move->game};
    Buffer ggf = {0}, request = {0};
    ggf_format(&game, &ggf);
    const char *text = buffer_text(&ggf), *board = strstr(text, "BO[");
    buffer_printf(&request, "set game %.*s", (int)(board - text), text);
    if (player_has_clock(player)) {
        buffer_printf(&request, "TI[");
        put_duration(player->seconds + player->game_seconds, &request);
        buffer_printf(&request, "/");
        put_duration(player->seconds + player->increment, &request);
        buffer_printf(&request, "]");
    }
    buffer_printf(&request, "%s", board);
    bool ok = engine_io_send(io, buffer_text(&request), error);
    buffer_free(&ggf);
    buffer_free(&request);
    return ok;
}

bool nboard_client_move(EngineIo *io, const MoveRequest *move, MoveReply *answer, Error *error) {
    if (!send_game(io, move, error) || !synchronise(io, error) ||
        !engine_io_request_move(io, "go", move->left, error))
        return false;
    const char *text = await_word(io, "===", error);
    if (!text)
        return false;
    // NTest puts slashes before the value and the time, and Edax spaces.
    char word[8], *end;
    size_t length = strcspn(text, "/ \t");
    snprintf(word, sizeof word, "%.*s", (int)length, text);
    const char *value_text = text + length + (text[length] == '/');
    float value = strtof(value_text, &end);
    *answer = (MoveReply){square_parse(word, NBOARD_SIZE), end > value_text ? value : NAN};
    if (strcasecmp(word, "resign") == 0)
        return engine_io_fail(io, FAULT_RESIGNATION, error, "resigned");
    return answer->square >= 0 ||
           engine_io_fail(io, FAULT_ILLEGAL, error, "answered 'go' with text that is not a move");
}

void nboard_client_quit(EngineIo *io) {
    Error ignored;
    engine_io_send(io, "quit", &ignored);
}
