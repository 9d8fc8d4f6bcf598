// Games that the float net plays side by side, drawing its moves from its policy. They supply the
// positions on which it is quantised and compared.
#pragma once

#include "base/random.h"
#include "engine/game.h"
#include "net/resnet/pass.h"

typedef struct {
    FloatNet net;
    Pass *pass;
    Random random;
    Position positions[PASS_BOARDS];
    Board boards[PASS_BOARDS]; // of the last round
    Prediction outputs[PASS_BOARDS];
} PolicyGames;

void policy_games_start(PolicyGames *games, NetKind kind, const float *weights, uint64_t seed);
void policy_games_play_round(PolicyGames *games); // a move in each; a finished game starts again
void policy_games_end(PolicyGames *games);

// `random` adds the noise that makes it a draw from the policy; NULL gives the best move.
int policy_choose(const Prediction *prediction, uint64_t legal, Random *random);
