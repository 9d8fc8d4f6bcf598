// `flipfarm play`: play a game in the terminal.
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "cli/args/game_input.h"
#include "cli/terminal/game_prompt.h"
#include "cli/terminal/review.h"
#include "cli/terminal/saved_game.h"
#include "engine/formats/notation.h"

enum { OPPONENT, COACH };

typedef struct {
    int colour, game;
    const char *coach, *from, *moves;
} Settings;

#define FIELD(name) offsetof(Settings, name)

static const Option options[] = {
    {"colour", OPTION_CHOICE, FIELD(colour), "black|white",
     .help = "Your side; by default the one to move"},
    {"coach", OPTION_TEXT, FIELD(coach), "PLAYER",
     .help = "The net that gives hints; by default your opponent"},
    {"from", OPTION_TEXT, FIELD(from), "FILE",
     .help = "Go on from a saved game or an OBF position"},
    {"game", OPTION_INT, FIELD(game), "N", .help = "Which game of that file, from 1", .min = 1,
     .max = INT_MAX},
    {"moves", OPTION_TEXT, FIELD(moves), "MOVES", .help = "Go on from these moves, such as f5d6c3"},
    {0},
};

static bool check_options(const Settings *settings, Error *error) {
    if (settings->from && settings->moves)
        return error_set(error, ERROR_INPUT, "--from and --moves both set the start; keep one");
    if (settings->game && !settings->from)
        return error_set(error, ERROR_INPUT, "--game chooses from a file; add --from FILE");
    if (settings->from && strcmp(settings->from, "-") == 0)
        return error_set(error, ERROR_INPUT, "your moves come from standard input; name a file");
    return true;
}

static bool load_game(const Call *call, int size, Game *game, Error *error) {
    const Settings *settings = call->settings;
    *game = game_start(size);
    if (settings->moves)
        return transcript_parse(settings->moves, size, game, error) ||
               error_prefix(error, "--moves");
    if (!settings->from)
        return true;
    TaggedGame saved;
    SkipLog skips;
    ReadOptions reading = game_input_options(call, false, &skips);
    reading.size = size;
    if (!saved_game_find(settings->from, settings->game, reading, &saved, error))
        return false;
    *game = saved.game;
    return true;
}

static bool set_up(GamePrompt *prompt, const NamedPlayer *coach, int size, Error *error) {
    const Call *call = prompt->call;
    const Settings *settings = call->settings;
    const Position *now = &prompt->game.now;
    if (settings->coach && !coach->model && coach->player.kind != PLAYER_PERFECT &&
        !coach->player.exact)
        return error_set(error, ERROR_INPUT,
                         "'%s' has no values to coach with; name a trained net or perfect",
                         coach->name);
    if (!load_game(call, size, &prompt->game, error) ||
        !saved_game_check_size(call, prompt->opponent, &prompt->game, error) ||
        !saved_game_check_size(call, coach, &prompt->game, error))
        return false;
    prompt->user = call_given(call, "colour") ? (Colour)settings->colour : now->mover;
    int empties = board_empties(now->board, now->size) - (prompt->user == now->mover);
    if (!player_check_reach(prompt->opponent, empties, error))
        return false;
    if (!player_is_outside(&prompt->opponent->player))
        return true;
    if (prompt->opponent->player.kind == PLAYER_GTP && !game_has_standard_start(&prompt->game))
        return error_set(error, ERROR_INPUT,
                         "GTP cannot set up a position; name another opponent, or a game that "
                         "begins at the standard start");
    prompt->outside = external_start(&prompt->opponent->player, now->size, call->stop, error);
    return prompt->outside != NULL;
}

static bool add_searchers(GamePrompt *prompt, const NamedPlayer *coach, const Kernels *kernels,
                          Error *error) {
    const atomic_bool *stop = prompt->call->stop;
    prompt->chooser =
        move_chooser_new(&prompt->opponent->player, prompt->opponent->model, kernels, stop, error);
    if (!prompt->chooser)
        return false;
    move_chooser_vary(prompt->chooser);
    prompt->coach = named_analyst(coach, 0, kernels, stop, error);
    return prompt->coach != NULL;
}

// However the session ended, this is enough to go on with the game.
static void print_record(const GamePrompt *prompt, bool as_json) {
    const Game *game = &prompt->game;
    Buffer start = {0};
    Buffer moves = {0};
    position_format(&game->start, 'X', "", &start);
    transcript_format(game, &moves);
    if (!game_has_standard_start(game))
        fprintf(prompt->screen, "Start: %s\n", buffer_text(&start));
    fprintf(prompt->screen, "Moves: %s\n", game->length ? buffer_text(&moves) : "none");
    if (as_json) {
        cJSON *result = cJSON_CreateObject();
        json_add_text(result, "colour", prompt->user == BLACK ? "black" : "white");
        json_add_text(result, "start", buffer_text(&start));
        json_add_text(result, "moves", buffer_text(&moves));
        json_add(result, "margin",
                 position_is_over(&game->now)
                     ? cJSON_CreateNumber(position_margin(&game->now, prompt->user))
                     : cJSON_CreateNull());
        json_print(result);
    }
    buffer_free(&start);
    buffer_free(&moves);
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    const char *names[] = {[OPPONENT] = call->arguments.items[0], [COACH] = settings->coach};
    size_t count = settings->coach ? 2 : 1;
    NamedPlayer players[2];
    int size;
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    if (!kernels || !check_options(settings, error) ||
        !players_load_for_people(call, names, count, PLAYING_PACE, players, &size, error))
        return false;
    const NamedPlayer *opponent = &players[OPPONENT];
    const NamedPlayer *coach = settings->coach ? &players[COACH] : opponent;
    bool varies = player_has_clock(&opponent->player) && !call_given(call, "seed");
    GamePrompt prompt = {
        .call = call,
        .screen = call->common.json ? stderr : stdout,
        .opponent = opponent,
        .seed = varies ? (uint64_t)(clock_date() * 1000) : call->common.seed,
    };
    bool ok = set_up(&prompt, coach, size, error) && add_searchers(&prompt, coach, kernels, error);
    if (ok) {
        ok = game_prompt_run(&prompt, error);
        print_record(&prompt, call->common.json && ok);
        fflush(prompt.screen);
    }
    external_close(prompt.outside);
    analyst_free(prompt.coach);
    move_chooser_free(prompt.chooser);
    players_free(players, count);
    return ok;
}

const Command play_command = {
    .name = "play",
    .summary = "Play a game in the terminal",
    .usage = "PLAYER",
    .details = "Type a square such as c4 to move, or hint, undo, save FILE, help or quit. Passes "
               "are made for you. However you leave, the moves are printed, and --moves goes on "
               "from them. Set NO_COLOR for a plain board.",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes_players = true,
    .ignores = "worker",
    .settings_size = sizeof(Settings),
    .groups = {{options, 0, "Options"}},
    .examples =
        {
            {"play run", "Take Black against a run's best net, at a second a move"},
            {"play minimax,depth=2 --colour white --coach run", "An easier game, with its hints"},
            {"play run --from game.ggf", "Go on with a saved game"},
            {"play perfect --size 4", "Perfect play on 4x4"},
        },
    .run = run,
};
