#include "farm/analysis/move_chooser.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/alphabeta/ranking.h"
#include "farm/analysis/analysis.h"
#include "farm/play/turn.h"

// Until the board has this many discs, it draws from so many moves, within so many discs.
enum { VARIED_DISCS = 14, VARIED_MOVES = 4 };
static const float VARIED_LOSS = 1;

struct MoveChooser {
    Player player;
    const Model *model;
    const Kernels *kernels;
    Turn turn;
    bool has_tree; // that the next search may build on
    bool varies;
    double spent[SQUARES + 1]; // the seconds of its moves, by their empty squares; 0 for no move
    const atomic_bool *stop;
};

MoveChooser *move_chooser_new(const Player *player, Model *model, const Kernels *kernels,
                              const atomic_bool *stop, Error *error) {
    MoveChooser *chooser = memory_new(1, sizeof *chooser);
    chooser->player = *player;
    chooser->model = model;
    chooser->kernels = kernels;
    chooser->turn = turn_new(solver_new(stop), model);
    chooser->stop = stop;
    if (turn_use_alphabeta(&chooser->turn, player, model, kernels, stop, error))
        return chooser;
    move_chooser_free(chooser);
    return NULL;
}

void move_chooser_free(MoveChooser *chooser) {
    if (!chooser)
        return;
    solver_free(chooser->turn.solver);
    turn_free(&chooser->turn);
    free(chooser);
}

void move_chooser_vary(MoveChooser *chooser) {
    chooser->varies = true;
}

// Moves that were taken back, or made in an earlier game, no longer count.
static GameClock own_clock(MoveChooser *chooser, int empties) {
    GameClock clock = turn_full_clock(&chooser->player);
    for (int i = 0; i <= SQUARES; i++) {
        if (i <= empties)
            chooser->spent[i] = 0;
        else if (chooser->spent[i] > 0)
            clock.left += clock.increment - chooser->spent[i];
    }
    return clock;
}

static int draw_move(MoveChooser *chooser, const TurnTask *task) {
    Allowance allowance =
        turn_allowance(task->player, task->clock, board_empties(task->board, task->size));
    Ranking ranking;
    ranking_find(chooser->turn.team, task->board, turn_limits(task->player, allowance),
                 (Wanted){VARIED_MOVES, PASS}, &ranking);
    float least = value_discs(ranking.moves[0].value, task->size) - VARIED_LOSS;
    int count = 1;
    while (count < ranking.count && value_discs(ranking.moves[count].value, task->size) >= least)
        count++;
    return ranking.moves[random_below(task->random, (uint32_t)count)].move;
}

static int search_move(MoveChooser *chooser, const TurnTask *task) {
    Turn *turn = &chooser->turn;
    chooser->has_tree = false; // unless this search ends: a stopped solver spoils the tree
    turn_start(turn, task);
    for (Board leaf; turn_next_leaf(turn, &leaf);) {
        if (chooser->stop && atomic_load(chooser->stop))
            return bits_first(board_moves(task->board, task->size));
        Prediction prediction;
        model_evaluate(chooser->model, chooser->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    chooser->has_tree = !(chooser->stop && atomic_load(chooser->stop));
    return turn->result.move;
}

int move_chooser_move(MoveChooser *chooser, Board board, int size, const GameClock *clock,
                      Random *random) {
    double began = clock_seconds();
    int empties = board_empties(board, size);
    GameClock own = own_clock(chooser, empties);
    if (chooser->player.game_seconds > 0 &&
        (!clock || game_clock_allow(own, empties).most < game_clock_allow(*clock, empties).most))
        clock = &own;
    TurnTask task = {.player = &chooser->player,
                     .board = board,
                     .size = size,
                     .clock = clock,
                     .random = random,
                     .same_game = chooser->has_tree};
    bool draws = chooser->varies && chooser->turn.team && size * size - empties < VARIED_DISCS &&
                 empties > ANALYSIS_EXACT_EMPTIES && bits_count(board_moves(board, size)) > 1;
    int move = draws ? draw_move(chooser, &task) : search_move(chooser, &task);
    chooser->spent[empties] = clock_seconds() - began;
    return move;
}

void move_chooser_forget(MoveChooser *chooser) {
    chooser->has_tree = false;
    memset(chooser->spent, 0, sizeof chooser->spent);
}

float move_chooser_value(const MoveChooser *chooser) {
    const Turn *turn = &chooser->turn;
    return turn->exact || chooser->player.kind == PLAYER_NET ? turn->result.value : NAN;
}
