#include "net/resnet/policy_games.h"

#include <math.h>

int policy_choose(const Prediction *prediction, uint64_t legal, Random *random) {
    int best = bits_first(legal);
    float top = -INFINITY;
    for (; legal; legal &= legal - 1) {
        float logit = prediction->logits[bits_first(legal)] + (random ? random_gumbel(random) : 0);
        if (logit > top)
            top = logit, best = bits_first(legal);
    }
    return best;
}

static void play(Position *position, const Prediction *prediction, Random *random) {
    position_play(position, policy_choose(prediction, position_moves(position), random));
    if (position_is_over(position))
        *position = position_start(position->size);
}

// Random openings of growing length spread the games over all phases.
void policy_games_start(PolicyGames *games, NetKind kind, const float *weights, uint64_t seed) {
    games->net = float_net_new(kind, weights);
    games->pass = pass_new(&games->net);
    games->random = random_stream(seed, 0, 0);
    for (int i = 0; i < PASS_BOARDS; i++) {
        games->positions[i] = position_start(kind.size);
        for (int ply = 0; ply < i * kind.size * kind.size / (2 * PASS_BOARDS); ply++)
            play(&games->positions[i], &(Prediction){0}, &games->random);
    }
}

void policy_games_play_round(PolicyGames *games) {
    for (int i = 0; i < PASS_BOARDS; i++)
        games->boards[i] = games->positions[i].board;
    pass_forward(games->pass, games->boards, PASS_BOARDS, games->outputs);
    for (int i = 0; i < PASS_BOARDS; i++)
        play(&games->positions[i], &games->outputs[i], &games->random);
}

void policy_games_end(PolicyGames *games) {
    pass_free(games->pass);
    float_net_free(&games->net);
}
