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

static bool read_reply(EngineIo *io, const char *request, Reply *reply, Error *error) {
    const char *line = engine_io_receive(io, error);
    while (line && !*line)
        line = engine_io_receive(io, error);
    if (!line)
        return false;
    if (*line != '=' && *line != '?')
        return engine_io_fail(io, error, "answered '%s' with text that is not GTP", request);
    reply->accepted = *line == '=';
    snprintf(reply->text, sizeof reply->text, "%s", line + 1 + strspn(line + 1, " \t"));
    while (line && *line)
        line = engine_io_receive(io, error);
    return line != NULL;
}

static bool ask(EngineIo *io, const char *request, Reply *reply, Error *error) {
    *reply = (Reply){0};
    return engine_io_send(io, request, error) && read_reply(io, request, reply, error);
}

// A refusal is an error.
static bool read_consent(EngineIo *io, const char *request, Reply *reply, Error *error) {
    *reply = (Reply){0};
    return read_reply(io, request, reply, error) &&
           (reply->accepted || engine_io_fail(io, error, "refused '%s'", request));
}

static bool order(EngineIo *io, const char *request, Error *error) {
    Reply reply;
    return engine_io_send(io, request, error) && read_consent(io, request, &reply, error);
}

// A time for each move is byo-yomi with one stone a period, and no main time. Edax reads only the
// main time, as its time for each move; any other engine could add that to its periods.
static bool send_time_settings(EngineIo *io, int seconds, Error *error) {
    Reply reply;
    if (!ask(io, "name", &reply, error))
        return false;
    bool is_edax = reply.accepted && strcasestr(reply.text, "edax");
    char request[48];
    snprintf(request, sizeof request, "time_settings %d %d 1", is_edax ? seconds : 0, seconds);
    return ask(io, request, &reply, error);
}

// Clocks are optional in GTP, so the engine may refuse them.
static bool send_clock(EngineIo *io, Colour mover, bool new_game, Error *error) {
    int seconds = (int)io->player.seconds;
    if (seconds == 0)
        return true;
    char request[48];
    snprintf(request, sizeof request, "time_left %s %d 1", colour_word(mover), seconds);
    Reply reply;
    return (!new_game || send_time_settings(io, seconds, error)) && ask(io, request, &reply, error);
}

bool gtp_client_greet(EngineIo *io, int size, Error *error) {
    char request[32];
    snprintf(request, sizeof request, "boardsize %d", size);
    Reply reply;
    if (!ask(io, request, &reply, error))
        return false;
    return reply.accepted ||
           engine_io_fail(io, error, "does not play on %dx%d; choose another --size or engine",
                          size, size);
}

static bool send_moves(EngineIo *io, const Game *game, int first, Error *error) {
    Position position = game_prefix(game, first).now;
    for (int i = first; i < game->length; i++) {
        char request[32];
        snprintf(request, sizeof request, "play %s %s", colour_word(position.mover),
                 square_text(game->moves[i], position.size).text);
        if (!order(io, request, error))
            return false;
        position_play(&position, game->moves[i]);
    }
    return true;
}

bool gtp_client_move(EngineIo *io, const Game *game, int seen, int *square, Error *error) {
    if (!game_has_standard_start(game))
        return error_set(error, ERROR_INPUT,
                         "GTP cannot set up a position; use openings that are lists of moves from "
                         "the standard start, or an nboard: engine");
    Reply reply;
    if (seen < 0 && !order(io, "clear_board", error))
        return false;
    char request[32];
    snprintf(request, sizeof request, "genmove %s", colour_word(game->now.mover));
    if (!send_moves(io, game, seen < 0 ? 0 : seen, error) ||
        !send_clock(io, game->now.mover, seen < 0, error) ||
        !engine_io_request_move(io, request, error) || !read_consent(io, request, &reply, error))
        return false;
    if (strcasecmp(reply.text, "resign") == 0)
        return engine_io_fail(io, error, "resigned, but games are played to the end");
    *square = square_parse(reply.text, game->now.size);
    return *square >= 0 ||
           engine_io_fail(io, error, "answered '%s' with text that is not a move", request);
}

void gtp_client_quit(EngineIo *io) {
    Error ignored;
    engine_io_send(io, "quit", &ignored);
}
