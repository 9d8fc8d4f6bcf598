#include "engine/openings/balanced_openings.h"

#include <math.h>

#include "base/memory.h"
#include "engine/endgame/solver.h"
#include "engine/simple_players.h"

// After this many random games in a row that find nothing new, few positions are left to find.
enum { PATIENCE = 50 };

// Boards up to symmetry, by open addressing. Starts as {0}; an empty board marks a free slot.
typedef struct {
    Board *slots;
    size_t count, capacity;
} BoardSet;

static Board *set_slot(const BoardSet *set, Board key) {
    size_t at = random_stream(0, key.own, key.other).state % set->capacity;
    while ((set->slots[at].own | set->slots[at].other) && !board_equal(set->slots[at], key))
        at = (at + 1) % set->capacity;
    return &set->slots[at];
}

static void set_grow(BoardSet *set) {
    BoardSet old = *set;
    set->capacity = MAX(256, 2 * old.capacity);
    set->slots = memory_new(set->capacity, sizeof(Board));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].own | old.slots[i].other)
            *set_slot(set, old.slots[i]) = old.slots[i];
    free(old.slots);
}

// False if it was there already.
static bool set_add(BoardSet *set, Board board) {
    if (2 * set->count >= set->capacity)
        set_grow(set);
    Board key = board_canonical(board);
    Board *slot = set_slot(set, key);
    if (board_equal(*slot, key))
        return false;
    *slot = key;
    set->count++;
    return true;
}

typedef struct {
    OpeningRecipe recipe;
    size_t wanted, capacity;
    Openings found;
    BoardSet met;
} Hunt;

static bool is_stopped(const Hunt *hunt) {
    return hunt->recipe.stop && *hunt->recipe.stop;
}

static bool goes_on(const Hunt *hunt) {
    return hunt->found.count < hunt->wanted && hunt->met.count < MAX_OPENINGS_JUDGED &&
           !is_stopped(hunt);
}

// Whether the game is unfinished and its position new.
static bool consider(Hunt *hunt, const Game *game) {
    if (position_is_over(&game->now) || !set_add(&hunt->met, game->now.board))
        return false;
    const OpeningRecipe *recipe = &hunt->recipe;
    if (isinf(recipe->margin) || fabs(recipe->judge.lead(recipe->judge.context, game->now.board,
                                                         recipe->size)) <= recipe->margin) {
        Openings *found = &hunt->found;
        found->games =
            memory_reserve(found->games, &hunt->capacity, found->count + 1, sizeof(Game));
        found->games[found->count++] = *game;
    }
    return true;
}

static void consider_all(Hunt *hunt, const Game *game, int length) {
    if (game->length == length) {
        consider(hunt, game);
        return;
    }
    for (uint64_t moves = position_moves(&game->now); moves && goes_on(hunt); moves &= moves - 1) {
        Game longer = *game;
        game_play(&longer, bits_first(moves));
        consider_all(hunt, &longer, length);
    }
}

// Random games give variety at once; a walk of the whole tree then finds what they missed.
static void hunt_length(Hunt *hunt, int length) {
    int size = hunt->recipe.size;
    Random random = random_stream(hunt->recipe.seed, (uint64_t)size, (uint64_t)length);
    Game start = game_start(size);
    for (int misses = 0; misses < PATIENCE && goes_on(hunt);) {
        Game game = start;
        while (game.length < length && position_moves(&game.now))
            game_play(&game, random_move(game.now.board, size, &random));
        misses = consider(hunt, &game) ? 0 : misses + 1;
    }
    consider_all(hunt, &start, length);
}

static int usual_length(int size) {
    return size == 4 ? 1 : size;
}

static void hunt_from(Hunt *hunt, int shortest) {
    int empties = board_empties(board_start(), hunt->recipe.size);
    for (int length = shortest; length < empties && goes_on(hunt); length++)
        hunt_length(hunt, length);
}

static double exact_lead(void *solver, Board board, int size) {
    return solver_score(solver, board, size);
}

// A search favours whoever moves last in it, so an odd and an even depth are averaged.
static double minimax_lead(void *context, Board board, int size) {
    (void)context;
    return (minimax_value(board, size, 2) + minimax_value(board, size, 3)) / 2;
}

static void hunt_balanced(Hunt *hunt) {
    OpeningRecipe *recipe = &hunt->recipe;
    Solver *solver = solver_new(NULL);
    if (!recipe->judge.lead)
        recipe->judge = (OpeningJudge){recipe->size == 4 ? exact_lead : minimax_lead, solver};
    if (recipe->moves)
        hunt_length(hunt, recipe->moves);
    else
        hunt_from(hunt, usual_length(recipe->size));
    solver_free(solver);
}

static bool hunt_finish(Hunt *hunt, Openings *openings, Error *error) {
    free(hunt->met.slots);
    *openings = hunt->found;
    if (!is_stopped(hunt))
        return true;
    openings_free(openings);
    return error_set(error, ERROR_INTERRUPTED, "stopped after finding %zu of %zu openings",
                     hunt->found.count, hunt->wanted);
}

double openings_usual_margin(int size) {
    return size == 4 ? 2 : 0.5;
}

bool openings_balanced(const OpeningRecipe *recipe, size_t wanted, Openings *openings,
                       size_t *judged, Error *error) {
    Hunt hunt = {.recipe = *recipe, .wanted = MIN(wanted, MAX_OPENINGS)};
    hunt_balanced(&hunt);
    *judged = hunt.met.count;
    return hunt_finish(&hunt, openings, error);
}

bool openings_for_match(int size, size_t wanted, uint64_t seed, const atomic_bool *stop,
                        Openings *openings, Error *error) {
    Hunt hunt = {
        .recipe = {.size = size, .margin = openings_usual_margin(size), .seed = seed, .stop = stop},
        .wanted = MIN(wanted, MAX_BALANCED_IN_MATCH)};
    hunt_balanced(&hunt);
    hunt.wanted = MIN(wanted, MAX_OPENINGS);
    if (hunt.found.count < hunt.wanted) {
        // Positions that were turned down get another chance.
        free(hunt.met.slots);
        hunt.met = (BoardSet){0};
        for (size_t i = 0; i < hunt.found.count; i++)
            set_add(&hunt.met, hunt.found.games[i].now.board);
        hunt.recipe.margin = INFINITY;
        // Two more moves leave the random games so many positions that they seldom repeat.
        hunt_from(&hunt, size == 4 ? usual_length(size) : usual_length(size) + 2);
    }
    return hunt_finish(&hunt, openings, error);
}
