#include "farm/play/analysis.h"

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
    turn_start(turn, &(TurnTask){.player = player, .board = board, .size = size});
    for (Board leaf; !is_stopped(analyst) && turn_next_leaf(turn, &leaf);) {
        Prediction prediction;
        model_evaluate(analyst->model, analyst->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    return value_discs(turn->result.value, size);
}

// A search spends nothing on a forced move, so passes and forced moves are played out first.
static MoveValue value_move(Analyst *analyst, const Player *player, Board board, int size,
                            int move) {
    bool solved = board_empties(board, size) <= exact_empties(player);
    board = board_play(board, move);
    for (int sign = -1;; sign = -sign) {
        uint64_t moves = board_moves(board, size);
        bool over = !moves && !board_moves(board_pass(board), size);
        if (solved || over || board_empties(board, size) <= player->exact) {
            int score = solver_score(analyst->turn.solver, board, size);
            return (MoveValue){move, (float)(sign * score), true};
        }
        if (bits_count(moves) > 1)
            return (MoveValue){move, (float)sign * search_discs(analyst, player, board, size),
                               false};
        board = moves ? board_play(board, bits_first(moves)) : board_pass(board);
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
    Player player = analyst->player;
    player.seconds /= (float)MAX(bits_count(moves), 1);
    for (; moves && !is_stopped(analyst); moves &= moves - 1)
        insert(analysis, value_move(analyst, &player, board, size, bits_first(moves)));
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
