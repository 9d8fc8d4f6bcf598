#include "farm/analysis/analysis.h"

#include <float.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/play/turn.h"

struct Analyst {
    Player player;
    const Model *model;
    const Kernels *kernels;
    Turn turn;
    const atomic_bool *stop;
};

float value_discs(float value, int size) {
    float sign = value < 0 ? -1 : 1;
    float low = 0;
    // Empty squares go to the winner, so every margin is even.
    for (int margin = 0; margin < size * size; margin += 2) {
        float high = margin_value(margin + 2, size);
        if (sign * value < high)
            return sign * ((float)margin + 2 * (sign * value - low) / (high - low));
        low = high;
    }
    return sign * (float)(size * size);
}

Analyst *analyst_new(const Player *player, Model *model, const Kernels *kernels,
                     const atomic_bool *stop) {
    Analyst *analyst = memory_new(1, sizeof *analyst);
    *analyst = (Analyst){*player, model, kernels, turn_new(solver_new(stop)), stop};
    return analyst;
}

static void end_turn(Turn *turn) {
    solver_free(turn->solver);
    turn_free(turn);
}

void analyst_free(Analyst *analyst) {
    if (!analyst)
        return;
    end_turn(&analyst->turn);
    free(analyst);
}

static bool is_stopped(const Analyst *analyst) {
    return analyst->stop && atomic_load(analyst->stop);
}

static int exact_empties(const Player *player) {
    return player->kind == PLAYER_PERFECT ? SQUARES : MAX(player->exact, ANALYSIS_EXACT_EMPTIES);
}

bool analyst_has_values(const Analyst *analyst, Board board, int size) {
    return analyst->player.kind == PLAYER_NET ||
           board_empties(board, size) <= exact_empties(&analyst->player);
}

// For the mover, who has a choice of moves.
static float search_discs(Analyst *analyst, const Player *player, Board board, int size) {
    Turn *turn = &analyst->turn;
    turn_start(turn,
               &(TurnTask){.player = player, .board = board, .size = size, .unsolvable = true});
    for (Board leaf; !is_stopped(analyst) && turn_next_leaf(turn, &leaf);) {
        Prediction prediction;
        model_evaluate(analyst->model, analyst->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    return value_discs(turn->result.value, size);
}

// The position that gives a move its value.
typedef struct {
    Board board; // the mover has a choice, or the game is over
    int sign;    // 1 if that mover made the move, and -1 if not
} Sequel;

// A search spends nothing on a forced move, so passes and forced moves are played out first.
static Sequel follow_move(Board board, int size, int move) {
    board = board_play(board, move);
    for (int sign = -1;; sign = -sign) {
        uint64_t moves = board_moves(board, size);
        if (bits_count(moves) > 1 || (!moves && !board_moves(board_pass(board), size)))
            return (Sequel){board, sign};
        board = moves ? board_play(board, bits_first(moves)) : board_pass(board);
    }
}

// Leaves the value as it is if the move is beyond the solver's reach or its deadline.
static void solve_move(Analyst *analyst, Board board, int size, double deadline, MoveValue *value) {
    Sequel sequel = follow_move(board, size, value->move);
    bool within_reach = board_empties(board, size) <= exact_empties(&analyst->player) ||
                        board_empties(sequel.board, size) <= analyst->player.exact ||
                        !board_moves(sequel.board, size);
    int score;
    if (within_reach &&
        solver_score_until(analyst->turn.solver, sequel.board, size, deadline, &score))
        *value = (MoveValue){value->move, (float)(sequel.sign * score), true};
}

// The solver goes first, and the moves that it leaves share the rest of a net's time.
static void value_moves(Analyst *analyst, Board board, int size, MoveValue *values, int count) {
    Player player = analyst->player;
    double end = clock_seconds() + player.seconds, deadline = turn_solver_deadline(&player);
    int unsolved = 0;
    for (int i = 0; i < count && !is_stopped(analyst); i++) {
        solve_move(analyst, board, size, deadline, &values[i]);
        unsolved += !values[i].exact;
    }
    for (int i = 0; i < count && !is_stopped(analyst); i++) {
        if (values[i].exact)
            continue;
        if (player.seconds > 0) // 0 would mean no clock
            player.seconds = MAX((float)(end - clock_seconds()) / (float)unsolved, FLT_MIN);
        unsolved--;
        Sequel sequel = follow_move(board, size, values[i].move);
        values[i].discs = (float)sequel.sign * search_discs(analyst, &player, sequel.board, size);
    }
}

static void insert(Analysis *analysis, MoveValue value) {
    int at = analysis->count++;
    for (; at > 0 && analysis->moves[at - 1].discs < value.discs; at--)
        analysis->moves[at] = analysis->moves[at - 1];
    analysis->moves[at] = value;
}

bool analyst_rank(Analyst *analyst, Board board, int size, Analysis *analysis, Error *error) {
    analysis->count = 0;
    uint64_t moves = board_moves(board, size);
    if (moves && !analyst_has_values(analyst, board, size))
        return error_set(error, ERROR_INPUT,
                         "this player has no values in discs before the last %d empty squares, and "
                         "here there are %d; name a trained net",
                         exact_empties(&analyst->player), board_empties(board, size));
    MoveValue values[MAX_MOVES];
    int count = 0;
    for (; moves; moves &= moves - 1)
        values[count++] = (MoveValue){.move = bits_first(moves)};
    value_moves(analyst, board, size, values, count);
    for (int i = 0; i < count; i++)
        insert(analysis, values[i]);
    if (!is_stopped(analyst))
        return true;
    // A stopped solver promises nothing, and the caller may clear the flag and ask again.
    end_turn(&analyst->turn);
    analyst->turn = turn_new(solver_new(analyst->stop));
    analysis->count = 0;
    return error_set(error, ERROR_INTERRUPTED, "interrupted");
}

const MoveValue *analysis_find(const Analysis *analysis, int move) {
    for (int i = 0; i < analysis->count; i++)
        if (analysis->moves[i].move == move)
            return &analysis->moves[i];
    return NULL;
}
