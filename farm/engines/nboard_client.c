#include "farm/engines/nboard_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/formats/ggf.h"
#include "engine/formats/notation.h"

// What follows the next line that starts with `word`, or NULL on failure.
static const char *await_word(Dialogue *dialogue, const char *word, Error *error) {
    for (const char *line; (line = dialogue_receive(dialogue, error));)
        if (strncmp(line, word, strlen(word)) == 0)
            return line + strlen(word) + strspn(line + strlen(word), " \t");
    return NULL;
}

// Once this returns, the engine has taken in all that was sent, and nothing old is left to read.
static bool synchronise(Dialogue *dialogue, Error *error) {
    char request[32];
    unsigned number = dialogue->requests;
    snprintf(request, sizeof request, "ping %u", number);
    if (!dialogue_send(dialogue, request, error))
        return false;
    for (const char *rest; (rest = await_word(dialogue, "pong", error));)
        if (strtoul(rest, NULL, 10) == number)
            return true;
    return false;
}

bool nboard_client_greet(Dialogue *dialogue, int size, Error *error) {
    if (size != NBOARD_SIZE)
        return error_set(error, ERROR_INPUT, "NBoard engines play on 8x8 only");
    char depth[32];
    snprintf(depth, sizeof depth, "set depth %d", dialogue->player.depth);
    return dialogue_send(dialogue, "nboard 2", error) && dialogue_send(dialogue, depth, error) &&
           synchronise(dialogue, error);
}

// A time for each move is a clock that holds that time and gains it again after each move.
static bool send_game(Dialogue *dialogue, const Game *game, Error *error) {
    Buffer ggf = {0}, request = {0};
    ggf_format(&(TaggedGame){.game = *game}, &ggf);
    const char *text = buffer_text(&ggf), *board = strstr(text, "BO[");
    buffer_printf(&request, "set game %.*s", (int)(board - text), text);
    int seconds = (int)dialogue->player.seconds;
    if (seconds > 0)
        buffer_printf(&request, "TI[%d:%02d/%d:%02d]", seconds / 60, seconds % 60, seconds / 60,
                      seconds % 60);
    buffer_printf(&request, "%s", board);
    bool ok = dialogue_send(dialogue, buffer_text(&request), error);
    buffer_free(&ggf);
    buffer_free(&request);
    return ok;
}

bool nboard_client_move(Dialogue *dialogue, const Game *game, int seen, int *square, Error *error) {
    (void)seen;
    if (!send_game(dialogue, game, error) || !synchronise(dialogue, error) ||
        !dialogue_request_move(dialogue, "go", error))
        return false;
    const char *answer = await_word(dialogue, "===", error);
    if (!answer)
        return false;
    // NTest puts slashes before the value and the time, and Edax spaces.
    char word[8];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(answer, "/ \t"), answer);
    *square = square_parse(word, game->now.size);
    return *square >= 0 ||
           dialogue_fail(dialogue, error, "answered 'go' with text that is not a move");
}

void nboard_client_quit(Dialogue *dialogue) {
    Error ignored;
    dialogue_send(dialogue, "quit", &ignored);
}
