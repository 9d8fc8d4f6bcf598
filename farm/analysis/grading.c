#include "farm/analysis/grading.h"

#include <math.h>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "farm/analysis/analysis.h"
#include "farm/analysis/move_chooser.h"
#include "farm/engines/external.h"

typedef struct {
    float discs; // the player's value, or NaN
    int reached; // the score of its move, or SCORE_UNKNOWN
} Answer;

typedef struct {
    const Grading *grading;
    const Puzzle *puzzles;
    size_t count;
    Answer *answers;
    atomic_size_t next, done;
    atomic_bool failed;
    Error error; // of the thread that set `failed`
} Work;

// One thread's player and solver.
typedef struct {
    MoveChooser *chooser;
    ExternalEngine *engine;
    Solver *solver;
} Grader;

PuzzleStatus puzzle_from(const TaggedGame *game, Puzzle *puzzle) {
    memset(puzzle->move_scores, SCORE_UNKNOWN, sizeof puzzle->move_scores);
    puzzle->game = game->game;
    puzzle->score = SCORE_UNKNOWN;
    Colour scored_for = BLACK;
    Position position;
    if (game->is_position) {
        scored_for = game->obf.position.mover;
        for (const ScoredMove *at = game->obf.moves; at < game->obf.moves + game->obf.count; at++) {
            puzzle->score = MAX(puzzle->score, at->score);
            if (at->move != PASS)
                puzzle->move_scores[at->move] = (int8_t)at->score;
        }
    } else if (tagged_game_theory(game, &position, &puzzle->score)) {
        const Position *start = &game->game.start;
        puzzle->game = game_prefix(&game->game, board_empties(start->board, start->size) -
                                                    board_empties(position.board, position.size));
    } else if (game->numbers[NUMBER_THEORY_SCORE].known) {
        return PUZZLE_NOTHING_TO_PLAY;
    }
    if (!position_moves(&puzzle->game.now))
        return PUZZLE_NOTHING_TO_PLAY;
    if (puzzle->score == SCORE_UNKNOWN)
        return PUZZLE_UNSCORED;
    if (puzzle->game.now.mover != scored_for)
        puzzle->score = -puzzle->score;
    return PUZZLE_FOUND;
}

// Decided before the player moves: grading only the moves that a file lists would favour good ones.
static bool can_grade(const Puzzle *puzzle, int solve_empties) {
    const Position *position = &puzzle->game.now;
    uint64_t unlisted = position_moves(position);
    while (unlisted && puzzle->move_scores[bits_first(unlisted)] != SCORE_UNKNOWN)
        unlisted &= unlisted - 1;
    return !unlisted || board_empties(position->board, position->size) <= solve_empties;
}

static bool answer(Work *work, Grader *grader, size_t index, Error *error) {
    const Grading *grading = work->grading;
    const Puzzle *puzzle = &work->puzzles[index];
    Board board = puzzle->game.now.board;
    int size = puzzle->game.now.size;
    Answer *answer = &work->answers[index];
    *answer = (Answer){NAN, SCORE_UNKNOWN};
    int move;
    if (player_is_outside(grading->player)) {
        if (!grader->engine &&
            !(grader->engine = external_start(grading->player, size, grading->stop, error)))
            return false;
        external_new_game(grader->engine);
        if (!external_move(grader->engine, &puzzle->game, &move, error))
            return error_prefix(error, "position %zu", index + 1);
    } else {
        Random random = random_stream(grading->seed, index, 0);
        move_chooser_forget(grader->chooser);
        move = move_chooser_move(grader->chooser, board, size, NULL, &random);
        float value = move_chooser_value(grader->chooser);
        answer->discs = isnan(value) ? NAN : value_discs(value, size);
    }
    if (!*grading->stop && can_grade(puzzle, grading->solve_empties))
        answer->reached = puzzle->move_scores[move] != SCORE_UNKNOWN
                              ? puzzle->move_scores[move]
                              : -solver_score(grader->solver, board_play(board, move), size);
    return !*grading->stop ||
           error_set(error, ERROR_INTERRUPTED, "stopped after %zu of %zu positions",
                     (size_t)work->done, work->count);
}

static void grade_puzzles(void *context, int thread) {
    (void)thread;
    Work *work = context;
    const Grading *grading = work->grading;
    Error error;
    Grader grader = {
        move_chooser_new(grading->player, grading->model, grading->kernels, grading->stop, &error),
        NULL, solver_new(grading->stop)};
    bool ok = grader.chooser != NULL;
    for (size_t index; ok && !work->failed && (index = work->next++) < work->count;) {
        ok = answer(work, &grader, index, &error);
        if (ok)
            grading->progress(grading->context, ++work->done, work->count);
    }
    if (!ok && !atomic_exchange(&work->failed, true))
        work->error = error;
    solver_free(grader.solver);
    external_close(grader.engine);
    move_chooser_free(grader.chooser);
}

static int sign(float discs) {
    // Margins are nearly always even, so anything within one disc of zero stands for a draw.
    return (discs >= 1) - (discs <= -1);
}

static void grades_add(Grades *grades, const Puzzle *puzzle, Answer answer) {
    float truth = (float)puzzle->score;
    if (!isnan(answer.discs)) {
        grades->valued++;
        grades->right_results += sign(answer.discs) == sign(truth);
        grades->value_error += fabsf(answer.discs - truth);
    }
    if (answer.reached != SCORE_UNKNOWN) {
        grades->graded++;
        grades->best_moves += answer.reached >= puzzle->score;
        grades->kept_results += sign((float)answer.reached) >= sign(truth);
        grades->discs_lost += (uint64_t)MAX(puzzle->score - answer.reached, 0);
    }
}

bool grading_run(const Grading *grading, const Puzzle *puzzles, size_t count, Grades *grades,
                 Error *error) {
    ThreadPool *pool = thread_pool_new(grading->threads, error);
    if (!pool)
        return false;
    Work work = {.grading = grading, .puzzles = puzzles, .count = count};
    work.answers = memory_new(count, sizeof *work.answers);
    thread_pool_run(pool, grading->threads, grade_puzzles, &work);
    thread_pool_free(pool);
    for (size_t i = 0; !work.failed && i < count; i++)
        grades_add(grades, &puzzles[i], work.answers[i]);
    free(work.answers);
    if (work.failed)
        *error = work.error;
    return !work.failed;
}
