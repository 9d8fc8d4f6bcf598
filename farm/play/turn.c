#include "farm/play/turn.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/simple_players.h"

enum { SIMULATIONS_AT_ONCE = 32 }; // by which a search on a clock is extended

SearchEdition turn_edition(NetKind kind) {
    return kind.family == NET_PATTERN2 ? SECOND_EDITION : FIRST_EDITION;
}

Turn turn_new(Solver *solver, const Model *model) {
    return (Turn){.solver = solver,
                  .search = search_new(solver),
                  .edition = model ? turn_edition(model_kind(model)) : FIRST_EDITION};
}

void turn_free(Turn *turn) {
    search_free(turn->search);
    team_free(turn->team);
}

bool turn_suits_alphabeta(const Player *player, const Model *model) {
    return player_wants_alphabeta(player) && model_evaluator(model, NULL).evaluate;
}

bool turn_use_alphabeta(Turn *turn, const Player *player, const Model *model,
                        const Kernels *kernels, const atomic_bool *stop, Error *error) {
    if (turn->team || !turn_suits_alphabeta(player, model))
        return true;
    Evaluator evaluator = model_evaluator(model, kernels);
    turn->team = team_new(&evaluator, MAX(player->threads, 1), stop, error);
    if (turn->team)
        searcher_set_constants(&turn->team->commons, &player->constants);
    return turn->team != NULL;
}

GameClock turn_full_clock(const Player *player) {
    return (GameClock){.left = player->game_seconds, .increment = player->increment};
}

Allowance turn_allowance(const Player *player, const GameClock *clock, int empties) {
    if (player->kind != PLAYER_NET)
        return (Allowance){INFINITY, INFINITY};
    double own = player->seconds > 0 && !(clock && player->is_paced) ? player->seconds : INFINITY;
    Allowance given = clock ? game_clock_allow(*clock, empties) : (Allowance){own, own};
    return (Allowance){MIN(own, given.usual), MIN(own, given.most)};
}

Limits turn_limits(const Player *player, Allowance allowance) {
    return (Limits){allowance, player->depth, player->exact};
}

// False if time ran out. A stop without a clock ends the turn, with a move that means nothing.
static bool solve(Turn *turn, const TurnTask *task, Allowance allowance) {
    Endgame endgame = endgame_of(task->board, task->size);
    endgame.deadline = solver_deadline(allowance);
    Solution solution;
    if (!solver_find_move(turn->solver, &endgame, &solution) && isfinite(endgame.deadline))
        return false;
    uint64_t earlier = board_moves(task->board, task->size) & (square_bit(solution.move) - 1);
    turn->exact = true;
    turn->result.move = solution.move;
    turn->result.value = margin_value(solution.score, task->size);
    turn->result.policy[bits_count(earlier)] = 1;
    return true;
}

static int most_kept_nodes(const Player *player) {
    int simulations = player_has_clock(player) ? MAX_SIMULATIONS : player->search.simulations;
    return MIN(2 * simulations + 64, MAX_SIMULATIONS / 2);
}

int turn_most_nodes(const Player *player) {
    return player->kind == PLAYER_NET ? most_kept_nodes(player) + player->search.simulations : 0;
}

static void start_search(Turn *turn, const TurnTask *task) {
    const Player *player = task->player;
    const float *constants = constants_values(&player->constants);
    SearchTask search = {
        .board = task->board,
        .size = task->size,
        .settings = player->search,
        .solved_empties = MIN(player->exact / 2, (int)constants[SEARCH_LEAF_EXACT]),
        .noise = task->explore ? task->random : NULL,
        .temperature = task->temperature,
        .kept_nodes = task->same_game ? most_kept_nodes(player) : 0,
        .edition = turn->edition,
        .constants = constants,
    };
    turn->extends = player_has_clock(player);
    if (turn->extends) {
        // Halving must know its budget beforehand; PUCT can stop at any time.
        search.settings.root = ROOT_PUCT;
        search.settings.simulations = SIMULATIONS_AT_ONCE;
    }
    search_start(turn->search, &search);
    turn->searching = true;
}

static void choose_by_alphabeta(Turn *turn, const TurnTask *task, Allowance allowance) {
    if (!task->same_game)
        team_forget(turn->team);
    uint64_t before = team_nodes(turn->team);
    Choice choice = deepening_choose(turn->team, task->board, turn_limits(task->player, allowance));
    turn->exact = choice.is_exact;
    turn->result.move = choice.move;
    turn->result.value = choice.value;
    turn->result.simulations = (int)MIN(team_nodes(turn->team) - before, INT32_MAX);
}

static bool should_solve(const TurnTask *task, Allowance allowance) {
    const Player *player = task->player;
    int reach = player->exact;
    if (player->kind == PLAYER_NET && player_has_clock(player) && !task->explore)
        reach = MAX(reach, empties_solved_in(allowance.usual));
    return !task->unsolvable &&
           (player->kind == PLAYER_PERFECT || board_empties(task->board, task->size) <= reach);
}

void turn_start(Turn *turn, const TurnTask *task) {
    const Player *player = task->player;
    *turn = (Turn){turn->solver, turn->search, turn->team, .edition = turn->edition};
    Allowance allowance =
        turn_allowance(player, task->clock, board_empties(task->board, task->size));
    if (turn->team) {
        choose_by_alphabeta(turn, task, allowance);
        return;
    }
    if (isfinite(allowance.usual))
        turn->deadline = clock_seconds() + allowance.usual;
    if (should_solve(task, allowance) && solve(turn, task, allowance))
        return;
    if (player->kind == PLAYER_NET)
        start_search(turn, task);
    else if (player->kind == PLAYER_MINIMAX)
        turn->result.move = minimax_move(task->board, task->size, player->depth);
    else if (player->kind == PLAYER_GREEDY)
        turn->result.move = greedy_move(task->board, task->size);
    else
        turn->result.move = random_move(task->board, task->size, task->random);
}

bool turn_next_leaf(Turn *turn, Board *leaf) {
    if (!turn->searching)
        return false;
    if (turn->deadline > 0 && clock_seconds() >= turn->deadline)
        search_cut_short(turn->search);
    do {
        if (search_next_leaf(turn->search, leaf))
            return true;
    } while (turn->extends && clock_seconds() < turn->deadline &&
             search_extend(turn->search, SIMULATIONS_AT_ONCE));
    search_result(turn->search, &turn->result);
    turn->searching = false;
    return false;
}
