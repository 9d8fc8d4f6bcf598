// `flipfarm gtp`: act as an engine that speaks the Go Text Protocol.
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/players/players.h"
#include "farm/analysis/move_chooser.h"
#include "farm/servers/gtp_server.h"

enum { TICK_MILLISECONDS = 100 }; // how often a wait for input looks at the stop flag

typedef struct {
    const Call *call;
    NamedPlayer named;
    MoveChooser *chooser;
    uint64_t moves_chosen;
} Engine;

static int choose(void *context, const Game *game, const GameClock *clock) {
    Engine *engine = context;
    Random random = random_stream(engine->call->common.seed, engine->moves_chosen++, 0);
    int square =
        move_chooser_move(engine->chooser, game->now.board, game->now.size, clock, &random);
    return *engine->call->stop ? -1 : square;
}

static bool plays_on(void *context, int size) {
    const Engine *engine = context;
    Error ignored;
    return engine->named.model ? model_board_size(engine->named.model) == size
                               : player_check_servable(&engine->named, size, &ignored);
}

// Each reply goes out at once, since the controller waits for it.
static bool answer(GtpServer *server, const char *input, size_t size, Error *error) {
    Buffer reply = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < size; i++) {
        gtp_server_feed(server, input[i], &reply);
        if (reply.size && (fputs(buffer_text(&reply), stdout) == EOF || fflush(stdout) != 0))
            ok = error_errno(error, "cannot write to standard output");
        buffer_clear(&reply);
    }
    buffer_free(&reply);
    return ok;
}

static bool serve(GtpServer *server, const atomic_bool *stop, Error *error) {
    while (!server->done && !*stop) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, TICK_MILLISECONDS) <= 0)
            continue;
        char input[GTP_MAX_LINE];
        ssize_t size = read(STDIN_FILENO, input, sizeof input);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return error_errno(error, "cannot read standard input");
        // The last line needs no line ending.
        if (size == 0)
            return answer(server, "\n", 1, error);
        if (size > 0 && !answer(server, input, (size_t)size, error))
            return false;
    }
    return true;
}

static bool run(const Call *call, Error *error) {
    if (call->common.json)
        return error_set(error, ERROR_INPUT, "this command answers in GTP; leave out --json");
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    Engine engine = {.call = call};
    int size;
    if (!kernels || !players_load_for_people(call, call->arguments.items, 1, PLAYING_PACE,
                                             &engine.named, &size, error))
        return false;
    if (player_check_servable(&engine.named, size, error))
        engine.chooser =
            move_chooser_new(&engine.named.player, engine.named.model, kernels, call->stop, error);
    bool ok = engine.chooser != NULL;
    if (ok) {
        GtpServer server;
        gtp_server_init(&server, (GtpEngine){choose, plays_on, &engine}, size);
        ok = serve(&server, call->stop, error);
        move_chooser_free(engine.chooser);
    }
    players_free(&engine.named, 1);
    return keep_going(call->stop, error) && ok;
}

const Command gtp_command = {
    .name = "gtp",
    .summary = "Act as an engine that speaks the Go Text Protocol",
    .usage = "PLAYER",
    .details = "Reads GTP 2 commands from standard input until `quit` or the end of the input. "
               "Passes may be sent or left out, and komi is ignored. A net obeys the controller's "
               "clock. Without that, or a budget in its name, it takes a second a move.",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes_players = true,
    .ignores = "json worker",
    .examples =
        {
            {"gtp run", "A run's best net on every core, for a GUI or a match program"},
            {"gtp run,time=100ms,threads=1", "Faster, and on one core"},
            {"gtp run,sims=400,exact=12", "The same games every time"},
            {"gtp perfect --size 4", "Perfect play on 4x4"},
        },
    .run = run,
};
