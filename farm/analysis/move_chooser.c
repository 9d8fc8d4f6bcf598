#include "farm/analysis/move_chooser.h"

#include <math.h>

#include "base/memory.h"
#include "farm/play/turn.h"

struct Thinker {
    Player player;
    const Model *model;
    const Kernels *kernels;
    Turn turn;
    bool has_tree; // that the next search may build on
    const atomic_bool *stop;
};

Thinker *thinker_new(const Player *player, Model *model, const Kernels *kernels,
                     const atomic_bool *stop) {
    Thinker *thinker = memory_new(1, sizeof *thinker);
    thinker->player = *player;
    thinker->model = model;
    thinker->kernels = kernels;
    thinker->turn = turn_new(solver_new(stop));
    thinker->stop = stop;
    return thinker;
}

void thinker_free(Thinker *thinker) {
    if (!thinker)
        return;
    solver_free(thinker->turn.solver);
    turn_free(&thinker->turn);
    free(thinker);
}

int thinker_move(Thinker *thinker, Board board, int size, Random *random) {
    Turn *turn = &thinker->turn;
    TurnTask task = {.player = &thinker->player,
                     .board = board,
                     .size = size,
                     .random = random,
                     .same_game = thinker->has_tree};
    thinker->has_tree = false; // unless this search ends: a stopped solver spoils the tree
    turn_start(turn, &task);
    for (Board leaf; turn_next_leaf(turn, &leaf);) {
        if (thinker->stop && atomic_load(thinker->stop))
            return bits_first(board_moves(board, size));
        Prediction prediction;
        model_evaluate(thinker->model, thinker->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    thinker->has_tree = !(thinker->stop && atomic_load(thinker->stop));
    return turn->result.move;
}

void thinker_forget(Thinker *thinker) {
    thinker->has_tree = false;
}

float thinker_value(const Thinker *thinker) {
    const Turn *turn = &thinker->turn;
    return turn->exact || thinker->player.kind == PLAYER_NET ? turn->result.value : NAN;
}
