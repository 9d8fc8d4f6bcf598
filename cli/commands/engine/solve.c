// `flipfarm solve`: find the exact scores of endgame positions.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/args/call.h"
#include "cli/args/game_input.h"
#include "cli/players/players.h"
#include "engine/formats/notation.h"
#include "farm/analysis/endgames.h"

enum { MAX_POSITIONS = 1000000, NOT_RECORDED = -SQUARES - 1 };
enum { SLOW_EMPTIES = 30, SLOW_SELECTIVE_EMPTIES = 40 };

typedef struct {
    int empties, threads;
    int proof; // a Proof
    const char *net;
    bool skip_bad;
} Settings;

static const Option options[] = {
    {"empties", OPTION_INT, offsetof(Settings, empties), "N", NULL,
     "Of each game, solve the position with this many empty squares", 0, SQUARES},
    {"net", OPTION_TEXT, offsetof(Settings, net), "PLAYER",
     .help = "A pattern net that orders the moves, which is faster and changes no answer"},
    {"threads", OPTION_INT, offsetof(Settings, threads), "N",
     .help = "Threads to solve on; without it, every core", .min = 1, .max = MAX_SEARCH_THREADS},
    {"proof", OPTION_CHOICE, offsetof(Settings, proof), "selective|result|exact", "exact",
     .help = "Selective lets --net leave out unlikely lines, and may be wrong; result proves only "
             "who wins"},
    SKIP_BAD_OPTION(offsetof(Settings, skip_bad)),
    {0},
};

typedef struct {
    Position position;
    size_t line;  // or the index, in a file without lines
    int recorded; // the best score in the file
} Problem;

typedef struct {
    Problem *items;
    Solution *solutions;
    size_t count, capacity;
    Proof proof;
    SkipLog skips;
} Problems;

static const char *result_of(int score) {
    return score > 0 ? "win" : score < 0 ? "loss" : "draw";
}

static bool problem_differs(const Problems *problems, size_t index) {
    int recorded = problems->items[index].recorded, score = problems->solutions[index].score;
    if (recorded == NOT_RECORDED)
        return false;
    return problems->proof == PROOF_RESULT ? strcmp(result_of(recorded), result_of(score)) != 0
                                           : recorded != score;
}

// Of a game: the position that --empties names, or that of its theoretical score, or its last.
static bool choose_position(const Call *call, const TaggedGame *game, Problem *problem,
                            Error *error) {
    if (game->is_position) {
        problem->position = game->obf.position;
        for (int i = 0; i < game->obf.count; i++)
            problem->recorded = MAX(problem->recorded, game->obf.moves[i].score);
        return true;
    }
    Position theory = game->game.now;
    int margin = 0;
    bool has_theory = tagged_game_theory(game, &theory, &margin);
    problem->position = theory;
    if (call_given(call, "empties")) {
        const Settings *settings = call->settings;
        const Position *start = &game->game.start;
        int length = board_empties(start->board, start->size) - settings->empties;
        if (length < 0 || length > game->game.length)
            return error_set(error, ERROR_INPUT,
                             "the game never has %d empty squares; change --empties, or use "
                             "--skip-bad",
                             settings->empties);
        problem->position = game_prefix(&game->game, length).now;
    }
    if (has_theory && board_equal(problem->position.board, theory.board))
        problem->recorded = theory.mover == BLACK ? margin : -margin;
    return true;
}

static bool make_problem(const Call *call, const TaggedGame *game, Problem *problem, Error *error) {
    int size = game->game.start.size;
    if (call_given(call, "size") && size != call->common.size)
        return error_set(error, ERROR_INPUT,
                         "the board is %dx%d but --size is %d; leave --size out", size, size,
                         call->common.size);
    *problem = (Problem){.line = game->line ? game->line : game->index, .recorded = NOT_RECORDED};
    return choose_position(call, game, problem, error);
}

static bool add_problem(const Call *call, GameReader *reader, const TaggedGame *game,
                        Problems *problems, Error *error) {
    Problem problem;
    if (!make_problem(call, game, &problem, error))
        return game_reader_reject(reader, error);
    if (problems->count == MAX_POSITIONS) {
        error_set(error, ERROR_INPUT, "more than the limit of %d positions; split the file",
                  MAX_POSITIONS);
        return game_reader_blame(reader, error);
    }
    problems->items =
        memory_reserve(problems->items, &problems->capacity, problems->count + 1, sizeof problem);
    problems->items[problems->count++] = problem;
    return true;
}

// All of the file comes first, so that a mistake in its last line does not wait for hours of work.
static bool read_problems(const Call *call, Problems *problems, Error *error) {
    const Settings *settings = call->settings;
    const char *path = call->arguments.items[0];
    ReadOptions reading = game_input_options(call, settings->skip_bad, &problems->skips);
    reading.fallback = FORMAT_OBF;
    GameReader *reader = game_reader_open(path, reading, error);
    bool ok = reader != NULL;
    for (bool found = true; ok && found;) {
        TaggedGame game;
        ok = game_reader_next(reader, &game, &found, error) &&
             (!found || add_problem(call, reader, &game, problems, error));
    }
    game_reader_close(reader);
    game_input_report(&problems->skips);
    if (ok && problems->count == 0)
        return error_set(error, ERROR_INPUT,
                         "%s holds no positions; write one a line: 64 squares of X, O or -, a "
                         "space, and X or O to move",
                         path);
    return ok;
}

static void print_row(const Problems *problems, size_t index) {
    const Problem *problem = &problems->items[index];
    const Position *position = &problem->position;
    Solution solution = problems->solutions[index];
    if (index == 0)
        puts(" line  empties  mover  move  score");
    printf("%5zu  %7d  %s  %-4s  ", problem->line, board_empties(position->board, position->size),
           position->mover == BLACK ? "Black" : "White",
           position_is_over(position) ? "none" : square_text(solution.move, position->size).text);
    if (problems->proof == PROOF_RESULT)
        printf("%5s", result_of(solution.score));
    else
        printf("%+5d%s", solution.score, problems->proof == PROOF_NONE ? "  unproven" : "");
    if (problem_differs(problems, index))
        printf("  differs: the file says %+d", problem->recorded);
    putchar('\n');
    fflush(stdout);
}

static void print_score(const char *key, int score) {
    if (score == NOT_RECORDED)
        printf("\"%s\":null", key);
    else
        printf("\"%s\":%d", key, score);
}

// Printed piece by piece: a cJSON tree of a million positions would take half a gigabyte.
static void print_json(const Problems *problems, size_t differences, uint64_t nodes,
                       double seconds) {
    Buffer board = {0};
    printf("{\"positions\":[");
    for (size_t i = 0; i < problems->count; i++) {
        const Problem *problem = &problems->items[i];
        const Position *position = &problem->position;
        buffer_clear(&board);
        position_format(position, 'X', "", &board);
        printf("%s{\"line\":%zu,\"position\":\"%s\",", i ? "," : "", problem->line,
               buffer_text(&board));
        Solution solution = problems->solutions[i];
        printf("\"empties\":%d,\"move\":\"%s\",\"result\":\"%s\",",
               board_empties(position->board, position->size),
               square_text(solution.move, position->size).text, result_of(solution.score));
        print_score("score", problems->proof == PROOF_RESULT ? NOT_RECORDED : solution.score);
        putchar(',');
        print_score("recorded", problem->recorded);
        putchar('}');
    }
    buffer_free(&board);
    printf("],\"skipped\":%zu,\"differences\":%zu,\"nodes\":%" PRIu64 ",\"seconds\":%.6f}\n",
           problems->skips.count, differences, nodes, seconds);
}

static bool solve_all(const Call *call, Endgames *endgames, const Position *positions,
                      Problems *problems, Error *error) {
    for (size_t i = 0; i < problems->count;) {
        size_t line = problems->items[i].line;
        int empties = board_empties(positions[i].board, positions[i].size);
        if (empties >= (problems->proof == PROOF_NONE ? SLOW_SELECTIVE_EMPTIES : SLOW_EMPTIES))
            log_line(console_log(call->console),
                     "line %zu has %d empty squares, which may take hours or far longer", line,
                     empties);
        console_progress(call->console, "solving %zu of %zu", i + 1, problems->count);
        size_t end = i + endgames_solve(endgames, positions + i, problems->count - i,
                                        problems->solutions + i);
        console_clear(call->console);
        if (end == i)
            return error_set(error, ERROR_INTERRUPTED,
                             "stopped at line %zu, with %zu of %zu solved", line, i,
                             problems->count);
        for (; i < end; i++)
            if (!call->common.json)
                print_row(problems, i);
    }
    return true;
}

static void print_summary(const Call *call, const Problems *problems, uint64_t nodes,
                          double seconds) {
    Log log = console_log(call->console);
    size_t differences = 0;
    for (size_t i = 0; i < problems->count; i++)
        differences += problem_differs(problems, i);
    if (call->common.json)
        print_json(problems, differences, nodes, seconds);
    log_line(log, "solved %zu in %.2f s, with %" PRIu64 " nodes", problems->count, seconds, nodes);
    if (differences)
        log_line(log, "the file's score differs for %zu of them", differences);
}

static bool solve_problems(const Call *call, const Evaluator *evaluator, Problems *problems,
                           Error *error) {
    const Settings *settings = call->settings;
    int threads = search_threads(settings->threads);
    Endgames *endgames =
        endgames_new(&(EndgameSetup){evaluator, problems->proof, threads, call->stop}, error);
    if (!endgames)
        return false;
    double start = clock_seconds();
    Position *positions = memory_new(problems->count, sizeof *positions);
    for (size_t i = 0; i < problems->count; i++)
        positions[i] = problems->items[i].position;
    problems->solutions = memory_new(problems->count, sizeof(Solution));
    bool ok = solve_all(call, endgames, positions, problems, error);
    if (ok)
        print_summary(call, problems, endgames_nodes(endgames), clock_seconds() - start);
    free(positions);
    endgames_free(endgames);
    return ok;
}

static bool load_net(const Call *call, NamedPlayer *named, Evaluator *evaluator, Error *error) {
    const Settings *settings = call->settings;
    if (!settings->net) {
        call_note_unused(call, (const char *[]){"evaluator", NULL}, "without --net");
        return settings->proof != PROOF_NONE ||
               error_set(error, ERROR_INPUT, "--proof selective needs a net; add --net RUN");
    }
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    if (!kernels || !players_load(call, &settings->net, 1, named, &(int){0}, error))
        return false;
    if (named->model)
        *evaluator = model_evaluator(named->model, kernels);
    return evaluator->evaluate ||
           error_set(error, ERROR_INPUT, "--net needs a pattern net, and '%s' is none",
                     settings->net);
}

static bool check_sizes(const Problems *problems, int size, Error *error) {
    for (size_t i = 0; size && i < problems->count; i++) {
        int own = problems->items[i].position.size;
        if (own != size)
            return error_set(error, ERROR_INPUT,
                             "line %zu is %dx%d, but the net plays on %dx%d; leave out --net",
                             problems->items[i].line, own, own, size, size);
    }
    return true;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    Problems problems = {.proof = (Proof)settings->proof};
    NamedPlayer named = {0};
    Evaluator evaluator = {0};
    bool ok = load_net(call, &named, &evaluator, error) && read_problems(call, &problems, error) &&
              check_sizes(&problems, evaluator.size, error) &&
              solve_problems(call, settings->net ? &evaluator : NULL, &problems, error);
    players_free(&named, 1);
    free(problems.items);
    free(problems.solutions);
    return ok;
}

const Command solve_command = {
    .name = "solve",
    .summary = "Find the exact scores of endgame positions",
    .usage = "FILE",
    .details = "FILE is OBF, with one position a line: 64 squares (or 36, or 16) of X, O or -, a "
               "space, and X or O to move. A score is the mover's final margin under perfect play, "
               "with empty squares going to the winner. Where the file lists scores, the best of "
               "them is compared with the result. FILE may also hold games in any format of "
               "`convert`. Each then gives the position of --empties, or else that of its "
               "theoretical score, or else its last.",
    .min_arguments = 1,
    .max_arguments = 1,
    .ignores = "seed worker",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples =
        {
            {"solve endgames.obf", "A best move and the score of each position"},
            {"solve endgames.obf --net run --proof result", "Only who wins, with a net's help"},
            {"solve games.pgn --empties 16", "How each game stood with 16 squares left"},
            {"solve /dev/stdin --json", "The same for positions from a pipe, as JSON"},
        },
    .run = run,
};
