#include "net/train/quantising_cost.h"

#include <math.h>

#include "base/portable_math.h"
#include "net/resnet/policy_games.h"

enum { COMPARISON_SEED = 2 };

QuantisingCost resnet_quantising_cost(const Model *model, const float *weights, int positions) {
    _Static_assert((int)PASS_BOARDS <= (int)MODEL_BATCH, "a round is one batch");
    NetKind kind = model_kind(model);
    const Kernels *kernels = kernels_builtin();
    QuantisingCost cost = {0};
    PolicyGames games;
    policy_games_start(&games, kind, weights, COMPARISON_SEED);
    while (cost.positions < positions) {
        policy_games_play_round(&games);
        Prediction whole[PASS_BOARDS];
        model_evaluate(model, kernels, games.boards, PASS_BOARDS, whole);
        for (int i = 0; i < PASS_BOARDS && cost.positions < positions; i++) {
            uint64_t legal = board_moves(games.boards[i], kind.size);
            if (bits_count(legal) < 2)
                continue;
            cost.positions++;
            cost.changed_moves += policy_choose(&whole[i], legal, NULL) !=
                                  policy_choose(&games.outputs[i], legal, NULL);
            cost.value_error += fabsf(whole[i].value - portable_tanh(games.outputs[i].value));
        }
    }
    policy_games_end(&games);
    cost.changed_moves /= positions;
    cost.value_error /= positions;
    return cost;
}
