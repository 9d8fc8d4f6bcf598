// The numbers in the searches that an expert may change. docs/methods.md explains them.
#pragma once

#include "base/option.h"

// Each row has an index, a name, a type, the usual value, the limits, a ConstantUse and the help.
// clang-format off
#define MCTS_CONSTANTS(ROW)                                                                        \
    ROW(FPU, "fpu", REAL, 0.2, -1, 2, FOR_MCTS,                                                    \
        "An unvisited move is worth its parent's value less this much, times the root of the "     \
        "visited moves' prior")                                                                    \
    ROW(SHARPNESS, "sharpness", REAL, 0.6, 0.05, 4, FOR_PATTERN2_MATCHES,                          \
        "In matches, a pattern2 net's logits are multiplied by this")                              \
    ROW(LEAF_EXACT, "leaf-exact", INT, 8, 0, 12, FOR_SOLVED_LEAVES,                                \
        "Leaves are solved from half the empty squares of exact, but from at most this many")      \
    ROW(GUMBEL_SCALE, "gumbel-scale", REAL, 0.25, 0, 100, FOR_GUMBEL,                              \
        "How much values count against logits at a Gumbel root")                                   \
    ROW(GUMBEL_VISITS, "gumbel-visits", REAL, 50, 0, 10000, FOR_GUMBEL,                            \
        "That scale is multiplied by this plus the most visits of a move")                         \
    ROW(GUMBEL_RANGE, "gumbel-range", REAL, 0.25, 0.001, 2, FOR_GUMBEL,                            \
        "That scale is divided by the range of the moves' values, or by this if it is more")       \
    ROW(GUMBEL_WIDTH, "gumbel-width", REAL, 1.6, 0.01, 100, FOR_GUMBEL,                            \
        "A Gumbel root considers the square root of this times the simulations, in moves")         \
    ROW(GUMBEL_MOVES, "gumbel-moves", INT, 16, 1, 32, FOR_GUMBEL,                                  \
        "The most moves that a Gumbel root considers")                                             \
    ROW(NOISE_SHARE, "noise-share", REAL, 0.25, 0, 1, FOR_SELFPLAY,                                \
        "The share of Dirichlet noise in the priors of self-play with a PUCT root")                \
    ROW(NOISE_ALPHA, "noise-alpha", REAL, 10.83, 0.5, 1000, FOR_SELFPLAY,                          \
        "That noise's alpha, summed over the moves; less puts it on fewer of them")                \
    ROW(TARGET_PRIOR, "target-prior", REAL, 0.2, 0, 2, FOR_SELFPLAY,                               \
        "The weight of the old logits in a Gumbel root's policy target")                           \
    ROW(TARGET_SCALE, "target-scale", REAL, 14, 0, 1000, FOR_SELFPLAY,                             \
        "The weight of the moves' values in that target, for pattern2")                            \
    ROW(TARGET_STRETCH, "target-stretch", REAL, 0.9, 0.01, 0.99, FOR_SELFPLAY,                     \
        "Those values are multiplied by this before atanh")                                        \
    ROW(TARGET_SIGMA, "target-sigma", REAL, 0.5, 0, 100, FOR_SELFPLAY,                             \
        "The weight of the moves' values in that target, for pattern and resnet")

#define ALPHABETA_CONSTANTS(ROW)                                                                   \
    ROW(MOVE_COST, "move-cost", REAL, 3, 1, 32, FOR_ALPHABETA,                                     \
        "Alpha-beta: the least depth that a move costs")                                           \
    ROW(GAP_COST, "gap-cost", REAL, 9, 0, 64, FOR_ALPHABETA,                                       \
        "Alpha-beta: the cost of each unit by which a move's logit is below the highest")          \
    ROW(PV_GAP_COST, "pv-gap-cost", REAL, 7, 0, 64, FOR_ALPHABETA,                                 \
        "Alpha-beta: the same on the principal line")                                              \
    ROW(CHOICE_COST, "choice-cost", REAL, 2.1, 0, 32, FOR_ALPHABETA,                               \
        "Alpha-beta: the cost of the log of how many moves are likely")                            \
    ROW(SHORTFALL_COST, "shortfall-cost", REAL, 5, 0, 32, FOR_ALPHABETA,                           \
        "Alpha-beta: the most that later moves cost more below a null window, and less above it")  \
    ROW(PROBCUT_MARGIN, "probcut-margin", REAL, 44.5, 1, 500, FOR_ALPHABETA,                       \
        "Alpha-beta: ProbCut's margin; more cuts less")                                            \
    ROW(PROBCUT_SHARE, "probcut-share", REAL, 0.43, 0.05, 0.9, FOR_ALPHABETA,                      \
        "Alpha-beta: the share of the depth that ProbCut searches")                                \
    ROW(SMOOTHING, "smoothing", REAL, 0.242, 0, 0.75, FOR_ALPHABETA,                               \
        "Alpha-beta: the share of its own value that a position at the leaves keeps")              \
    ROW(SOLVE_DEPTH, "solve-depth", INT, 10, 1, 32, FOR_ALPHABETA,                                 \
        "Alpha-beta: the solver takes the root at this depth for each empty square past 8")

#define SEARCH_CONSTANTS(ROW) MCTS_CONSTANTS(ROW) ALPHABETA_CONSTANTS(ROW)

#define CONSTANT_INDEX(index, ...) SEARCH_##index,
typedef enum { SEARCH_CONSTANTS(CONSTANT_INDEX) SEARCH_CONSTANT_COUNT } SearchConstant;

// A row as an Option, for a ConstantOptions at offset 0.
#define CONSTANT_OPTION(index, name, type, usual, least, most, use, help)                          \
    {name, OPTION_##type, SEARCH_##index * sizeof(ConstantOption),                                 \
     OPTION_##type == OPTION_INT ? "N" : "X", #usual, help, least, most},
// clang-format on

// The searches on which a constant has an effect.
typedef enum {
    FOR_MCTS,
    FOR_PATTERN2_MATCHES,
    FOR_SOLVED_LEAVES,
    FOR_GUMBEL,
    FOR_SELFPLAY,
    FOR_ALPHABETA,
} ConstantUse;

typedef union {
    double real;
    int whole;
} ConstantOption;

// As users give them.
typedef struct {
    ConstantOption values[SEARCH_CONSTANT_COUNT];
} ConstantOptions;

// {0} stands for the usual values.
typedef struct {
    uint32_t changed; // a bit for each that differs from its usual value
    float values[SEARCH_CONSTANT_COUNT];
} SearchConstants;

extern const Option CONSTANT_OPTIONS[]; // by SearchConstant
extern const Option MCTS_OPTIONS[];     // the same without those of alpha-beta
extern const float USUAL_CONSTANTS[SEARCH_CONSTANT_COUNT];

// By SearchConstant. Borrowed.
static inline const float *constants_values(const SearchConstants *constants) {
    return constants->changed ? constants->values : USUAL_CONSTANTS;
}

// Takes the rows of `table`, which is one of the two above.
SearchConstants constants_from(const Option *table, const ConstantOptions *options);

ConstantUse constant_use(SearchConstant constant);
bool constants_change_mcts(const SearchConstants *constants);

// Only the changed ones, by name. Decoding refuses any other spelling, and a value out of range.
void constants_encode(const SearchConstants *constants, Buffer *out);
bool constants_decode(Reader *reader, SearchConstants *constants);
