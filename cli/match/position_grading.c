#include "cli/match/position_grading.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "cli/args/game_input.h"
#include "cli/output/json.h"
#include "cli/players/players.h"
#include "farm/analysis/grading.h"

enum { MAX_PUZZLES = 1000000 };

#define FIELD(name) offsetof(PositionOptions, name)

const Option position_options[] = {
    {"positions", OPTION_TEXT, FIELD(file), "FILE",
     .help = "Instead of matches, grade the player on OBF positions with scores, or on the "
             "theoretical scores of WTHOR games"},
    {"solve-empties", OPTION_INT, FIELD(solve_empties), "N", "20",
     "Solve a move that the file has no score for in positions up to this deep", 0, 32},
    {"limit", OPTION_INT, FIELD(limit), "N", NULL, "Use only the first N positions", 1,
     MAX_PUZZLES},
    {0},
};

typedef struct {
    Puzzle *items;
    size_t count, capacity;
    size_t over, skipped;
    int size; // 0 until it is known
} Puzzles;

static bool add_puzzle(Puzzles *puzzles, const TaggedGame *game, Error *error) {
    Puzzle puzzle;
    PuzzleStatus status = puzzle_from(game, &puzzle);
    int size = game->game.start.size;
    if (status == PUZZLE_UNSCORED)
        return error_set(error, ERROR_INPUT,
                         "it has no exact score; use OBF with move:score items, or WTHOR");
    if (puzzles->size && size != puzzles->size)
        return error_set(error, ERROR_INPUT, "the board is %dx%d, not %dx%d", size, size,
                         puzzles->size, puzzles->size);
    puzzles->size = size;
    puzzles->over += status == PUZZLE_NOTHING_TO_PLAY;
    if (status == PUZZLE_FOUND) {
        puzzles->items =
            memory_reserve(puzzles->items, &puzzles->capacity, puzzles->count + 1, sizeof puzzle);
        puzzles->items[puzzles->count++] = puzzle;
    }
    return true;
}

static bool read_puzzles(const Call *call, const PositionOptions *options, Puzzles *puzzles,
                         Error *error) {
    SkipLog skips = {0};
    ReadOptions reading = game_input_options(call, options->skip_bad, &skips);
    reading.fallback = FORMAT_OBF;
    reading.size = puzzles->size;
    GameReader *reader = game_reader_open(options->file, reading, error);
    if (!reader)
        return false;
    size_t most = options->limit ? (size_t)options->limit : MAX_PUZZLES + 1;
    bool ok = true;
    for (bool found = true; ok && found && puzzles->count < most;) {
        TaggedGame game;
        ok = game_reader_next(reader, &game, &found, error) &&
             (!found || add_puzzle(puzzles, &game, error) || game_reader_reject(reader, error));
    }
    puzzles->skipped = game_reader_skipped(reader);
    game_reader_close(reader);
    if (ok && puzzles->count > MAX_PUZZLES)
        return error_set(error, ERROR_INPUT, "%s has more than %d positions; add --limit",
                         options->file, MAX_PUZZLES);
    return ok && (puzzles->count > 0 ||
                  error_set(error, ERROR_INPUT, "%s has no solved position with a move to play",
                            options->file));
}

static void print_json(const char *player, const Puzzles *puzzles, const Grades *grades) {
    // A share of no positions is not finite, and so is null.
    double valued = (double)grades->valued, graded = (double)grades->graded;
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "player", player);
    json_add(result, "matches", cJSON_CreateArray());
    json_add_count(result, "positions", puzzles->count);
    json_add_count(result, "already_over", puzzles->over);
    json_add_count(result, "skipped", puzzles->skipped);
    json_add_count(result, "valued", grades->valued);
    json_add_real(result, "right_result", (double)grades->right_results / valued);
    json_add_real(result, "value_error", grades->value_error / valued);
    json_add_count(result, "graded", grades->graded);
    json_add_real(result, "best_move", (double)grades->best_moves / graded);
    json_add_real(result, "result_kept", (double)grades->kept_results / graded);
    json_add_real(result, "discs_lost", (double)grades->discs_lost / graded);
    json_print(result);
}

static void print_share(const char *name, uint64_t count, uint64_t total) {
    printf("%-13s %.1f%% (%" PRIu64 " of %" PRIu64 ")\n", name, 100 * (double)count / (double)total,
           count, total);
}

static void print_text(const char *player, const Puzzles *puzzles, const Grades *grades) {
    console_print(stdout, "%s on %zu solved positions\n", player, puzzles->count);
    if (puzzles->over + puzzles->skipped > 0)
        printf("left out      %zu already over, %zu bad\n", puzzles->over, puzzles->skipped);
    if (grades->valued > 0) {
        print_share("right result", grades->right_results, grades->valued);
        printf("value error   %.2f discs\n", grades->value_error / (double)grades->valued);
    }
    if (grades->graded > 0) {
        print_share("best move", grades->best_moves, grades->graded);
        print_share("result kept", grades->kept_results, grades->graded);
        printf("discs lost    %.2f a move\n", (double)grades->discs_lost / (double)grades->graded);
    }
}

static void show_progress(void *console, size_t done, size_t total) {
    console_progress(console, "%zu/%zu positions", done, total);
}

static bool grade(const Call *call, const PositionOptions *options, const NamedPlayer *player,
                  const Puzzles *puzzles, Error *error) {
    int deepest = 0;
    for (size_t i = 0; i < puzzles->count; i++)
        deepest = MAX(deepest, board_empties(puzzles->items[i].game.now.board, puzzles->size));
    int searches = MAX(cpu_count() / MAX(player->player.threads, 1), 1);
    Grading grading = {
        .player = &player->player,
        .model = player->model,
        .kernels = kernels_choose((KernelChoice)call->common.evaluator, error),
        .seed = call->common.seed,
        .solve_empties = options->solve_empties,
        .threads = (int)MIN((size_t)searches, puzzles->count),
        .stop = call->stop,
        .progress = show_progress,
        .context = call->console,
    };
    Grades grades = {0};
    bool ok = grading.kernels && player_check_reach(player, deepest, error) &&
              grading_run(&grading, puzzles->items, puzzles->count, &grades, error);
    console_clear(call->console);
    if (!ok)
        return false;
    if (grades.graded < puzzles->count)
        log_line(console_log(call->console),
                 "note: the moves of %zu positions are not graded, since the file does not score "
                 "them; --solve-empties %d solves them, at seconds each or more",
                 puzzles->count - (size_t)grades.graded, deepest);
    (call->common.json ? print_json : print_text)(player->name, puzzles, &grades);
    return true;
}

bool positions_evaluate(const Call *call, const PositionOptions *options, Error *error) {
    static const char *const FOR_MATCHES[] = {"against", "games", "openings", "worker", "hosts"};
    for (size_t i = 0; i < COUNT_OF(FOR_MATCHES); i++)
        if (call_given(call, FOR_MATCHES[i]))
            return error_set(
                error, ERROR_INPUT,
                "--%s is for matches; --positions plays none, and runs on this machine",
                FOR_MATCHES[i]);
    call_note_unused(call, (const char *[]){"store", "openings-cut", NULL}, "with --positions");
    NamedPlayer player;
    int size;
    if (!players_load(call, call->arguments.items, 1, &player, &size, error))
        return false;
    Puzzles puzzles = {.size = player.model || call_given(call, "size") ? size : 0};
    bool ok = read_puzzles(call, options, &puzzles, error) &&
              grade(call, options, &player, &puzzles, error);
    free(puzzles.items);
    players_free(&player, 1);
    return ok;
}
