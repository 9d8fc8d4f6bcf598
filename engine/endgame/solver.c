#include "engine/endgame/solver.h"

#include <math.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "engine/endgame/ordering.h"

// Buckets have 64 bytes: each table has at least 64 KiB, and at most 256 KiB or 128 MiB.
enum { MIN_TABLE_BITS = 10, MAX_SHALLOW_BITS = 12, MAX_DEEP_BITS = 21 };

// A thread fills about this many deep buckets a second. One thread clears them all, so for more
// than a few that would waste a clock's time.
enum { BUCKETS_PER_SECOND = 1 << 19 };

// From this many empty squares, several narrow searches cost less than one wide one.
enum { ASPIRATION_EMPTIES = 10 };

enum { TEAM_EMPTIES = 15 }; // with fewer, waking the other threads takes longer than solving

Solver *solver_new_portable(const atomic_bool *stop) {
    Solver *solver = memory_new_table(1, sizeof *solver);
    solver->search = endgame_search_portable;
    solver->stop = stop;
    return solver;
}

Solver *solver_new(const atomic_bool *stop) {
    Solver *solver = solver_new_portable(stop);
    if (cpu_has_avx2())
        solver->search = endgame_search_avx2;
    return solver;
}

Solver *solver_new_team(const atomic_bool *stop, ThreadPool *pool, int threads,
                        const Guide *guides) {
    Solver *solver = solver_new(stop);
    if (guides)
        solver->guide = guides[0];
    if (threads == 1)
        return solver;
    Team *team = memory_new(1, sizeof *team);
    team->pool = pool;
    team->count = threads;
    team->members = memory_new((size_t)threads, sizeof(Solver *));
    for (int i = 0; i < threads; i++) {
        team->members[i] = i ? solver_new(stop) : solver;
        team->members[i]->team = team;
        if (guides)
            team->members[i]->guide = guides[i];
    }
    return solver;
}

static int member_count(const Solver *solver) {
    return solver->team ? solver->team->count : 1;
}

void solver_free(Solver *solver) {
    if (!solver)
        return;
    for (int i = 1; i < member_count(solver); i++) {
        free(solver->team->members[i]->shallow.buckets);
        free(solver->team->members[i]);
    }
    if (solver->team)
        free(solver->team->members);
    free(solver->team);
    free(solver->shallow.buckets);
    free(solver->deep.buckets);
    free(solver);
}

static void grow_table(Table *table, int bits) {
    bits = MAX(bits, MIN_TABLE_BITS);
    if (bits <= table->bits)
        return;
    free(table->buckets);
    *table = (Table){memory_new_table((size_t)1 << bits, sizeof(Bucket)), bits};
}

static int deep_bits(const Solver *solver, int empties, double deadline) {
    int bits = MIN(empties - 5, MAX_DEEP_BITS);
    if (isinf(deadline))
        return bits;
    double useful =
        (deadline - clock_seconds()) * BUCKETS_PER_SECOND * MIN(member_count(solver), 8);
    while (bits > MIN_TABLE_BITS && (1 << bits) > useful)
        bits--;
    return bits;
}

static void ready_member(Solver *solver, int size, int empties, double deadline) {
    solver->stopped = false;
    solver->deadline = deadline;
    solver->next_check = isinf(deadline) ? UINT64_MAX : solver->nodes + NODES_PER_CLOCK_CHECK;
    solver->size = size;
    solver->squares = size * size;
    solver->area = size_area(size);
    solver->corners = size_corners(size);
    grow_table(&solver->shallow, MIN(empties, MAX_SHALLOW_BITS));
}

static void begin_call(Solver *solver, Board board, int size, double deadline) {
    int empties = board_empties(board, size);
    solver->calls++;
    ready_member(solver, size, empties, deadline);
    if (empties >= DEEP_EMPTIES)
        grow_table(&solver->deep, deep_bits(solver, empties, deadline));
}

typedef struct {
    Solver lead; // as it was at the start
    Board board;
    int target, bound;
} Question;

static void answer(void *context, int index) {
    Question *question = context;
    const Solver *lead = &question->lead;
    Solver *member = lead->team->members[index];
    ready_member(member, lead->size, board_empties(question->board, lead->size), lead->deadline);
    member->deep = lead->deep;
    member->calls = lead->calls;
    int bound = member->search(member, question->board, question->target - 1, question->target);
    if (!member->stopped && !atomic_exchange(&lead->team->is_answered, true))
        question->bound = bound;
}

// As solver_bound(), within a call.
static int test(Solver *solver, Board board, int target) {
    Team *team = solver->team;
    if (!team || board_empties(board, solver->size) < TEAM_EMPTIES)
        return solver->search(solver, board, target - 1, target);
    Question question = {*solver, board, target, 0};
    thread_pool_run(team->pool, team->count, answer, &question);
    solver->stopped = !atomic_exchange(&team->is_answered, false);
    return question.bound;
}

// Closes in on the score with null windows. A score past `lower` or `upper` counts as that.
static int close_in(Solver *solver, Board board, int lower, int upper, int guess) {
    if (board_empties(board, solver->size) < ASPIRATION_EMPTIES && lower < upper) {
        int score = solver->search(solver, board, lower, upper);
        return MIN(MAX(score, lower), upper);
    }
    int target = MIN(MAX(guess - guess % 2, lower + 2), upper);
    for (int round = 0; lower < upper && !solver->stopped; round++) {
        int bound = test(solver, board, target);
        int stride = 2 * (round / 4); // grows, to reach a lopsided score sooner
        if (bound >= target) {
            lower = MIN(bound, upper);
            target = lower + 2 + stride;
        } else {
            upper = MAX(bound, lower);
            target = upper - stride;
        }
        if (target <= lower || target > upper)
            target = lower + 2 + (upper - lower - 2) / 4 * 2;
    }
    return lower;
}

Endgame endgame_of(Board board, int size) {
    return (Endgame){board, size, INFINITY, -size * size, size * size, .favourite = PASS};
}

void endgame_ask_result(Endgame *endgame) {
    endgame->lowest = -2;
    endgame->highest = 2;
}

bool solver_find_score(Solver *solver, const Endgame *endgame, int *score) {
    begin_call(solver, endgame->board, endgame->size, endgame->deadline);
    *score = close_in(solver, endgame->board, endgame->lowest, endgame->highest, endgame->guess);
    return !solver->stopped;
}

static int list_moves(const Solver *solver, const Endgame *endgame, Move *moves) {
    int count = 0;
    for (uint64_t legal = board_moves(endgame->board, endgame->size); legal; legal &= legal - 1)
        moves[count++] =
            (Move){board_play(endgame->board, bits_first(legal)), bits_first(legal), 0};
    if (count > 1)
        rate_moves(solver, endgame->board, endgame->guess - 1, moves, count);
    for (int i = 0; i < count; i++)
        if (moves[i].square == endgame->favourite)
            moves[i].promise = INT32_MAX;
    return count;
}

bool solver_find_move(Solver *solver, const Endgame *endgame, Solution *solution) {
    *solution = (Solution){0, PASS};
    if (!board_moves(endgame->board, endgame->size))
        return solver_find_score(solver, endgame, &solution->score);
    begin_call(solver, endgame->board, endgame->size, endgame->deadline);
    Move moves[MAX_MOVES];
    int count = list_moves(solver, endgame, moves), least = endgame->lowest,
        most = endgame->highest;
    bring_best_forward(moves, count);
    *solution = (Solution){-close_in(solver, moves[0].next, -most, -least, -endgame->guess),
                           moves[0].square};
    for (int i = 1; i < count && !solver->stopped; i++) {
        bring_best_forward(moves + i, count - i);
        bool wins_ties = !endgame->any_best && moves[i].square < solution->move;
        int target = solution->score + (wins_ties ? 0 : 2);
        if (target > most)
            continue;
        int bound = target == least ? target : -test(solver, moves[i].next, 2 - target);
        if (bound < target || solver->stopped)
            continue;
        bound = MIN(bound, most);
        *solution =
            (Solution){-close_in(solver, moves[i].next, -most, -bound, -bound), moves[i].square};
    }
    return !solver->stopped;
}

int solver_score(Solver *solver, Board board, int size) {
    Endgame endgame = endgame_of(board, size);
    int score;
    solver_find_score(solver, &endgame, &score);
    return score;
}

Solution solver_solve(Solver *solver, Board board, int size) {
    Endgame endgame = endgame_of(board, size);
    Solution solution;
    solver_find_move(solver, &endgame, &solution);
    return solution;
}

int solver_bound(Solver *solver, Board board, int size, int target) {
    if (target > size * size || target <= -size * size)
        return target > 0 ? size * size : -size * size;
    begin_call(solver, board, size, INFINITY);
    return test(solver, board, target);
}

uint64_t solver_nodes(const Solver *solver) {
    uint64_t nodes = solver->nodes;
    for (int i = 1; i < member_count(solver); i++)
        nodes += solver->team->members[i]->nodes;
    return nodes;
}
