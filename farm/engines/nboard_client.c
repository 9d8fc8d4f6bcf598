#include "farm/engines/nboard_client.h"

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
           synchronise(io, error);
}

// A time for each move is a clock that holds that time and gains it again after each move.
static bool send_game(EngineIo *io, const Game *game, Error *error) {
    Buffer ggf = {0}, request = {0};
    ggf_format(&(TaggedGame){.game = *game}, &ggf);
    const char *text = buffer_text(&ggf), *board = strstr(text, "BO[");
    buffer_printf(&request, "set game %.*s", (int)(board - text), text);
    int seconds = (int)io->player.seconds;
    if (seconds > 0)
        buffer_printf(&request, "TI[%d:%02d/%d:%02d]", seconds / 60, seconds % 60, seconds / 60,
                      seconds % 60);
    buffer_printf(&request, "%s", board);
    bool ok = engine_io_send(io, buffer_text(&request), error);
    buffer_free(&ggf);
    buffer_free(&request);
    return ok;
}

bool nboard_client_move(EngineIo *io, const Game *game, int seen, int *square, Error *error) {
    (void)seen;
    if (!send_game(io, game, error) || !synchronise(io, error) ||
        !engine_io_request_move(io, "go", error))
        return false;
    const char *answer = await_word(io, "===", error);
    if (!answer)
        return false;
    // NTest puts slashes before the value and the time, and Edax spaces.
    char word[8];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(answer, "/ \t"), answer);
    *square = square_parse(word, game->now.size);
    return *square >= 0 || engine_io_fail(io, error, "answered 'go' with text that is not a move");
}

void nboard_client_quit(EngineIo *io) {
    Error ignored;
    engine_io_send(io, "quit", &ignored);
}
