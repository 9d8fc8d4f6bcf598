// `flipfarm nboard`: act as an engine for the NBoard GUI.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/players/players.h"
#include "cli/terminal/review.h"
#include "engine/simple_players.h"
#include "farm/analysis/move_chooser.h"
#include "farm/protocol/channel.h"
#include "farm/servers/nboard_server.h"

enum {
    TICK_MILLISECONDS = 20,  // how often a wait looks at the stop flag and the clock
    PING_MILLISECONDS = 250, // a ping waits this long, so that a quick search still answers
    MAX_UNREAD_BYTES = 1 << 20,
    SIMULATIONS_PER_DEPTH = 100,
};

static const float MOST_DEPTH_SECONDS = 10; // for a move at the GUI's depth

typedef struct {
    const Call *call;
    NamedPlayer named;
    const Kernels *kernels;
    MoveChooser *chooser;
    Analyst *analyst;
    uint64_t moves_chosen;
    atomic_bool cut;  // stops the present search
    int write_errno;  // of the first line that could not be written
    bool is_outdated; // the searchers are for another depth
} Engine;

static void engine_drop_searchers(Engine *engine) {
    move_chooser_free(engine->chooser);
    analyst_free(engine->analyst);
    engine->chooser = NULL;
    engine->analyst = NULL;
}

static bool engine_make_searchers(Engine *engine, Error *error) {
    const NamedPlayer *named = &engine->named;
    engine_drop_searchers(engine);
    engine->is_outdated = false;
    engine->chooser =
        move_chooser_new(&named->player, named->model, engine->kernels, &engine->cut, error);
    if (engine->chooser)
        engine->analyst = named_analyst(named, 0, engine->kernels, &engine->cut, error);
    return engine->analyst != NULL;
}

static int choose(void *context, const Position *position, const GameClock *clock) {
    Engine *engine = context;
    Random random = random_stream(engine->call->common.seed, engine->moves_chosen++, 0);
    int square =
        move_chooser_move(engine->chooser, position->board, position->size, clock, &random);
    return engine->cut ? -1 : square;
}

static bool rank(void *context, const Position *position, Inquiry inquiry, Analysis *analysis) {
    Engine *engine = context;
    Error cut;
    analysis->count = 0;
    return !analyst_has_values(engine->analyst, position->board, position->size) ||
           analyst_rank(engine->analyst, position->board, position->size, inquiry, analysis, &cut);
}

static void set_depth(void *context, int depth) {
    Engine *engine = context;
    Player *player = &engine->named.player;
    if (engine->named.has_budget)
        return;
    if (player_uses_alphabeta(&engine->named)) {
        player->depth = depth;
        player->seconds = MOST_DEPTH_SECONDS;
    } else if (player->kind == PLAYER_NET) {
        player->search.simulations = depth * SIMULATIONS_PER_DEPTH;
        player->seconds = 0;
    } else if (player->kind == PLAYER_MINIMAX) {
        player->depth = MIN(depth, MAX_MINIMAX_DEPTH);
    }
    engine->is_outdated = true;
}

static bool check_game(void *context, const Game *game, Error *error) {
    const NamedPlayer *named = &((const Engine *)context)->named;
    int size = game->now.size, own = named->model ? model_board_size(named->model) : size;
    if (own != size)
        return error_set(error, ERROR_INPUT, "this net plays on %dx%d only", own, own);
    return player_check_reach(named, board_empties(game->now.board, size), error);
}

// Each line goes out at once, since the GUI waits for it.
static void say(void *context, const char *line) {
    Engine *engine = context;
    if (!engine->write_errno && (puts(line) == EOF || fflush(stdout) != 0))
        engine->write_errno = errno;
}

// Lines are carried out in order on a second thread, while this one reads on and looks for a ping.
typedef struct {
    Engine *engine;
    NboardServer server;
    Buffer unread, line;
    bool ended;          // the input has
    int read_errno;      // why, if by a failure
    double ping_arrived; // 0 unless one is in `unread`
    int waker;           // woken when the line has been carried out
} Session;

// Returns whether the waker was woken.
static bool session_wait(Session *session) {
    bool reading = !session->ended && session->unread.size < MAX_UNREAD_BYTES;
    struct pollfd waits[] = {{.fd = reading ? STDIN_FILENO : -1, .events = POLLIN},
                             {.fd = session->waker, .events = POLLIN}};
    if (poll(waits, COUNT_OF(waits), TICK_MILLISECONDS) > 0 && waits[0].revents) {
        char input[4096];
        ssize_t size = read(STDIN_FILENO, input, sizeof input);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            session->read_errno = errno;
        session->ended = size == 0 || session->read_errno;
        if (size > 0)
            buffer_put(&session->unread, input, (size_t)size);
        else if (session->ended) // the last line needs no line ending
            buffer_put_u8(&session->unread, '\n');
    }
    return waits[1].revents != 0;
}

static void session_watch_ping(Session *session) {
    if (!nboard_has_ping(buffer_text(&session->unread), session->unread.size))
        session->ping_arrived = 0;
    else if (session->ping_arrived == 0)
        session->ping_arrived = clock_seconds();
    else if (clock_seconds() - session->ping_arrived > PING_MILLISECONDS / 1000.0)
        session->engine->cut = true;
}

// Returns whether `line` is whole. Of one that is too long, it keeps just enough to show that.
static bool session_take_line(Session *session) {
    Buffer *unread = &session->unread;
    const char *text = buffer_text(unread), *end = memchr(text, '\n', unread->size);
    size_t length = end ? (size_t)(end - text) : unread->size;
    buffer_put(&session->line, text, MIN(length, NBOARD_MAX_LINE + 1 - session->line.size));
    buffer_drop_front(unread, length + (end != NULL));
    return end != NULL;
}

static void *session_handle_line(void *context) {
    Session *session = context;
    nboard_server_handle(&session->server, buffer_text(&session->line), session->line.size);
    waker_wake(session->waker);
    return NULL;
}

static bool session_run_line(Session *session, Error *error) {
    Engine *engine = session->engine;
    if (engine->is_outdated && !engine_make_searchers(engine, error))
        return false;
    engine->cut = false;
    session_watch_ping(session);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, session_handle_line, session);
    if (errno)
        return error_errno(error, "cannot start a thread");
    while (!session_wait(session)) {
        session_watch_ping(session);
        if (*engine->call->stop)
            engine->cut = true;
    }
    pthread_join(thread, NULL);
    waker_clear(session->waker);
    buffer_clear(&session->line);
    errno = engine->write_errno;
    return !errno || error_errno(error, "cannot write to standard output");
}

static bool session_run(Session *session, Error *error) {
    while (!session->server.done && !*session->engine->call->stop) {
        if (session_take_line(session)) {
            if (!session_run_line(session, error))
                return false;
        } else if (session->ended) {
            break;
        } else {
            session_wait(session);
        }
    }
    errno = session->read_errno;
    return !errno || error_errno(error, "cannot read standard input");
}

static bool serve(Engine *engine, int size, Error *error) {
    NboardEngine calls = {choose, rank, set_depth, check_game, say, engine};
    Session session = {
        .engine = engine, .server = nboard_server_make(calls, size), .waker = waker_open(error)};
    if (session.waker < 0)
        return false;
    bool ok = engine_make_searchers(engine, error) && session_run(&session, error);
    engine_drop_searchers(engine);
    buffer_free(&session.unread);
    buffer_free(&session.line);
    close(session.waker);
    return ok;
}

static bool run(const Call *call, Error *error) {
    if (call->common.json)
        return error_set(error, ERROR_INPUT,
                         "this command answers in the NBoard protocol; leave out --json");
    Engine engine = {.call = call,
                     .kernels = kernels_choose((KernelChoice)call->common.evaluator, error)};
    int size;
    if (!engine.kernels || !players_load_for_people(call, call->arguments.items, 1, PLAYING_PACE,
                                                    &engine.named, &size, error))
        return false;
    bool ok = player_check_servable(&engine.named, size, error) && serve(&engine, size, error);
    players_free(&engine.named, 1);
    return keep_going(call->stop, error) && ok;
}

const Command nboard_command = {
    .name = "nboard",
    .summary = "Act as an engine for the NBoard GUI",
    .usage = "PLAYER",
    .details = "Reads NBoard 2 commands from standard input until `quit` or the end of the input. "
               "A net searches to the GUI's depth, unless its name sets a budget, and obeys the "
               "game's clock. Hints and analyses are in discs, and exact near the end.",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes_players = true,
    .ignores = "json size worker",
    .examples =
        {
            {"nboard run", "A run's best net, as strong as the GUI's depth says"},
            {"nboard run,time=1s", "A second for each move"},
        },
    .run = run,
};
