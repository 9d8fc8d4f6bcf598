#include "farm/engines/gtp_client.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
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
        return engine_io_fail(io, FAULT_ILLEGAL, error, "answered '%s' with text that is not GTP",
                              request);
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
           (reply->accepted || engine_io_fail(io, FAULT_ILLEGAL, error, "refused '%s'", request));
}

static bool order(EngineIo *io, const char *request, Error *error) {
    Reply reply;
    return engine_io_send(io, request, error) && read_consent(io, request, &reply, error);
}

// A time for each move is byo-yomi with one stone a period, and no main time. Edax reads only the
// main time, as its time for each move; any other engine could add that to its periods.
static bool send_move_time(EngineIo *io, Error *error) {
    Reply reply;
    int seconds = (int)io->player.seconds;
    char request[48];
    snprintf(request, sizeof request, "time_settings %d %d 1", io->is_edax ? seconds : 0,
             MAX(seconds, 1));
    return ask(io, request, &reply, error);
}

// GTP itself has no increments. An engine without KataGo's command sees them in `time_left`.
static bool send_game_time(EngineIo *io, Error *error) {
    const Player *player = &io->player;
    char request[96];
    snprintf(request, sizeof request, "kata-time_settings fischer %.3f %.3f",
             (double)player->game_seconds, (double)player->increment);
    Reply reply = {0};
    if (io->knows_fischer && !ask(io, request, &reply, error))
        return false;
    snprintf(request, sizeof request, "time_settings %.0f 0 0", ceil((double)player->game_seconds));
    return reply.accepted || ask(io, request, &reply, error);
}

// GTP has whole seconds. Many engines take fractions too, and the others get them rounded down.
static bool send_time_left(EngineIo *io, Colour mover, double left, Error *error) {
    double said = io->needs_whole_seconds ? floor(MAX(left, 0)) : MAX(floor(left * 1e3), 1) / 1e3;
    char request[64];
    snprintf(request, sizeof request, "time_left %s %.*f %d", colour_word(mover),
             said == floor(said) ? 0 : 3, said, io->player.seconds > 0);
    Reply reply;
    if (!ask(io, request, &reply, error))
        return false;
    if (reply.accepted || said == floor(said))
        return true;
    io->needs_whole_seconds = true;
    return send_time_left(io, mover, left, error);
}

// Clocks are optional in GTP, so the engine may refuse them.
static bool send_clock(EngineIo *io, const MoveRequest *move, Error *error) {
    if (!player_has_clock(&io->player))
        return true;
    if (move->seen < 0 && !(io->player.seconds > 0 ? send_move_time : send_game_time)(io, error))
        return false;
    return send_time_left(io, move->game->now.mover, move->left, error);
}

static bool learn_dialect(EngineIo *io, Error *error) {
    Reply name = {0}, fischer = {0};
    if ((io->player.seconds > 0 && !ask(io, "name", &name, error)) ||
        (io->player.increment > 0 && !ask(io, "known_command kata-time_settings", &fischer, error)))
        return false;
    io->is_edax = name.accepted && strcasestr(name.text, "edax");
    io->knows_fischer = fischer.accepted && strcmp(fischer.text, "true") == 0;
    return true;
}

bool gtp_client_greet(EngineIo *io, int size, Error *error) {
    char request[32];
    snprintf(request, sizeof request, "boardsize %d", size);
    Reply reply;
    if (!ask(io, request, &reply, error))
        return false;
    if (!reply.accepted)
        return engine_io_fail(io, FAULT_ILLEGAL, error,
                              "does not play on %dx%d; choose another --size or engine", size,
                              size);
    return engine_io_initialise(io, order, error) && learn_dialect(io, error);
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

bool gtp_client_move(EngineIo *io, const MoveRequest *move, MoveReply *answer, Error *error) {
    const Game *game = move->game;
    if (!game_has_standard_start(game))
        return error_set(error, ERROR_INPUT,
                         "GTP cannot set up a position; use openings that are lists of moves from "
                         "the standard start, or an nboard: engine");
    Reply reply;
    if (move->seen < 0 && !order(io, "clear_board", error))
        return false;
    char request[32];
    snprintf(request, sizeof request, "genmove %s", colour_word(game->now.mover));
    if (!send_moves(io, game, MAX(move->seen, 0), error) || !send_clock(io, move, error) ||
        !engine_io_request_move(io, request, move->left, error) ||
        !read_consent(io, request, &reply, error))
        return false;
    if (strcasecmp(reply.text, "resign") == 0)
        return engine_io_fail(io, FAULT_RESIGNATION, error, "resigned");
    *answer = (MoveReply){square_parse(reply.text, game->now.size), NAN};
    return answer->square >= 0 ||
           engine_io_fail(io, FAULT_ILLEGAL, error, "answered '%s' with text that is not a move",
                          request);
}

void gtp_client_quit(EngineIo *io) {
    Error ignored;
    engine_io_send(io, "quit", &ignored);
}
