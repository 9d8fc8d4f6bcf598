#include "engine/alphabeta/search_team.h"

#include "base/memory.h"
#include "engine/alphabeta/net_guide.h"

// The table's buckets have 64 bytes: it takes from 256 KiB to 256 MiB.
enum { MIN_TABLE_BITS = 12, MAX_TABLE_BITS = 22 };
enum { BUCKETS_PER_SECOND = 1 << 21 }; // that one thread fills

enum { TEAM_DEPTH = 4 * PLY }; // a shallower search is over before the other threads are awake

enum { FIRST_WINDOW = 11 }; // to either side of a guess

// Deepening is cheaper than solving until it has SEARCH_SOLVE_DEPTH for each empty square past
// these.
enum { SOLVED_AT_ONCE = 8 };

SearchTeam *team_new(const Evaluator *evaluator, int threads, const atomic_bool *stop,
                     Error *error) {
    ThreadPool *pool = thread_pool_new(threads, error);
    if (!pool)
        return NULL;
    SearchTeam *team = memory_new_table(1, sizeof *team);
    searcher_prepare_commons(&team->commons, evaluator);
    team->commons.stop = stop;
    team->commons.busy = threads > 1 ? memory_new(1, sizeof(BusyPositions)) : NULL;
    team->pool = pool;
    team->threads = threads;
    team->searchers = memory_new_table((size_t)threads, sizeof(Searcher));
    Guide *guides = memory_new((size_t)threads, sizeof *guides);
    for (int i = 0; i < threads; i++) {
        team->searchers[i] = (Searcher){.commons = &team->commons, .solver = solver_new(NULL)};
        guides[i] = net_guide(&team->searchers[i]);
    }
    team->solver = solver_new_team(stop, pool, threads, guides);
    free(guides);
    return team;
}

void team_free(SearchTeam *team) {
    if (!team)
        return;
    solver_free(team->solver);
    for (int i = 0; i < team->threads; i++)
        solver_free(team->searchers[i].solver);
    free(team->searchers);
    thread_pool_free(team->pool);
    free(team->commons.busy);
    free(team->commons.table.slots);
    free(team);
}

static void wake_searchers(SearchTeam *team) {
    for (int i = 0; i < team->threads; i++)
        team->searchers[i].stopped = false;
}

void team_begin(SearchTeam *team, double seconds, double deadline) {
    Transpositions *table = &team->commons.table;
    // One thread clears it, on the clock, so it cannot grow with them all.
    int bits = MIN_TABLE_BITS;
    while (bits < MAX_TABLE_BITS &&
           1 << bits < seconds * MIN(team->threads, 2) * BUCKETS_PER_SECOND)
        bits++;
    // A table that is a little too small is worth more than an empty one.
    if (!table->slots || bits > table->bits + 1) {
        free(table->slots);
        table->slots = memory_new_table((size_t)BUCKET_SLOTS << bits, sizeof(Slot));
        table->bits = bits;
    }
    table->age++;
    team->commons.deadline = deadline;
    team->stopped = false;
    wake_searchers(team);
}

void team_forget(SearchTeam *team) {
    Transpositions *table = &team->commons.table;
    table->salt = board_hash((Board){table->salt, 1});
    table->age += 32; // so that new entries take the old ones' places
}

typedef struct {
    SearchTeam *team;
    Board board;
    int depth, alpha, beta, score;
} Question;

static void answer(void *context, int index) {
    Question *question = context;
    Searcher *searcher = &question->team->searchers[index];
    int score = searcher_search(searcher, question->board, question->depth, question->alpha,
                                question->beta);
    if (!searcher->stopped && !atomic_exchange(&question->team->commons.is_answered, true))
        question->score = score;
}

int team_search(SearchTeam *team, Board board, int depth, int alpha, int beta) {
    if (team->stopped)
        return 0;
    Question question = {team, board, depth, alpha, beta, 0};
    if (team->threads > 1 && depth >= TEAM_DEPTH)
        thread_pool_run(team->pool, team->threads, answer, &question);
    else
        answer(&question, 0);
    team->stopped = !atomic_exchange(&team->commons.is_answered, false);
    wake_searchers(team);
    return question.score;
}

int team_score(SearchTeam *team, Board board, int depth, int guess) {
    int reach = FIRST_WINDOW, alpha = guess - reach, beta = guess + reach;
    for (;; reach *= 2) {
        int score = team_search(team, board, depth, alpha, beta);
        if (team->stopped || (score > alpha && score < beta))
            return score;
        alpha = score <= alpha ? MAX(score - reach, -SCORE_LIMIT) : alpha;
        beta = score >= beta ? MIN(score + reach, SCORE_LIMIT) : beta;
    }
}

int team_solving_depth(const SearchTeam *team, Board board) {
    int empties = board_empties(board, team->commons.scale.size);
    return (int)team->commons.constants[SEARCH_SOLVE_DEPTH] * MAX(empties - SOLVED_AT_ONCE, 0);
}

int limits_depth(Limits limits) {
    return limits.plies > 0 ? MIN((limits.plies - 1) * PLY, MAX_DEPTH) : MAX_DEPTH;
}

// PASS unless a search has found one.
static int recall_move(const SearchCommons *commons, Board board) {
    Visit visit;
    visit_start(commons, board, &visit);
    return visit_recall(commons, &visit) && visit.entry.lower_depth > 0
               ? bits_nth(visit.moves, visit.entry.move)
               : PASS;
}

Line team_line(const SearchTeam *team, Board board, int move) {
    Line line = {0};
    while (move != PASS && line.length < MAX_LINE_MOVES) {
        line.moves[line.length++] = (uint8_t)move;
        board = board_play(board, move);
        if (!board_moves(board, team->commons.scale.size))
            board = board_pass(board);
        move = recall_move(&team->commons, board);
    }
    return line;
}

uint64_t team_nodes(const SearchTeam *team) {
    uint64_t nodes = solver_nodes(team->solver);
    for (int i = 0; i < team->threads; i++)
        nodes += team->searchers[i].nodes + solver_nodes(team->searchers[i].solver);
    return nodes;
}
