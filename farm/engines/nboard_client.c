#include "farm/engines/nboard_client.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/formats/ggf.h"
#include "engine/formats/notation.h"
#include "engine/time_text.h"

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

// GGF's clocks have whole seconds, but its moves' times have fractions. So the mover's moves get
// the times that leave just what is on its clock. A time for each move is a clock that holds that
// time and gains it again after each move.
static void set_clock(TaggedGame *tagged, const Player *player, double left) {
    const double step = 0.001; // since a time of 0 may be taken for none
    const Game *game = &tagged->game;
    int plies[SQUARES], count = 0;
    Position position = game->start;
    for (int ply = 0; ply < game->length; position_play(&position, game->moves[ply++]))
        if (position.mover == game->now.mover)
            plies[count++] = ply;
    if (player->seconds > 0 && left == floor(left))
        count = 0;
    left = MAX(left, step);
    double increment = player->seconds > 0 ? ceil(left) : floor((double)player->increment);
    double start = count > 0 ? ceil(left + count * step) : MAX(floor(left), 1);
    for (int i = 0; i < count; i++)
        move_note_set(&tagged->notes, NOTE_SECONDS, plies[i],
                      increment + (i > 0 ? step : start - left - (count - 1) * step));
    tagged_game_set(tagged, TAG_CLOCK, clock_text(start, increment, 0).text);
}

static bool send_game(EngineIo *io, const MoveRequest *move, Error *error) {
    TaggedGame game = {.game = *move->game};
    if (player_has_clock(&io->player))
        set_clock(&game, &io->player, move->left);
    Buffer request = {0};
    buffer_printf(&request, "set game ");
    ggf_format(&game, &request);
    bool ok = engine_io_send(io, buffer_text(&request), error);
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
