// `flipfarm solve`: find the exact scores of endgame positions.
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/args/command.h"
#include "cli/args/game_input.h"
#include "engine/endgame/solver.h"
#include "engine/formats/notation.h"

enum { MAX_POSITIONS = 1000000, NOT_RECORDED = -SQUARES - 1, SLOW_EMPTIES = 30 };

typedef struct {
    int empties;
    bool skip_bad;
} Settings;

static const Option options[] = {
    {"empties", OPTION_INT, offsetof(Settings, empties), "N", NULL,
     "Of each game, solve the position with this many empty squares", 0, SQUARES},
    SKIP_BAD_OPTION(offsetof(Settings, skip_bad)),
    {0},
};

typedef struct {
    Position position;
    size_t line;  // or the index, in a file without lines
    int recorded; // the best score in the file
    Solution solution;
} Problem;

typedef struct {
    Problem *items;
    size_t count, capacity;
    SkipLog skips;
} Problems;

static bool problem_differs(const Problem *problem) {
    return problem->recorded != NOT_RECORDED && problem->recorded != problem->solution.score;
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

static void print_row(const Problem *problem, bool first) {
    const Position *position = &problem->position;
    if (first)
        puts(" line  empties  mover  move  score");
    printf("%5zu  %7d  %s  %-4s  %+5d", problem->line,
           board_empties(position->board, position->size),
           position->mover == BLACK ? "Black" : "White",
           position_is_over(position) ? "none"
                                      : square_text(problem->solution.move, position->size).text,
           problem->solution.score);
    if (problem_differs(problem))
        printf("  differs: the file says %+d", problem->recorded);
    putchar('\n');
    fflush(stdout);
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
        printf("\"empties\":%d,\"move\":\"%s\",\"score\":%d,\"recorded\":",
               board_empties(position->board, position->size),
               square_text(problem->solution.move, position->size).text, problem->solution.score);
        if (problem->recorded == NOT_RECORDED)
            printf("null}");
        else
            printf("%d}", problem->recorded);
    }
    buffer_free(&board);
    printf("],\"skipped\":%zu,\"differences\":%zu,\"nodes\":%" PRIu64 ",\"seconds\":%.6f}\n",
           problems->skips.count, differences, nodes, seconds);
}

static bool solve_problems(const Call *call, Solver *solver, Problems *problems, Error *error) {
    Log log = console_log(call->console);
    double start = clock_seconds();
    size_t differences = 0;
    for (size_t i = 0; i < problems->count; i++) {
        Problem *problem = &problems->items[i];
        const Position *position = &problem->position;
        int empties = board_empties(position->board, position->size);
        if (empties >= SLOW_EMPTIES)
            log_line(log, "line %zu has %d empty squares, which may take hours or far longer",
                     problem->line, empties);
        console_progress(call->console, "solving %zu of %zu", i + 1, problems->count);
        problem->solution = solver_solve(solver, position->board, position->size);
        console_clear(call->console);
        if (*call->stop)
            return error_set(error, ERROR_INTERRUPTED,
                             "stopped at line %zu, with %zu of %zu solved", problem->line, i,
                             problems->count);
        differences += problem_differs(problem);
        if (!call->common.json)
            print_row(problem, i == 0);
    }
    double seconds = clock_seconds() - start;
    if (call->common.json)
        print_json(problems, differences, solver_nodes(solver), seconds);
    log_line(log, "solved %zu in %.2f s, with %" PRIu64 " nodes", problems->count, seconds,
             solver_nodes(solver));
    if (differences)
        log_line(log, "the file's score differs for %zu of them", differences);
    return true;
}

static bool run(const Call *call, Error *error) {
    Problems problems = {0};
    Solver *solver = solver_new(call->stop);
    bool ok =
        read_problems(call, &problems, error) && solve_problems(call, solver, &problems, error);
    solver_free(solver);
    free(problems.items);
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
    .ignores = "seed worker evaluator",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples =
        {
            {"solve endgames.obf", "A best move and the score of each position"},
            {"solve games.pgn --empties 16", "How each game stood with 16 squares left"},
            {"solve /dev/stdin --json", "The same for positions from a pipe, as JSON"},
        },
    .run = run,
};
