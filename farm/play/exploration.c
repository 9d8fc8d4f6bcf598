#include "farm/play/exploration.h"

#define FIELD(name) offsetof(ExplorationOptions, name)

const Option EXPLORATION_OPTIONS[] = {
    {"opening-share", OPTION_REAL, FIELD(opening_share), "X", "0.2",
     "A game opens with random moves on up to this share of the empty squares", 0, 1},
    {"random-share", OPTION_REAL, FIELD(random_share), "X", "0.01",
     "The share of later moves that are random", 0, 1},
    {"temperature", OPTION_REAL, FIELD(temperature), "X", "1",
     "How freely the search picks its move; 0 takes the best", 0, MAX_TEMPERATURE},
    {"temperature-moves", OPTION_INT, FIELD(temperature_moves), "N", "20",
     "The temperature drops to 0 after this many moves", 0, SQUARES},
    {0},
};

Exploration exploration_from(const ExplorationOptions *options, int size) {
    return (Exploration){
        .opening_moves = (int)(options->opening_share * (size * size - 4) + 0.5),
        .random_share = (float)options->random_share,
        .temperature = (float)options->temperature,
        .temperature_moves = options->temperature_moves,
    };
}
