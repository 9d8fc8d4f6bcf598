#include "farm/runs/expert_settings.h"

#include "engine/search/mcts.h"
#include "farm/play/replay.h"
#include "net/architecture/learner.h"

#define FIELD(name) offsetof(ExpertSettings, name)
#define SPELL(number) #number
#define TEXT_OF(macro) SPELL(macro)

const Option EXPERT_OPTIONS[] = {
    {"lambda", OPTION_REAL, FIELD(lambda), "X", TEXT_OF(USUAL_LAMBDA),
     "The share of a value target that comes from the next position; 0 takes the search's value "
     "alone",
     0, 1},
    {"value-weight", OPTION_REAL, FIELD(value_weight), "X", NULL,
     "The weight of the value's loss against the policy's; without it 12, or 7 for a resnet", 0.001,
     MAX_STEP_FACTOR},
    {"table-rate", OPTION_REAL, FIELD(table_rate), "X", TEXT_OF(USUAL_TABLE_RATE),
     "A pattern net's tables learn at this times the rate", 0.001, MAX_STEP_FACTOR},
    {"window-share", OPTION_REAL, FIELD(window_share), "X", "0.25",
     "One trainer draws from this share of all positions, the newest, up to --window", 0, 1},
    {"average-share", OPTION_REAL, FIELD(average_share), "X", "0.12",
     "The played net averages the weights over about this share of the run; 0 plays the latest", 0,
     1},
    {"decay-positions", OPTION_REAL, FIELD(decay_positions), "X", "1000000",
     "The rate falls as 1 / sqrt(1 + positions / this)", 1, 1e18},
    {"warming-games", OPTION_REAL, FIELD(warming_games), "X", "120000",
     "The temperature of pattern2 rises from this many games on", 1, 1e18},
    {"deepening-games", OPTION_REAL, FIELD(deepening_games), "X", "1000000",
     "Without --sims, the simulations of pattern2 rise from this many games on", 1, 1e18},
    {"most-sims", OPTION_INT, FIELD(most_sims), "N", "64", "They rise up to this number", 10,
     MAX_SIMULATIONS},
    {"learner-root", OPTION_REAL, FIELD(learner_root), "X", NULL,
     "Each of K learners takes this root of K times the rate; without it 3 with --learners, or "
     "else 5",
     1, 1000},
    {"learner-boost", OPTION_REAL, FIELD(learner_boost), "X", "2.5",
     "The most times the rate that a learner takes", 1, 100},
    {"rare-divisor", OPTION_REAL, FIELD(rare_divisor), "X", "3",
     "A rare row moves by the mean change of K learners times 1 + (K - 1) / this", 1, 1e6},
    {"common-divisor", OPTION_REAL, FIELD(common_divisor), "X", "3500",
     "A row is half rare if one in so many of a round's positions uses it", 1, 1e9},
    {"common-uses", OPTION_REAL, FIELD(common_uses), "X", "130",
     "Or if this many use it, where that is fewer", 1, 1e9},
    {"momentum-power", OPTION_REAL, FIELD(momentum_power), "X", "0.38",
     "The momentum in merging K learners is 1 - K^-this", 0, 10},
    {"most-momentum", OPTION_REAL, FIELD(momentum), "X", "0.8", "The limit of that momentum", 0,
     0.99},
    {"gentle-start", OPTION_INT, FIELD(gentle_start), "N", "6",
     "Merging takes full steps from this iteration, or from twice it with --games", 1, 1e6},
    {"lag-start", OPTION_INT, FIELD(lag_start), "N", "14",
     "Several learners that start from nothing take no lag in this many iterations", 0, 1e6},
    {0},
};
