#include "farm/engines/gtp_client.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "engine/formats/notation.h"

typedef struct {
    bool accepted;
    char text[32]; // the start of the first line
} Reply;

static const char *colour_word(Colour colour) {
    return colour == BLACK ? "black" : "white";
}

static bool read_reply(Dialogue *dialogue, const char *request, Reply *reply, Error *error) {
    const char *line = dialogue_receive(dialogue, error);
    while (line && !*line)
        line = dialogue_receive(dialogue, error);
    if (!line)
        return false;
    if (*line != '=' && *line != '?')
        return dialogue_fail(dialogue, error, "answered '%s' with text that is not GTP", request);
    reply->accepted = *line == '=';
    snprintf(reply->text, sizeof reply->text, "%s", line + 1 + strspn(line + 1, " \t"));
    while (line && *line)
        line = dialogue_receive(dialogue, error);
    return line != NULL;
}

static bool ask(Dialogue *dialogue, const char *request, Reply *reply, Error *error) {
    *reply = (Reply){0};
    return dialogue_send(dialogue, request, error) && read_reply(dialogue, request, reply, error);
}

// A refusal is an error.
static bool read_consent(Dialogue *dialogue, const char *request, Reply *reply, Error *error) {
    *reply = (Reply){0};
    return read_reply(dialogue, request, reply, error) &&
           (reply->accepted || dialogue_fail(dialogue, error, "refused '%s'", request));
}

static bool order(Dialogue *dialogue, const char *request, Error *error) {
    Reply reply;
    return dialogue_send(dialogue, request, error) &&
           read_consent(dialogue, request, &reply, error);
}

// A time for each move is byo-yomi with one stone a period, and no main time. Edax reads only the
// main time, as its time for each move; any other engine could add that to its periods.
static bool send_time_settings(Dialogue *dialogue, int seconds, Error *error) {
    Reply reply;
    if (!ask(dialogue, "name", &reply, error))
        return false;
    bool is_edax = reply.accepted && strcasestr(reply.text, "edax");
    char request[48];
    snprintf(request, sizeof request, "time_settings %d %d 1", is_edax ? seconds : 0, seconds);
    return ask(dialogue, request, &reply, error);
}

// Clocks are optional in GTP, so the engine may refuse them.
static bool send_clock(Dialogue *dialogue, Colour mover, bool new_game, Error *error) {
    int seconds = (int)dialogue->player.seconds;
    if (seconds == 0)
        return true;
    char request[48];
    snprintf(request, sizeof request, "time_left %s %d 1", colour_word(mover), seconds);
    Reply reply;
    return (!new_game || send_time_settings(dialogue, seconds, error)) &&
           ask(dialogue, request, &reply, error);
}

bool gtp_client_greet(Dialogue *dialogue, int size, Error *error) {
    char request[32];
    snprintf(request, sizeof request, "boardsize %d", size);
    Reply reply;
    if (!ask(dialogue, request, &reply, error))
        return false;
    return reply.accepted ||
           dialogue_fail(dialogue, error, "does not play on %dx%d; choose another --size or engine",
                         size, size);
}

static bool send_moves(Dialogue *dialogue, const Game *game, int first, Error *error) {
    Position position = game_prefix(game, first).now;
    for (int i = first; i < game->length; i++) {
        char request[32];
        snprintf(request, sizeof request, "play %s %s", colour_word(position.mover),
                 square_text(game->moves[i], position.size).text);
        if (!order(dialogue, request, error))
            return false;
        position_play(&position, game->moves[i]);
    }
    return true;
}

bool gtp_client_move(Dialogue *dialogue, const Game *game, int seen, int *square, Error *error) {
    if (!game_has_standard_start(game))
        return error_set(error, ERROR_INPUT,
                         "GTP cannot set up a position; use openings that are lists of moves from "
                         "the standard start, or an nboard: engine");
    Reply reply;
    if (seen < 0 && !order(dialogue, "clear_board", error))
        return false;
    char request[32];
    snprintf(request, sizeof request, "genmove %s", colour_word(game->now.mover));
    if (!send_moves(dialogue, game, seen < 0 ? 0 : seen, error) ||
        !send_clock(dialogue, game->now.mover, seen < 0, error) ||
        !dialogue_request_move(dialogue, request, error) ||
        !read_consent(dialogue, request, &reply, error))
        return false;
    if (strcasecmp(reply.text, "resign") == 0)
        return dialogue_fail(dialogue, error, "resigned, but games are played to the end");
    *square = square_parse(reply.text, game->now.size);
    return *square >= 0 ||
           dialogue_fail(dialogue, error, "answered '%s' with text that is not a move", request);
}

void gtp_client_quit(Dialogue *dialogue) {
    Error ignored;
    dialogue_send(dialogue, "quit", &ignored);
}
