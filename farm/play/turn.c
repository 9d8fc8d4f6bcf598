#include "farm/play/turn.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/simple_players.h"

enum {
    SIMULATIONS_PER_CLOCK_CHECK = 32,
    MAX_SOLVED_LEAF = 8, // deeper leaves would cost far more than the net does
};

static const double SOLVER_SHARE = 0.5; // of the time for a move

Turn turn_new(Solver *solver) {
    return (Turn){.solver = solver, .search = search_new(solver)};
}

void turn_free(Turn *turn) {
    search_free(turn->search);
}

double turn_solver_deadline(const Player *player) {
    bool on_clock = player->kind == PLAYER_NET && player->seconds > 0;
    return on_clock ? clock_seconds() + SOLVER_SHARE * player->seconds : INFINITY;
}

// False if time ran out. A stop without a clock ends the turn, with a move that means nothing.
static bool solve(Turn *turn, const TurnTask *task) {
    double deadline = turn_solver_deadline(task->player);
    Solution solution;
    if (!solver_solve_until(turn->solver, task->board, task->size, deadline, &solution) &&
        isfinite(deadline))
        return false;
    uint64_t earlier = board_moves(task->board, task->size) & (square_bit(solution.move) - 1);
    turn->exact = true;
    turn->result.move = solution.move;
    turn->result.value = margin_value(solution.score, task->size);
    turn->result.policy[bits_count(earlier)] = 1;
    return true;
}

static int most_kept_nodes(const Player *player) {
    int simulations = player->seconds > 0 ? MAX_SIMULATIONS : player->search.simulations;
    return MIN(2 * simulations + 64, MAX_SIMULATIONS / 2);
}

int turn_most_nodes(const Player *player) {
    return player->kind == PLAYER_NET ? most_kept_nodes(player) + player->search.simulations : 0;
}

static void start_search(Turn *turn, const TurnTask *task) {
    const Player *player = task->player;
    SearchTask search = {
        .board = task->board,
        .size = task->size,
        .settings = player->search,
        .solved_empties = MIN(player->exact / 2, MAX_SOLVED_LEAF),
        .noise = task->explore ? task->random : NULL,
        .temperature = task->temperature,
        .kept_nodes = task->same_game ? most_kept_nodes(player) : 0,
    };
    if (player->seconds > 0) {
        // Halving must know its budget beforehand; PUCT can stop at any time.
        search.settings.root = ROOT_PUCT;
        search.settings.simulations = SIMULATIONS_PER_CLOCK_CHECK;
    }
    search_start(turn->search, &search);
    turn->searching = true;
}

void turn_start(Turn *turn, const TurnTask *task) {
    const Player *player = task->player;
    *turn = (Turn){.solver = turn->solver, .search = turn->search};
    if (player->seconds > 0)
        turn->deadline = clock_seconds() + player->seconds;
    bool exact =
        player->kind == PLAYER_PERFECT || board_empties(task->board, task->size) <= player->exact;
    if (exact && !task->unsolvable && solve(turn, task))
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
    do {
        if (search_next_leaf(turn->search, leaf))
            return true;
    } while (turn->deadline > 0 && clock_seconds() < turn->deadline &&
             search_extend(turn->search, SIMULATIONS_PER_CLOCK_CHECK));
    search_result(turn->search, &turn->result);
    turn->searching = false;
    return false;
}
