#include "farm/analysis/move_chooser.h"

#include <math.h>

#include "base/memory.h"
#include "farm/play/turn.h"

struct MoveChooser {
    Player player;
    const Model *model;
    const Kernels *kernels;
    Turn turn;
    bool has_tree; // that the next search may build on
    const atomic_bool *stop;
};

MoveChooser *move_chooser_new(const Player *player, Model *model, const Kernels *kernels,
                              const atomic_bool *stop) {
    MoveChooser *chooser = memory_new(1, sizeof *chooser);
    chooser->player = *player;
    chooser->model = model;
    chooser->kernels = kernels;
    chooser->turn = turn_new(solver_new(stop));
    chooser->stop = stop;
    return chooser;
}

void move_chooser_free(MoveChooser *chooser) {
    if (!chooser)
        return;
    solver_free(chooser->turn.solver);
    turn_free(&chooser->turn);
    free(chooser);
}

int move_chooser_move(MoveChooser *chooser, Board board, int size, Random *random) {
    Turn *turn = &chooser->turn;
    TurnTask task = {.player = &chooser->player,
                     .board = board,
                     .size = size,
                     .random = random,
                     .same_game = chooser->has_tree};
    chooser->has_tree = false; // unless this search ends: a stopped solver spoils the tree
    turn_start(turn, &task);
    for (Board leaf; turn_next_leaf(turn, &leaf);) {
        if (chooser->stop && atomic_load(chooser->stop))
            return bits_first(board_moves(board, size));
        Prediction prediction;
        model_evaluate(chooser->model, chooser->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    chooser->has_tree = !(chooser->stop && atomic_load(chooser->stop));
    return turn->result.move;
}

void move_chooser_forget(MoveChooser *chooser) {
    chooser->has_tree = false;
}

float move_chooser_value(const MoveChooser *chooser) {
    const Turn *turn = &chooser->turn;
    return turn->exact || chooser->player.kind == PLAYER_NET ? turn->result.value : NAN;
}
