#include "engine/alphabeta/deepening.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

// Another search starts until this share of the usual time is gone, or more if the best move has
// changed lately.
static const double LAST_START = 0.55, UNREST_WEIGHT = 0.5;

// After this share, a move is played at once if it has been the best for a while, by this score.
static const double EASY_START = 0.15, EASY_UNREST = 0.2;
enum { EASY_LEAD = 36 };

enum { FREE_COST = 6 }; // a move at the root is searched less only by what it costs beyond this

// Before a solve, it deepens by so much for each empty square past these. As a selective solve,
// that would save nothing on so few.
enum { SCOUTING_DEPTH_PER_EMPTY = 7, UNSCOUTED_EMPTIES = 10, UNSELECTIVE_EMPTIES = 14 };

typedef struct {
    SearchTeam *team;
    Board board;
    MoveList list; // the best move is first
    int score, depth;
    Proof proof;
    double unrest; // grows when the best move changes, and fades with each search
} Root;

static Root root_of(SearchTeam *team, Board board) {
    Root root = {.team = team, .board = board};
    root.score = visit_moves_of(&team->commons, board, &root.list);
    return root;
}

static int best_move(const Root *root) {
    return root->list.squares[0];
}

// A move that has once been the best is never again searched much less than the best.
static void promote(Root *root, int place) {
    MoveList *list = &root->list;
    uint8_t move = list->squares[place];
    memmove(list->squares + 1, list->squares, (size_t)place * sizeof *list->squares);
    memmove(list->costs + 1, list->costs, (size_t)place * sizeof *list->costs);
    list->squares[0] = move;
    list->costs[0] = 0;
    root->unrest++;
}

// The first move gets `depth`, and any other less until it seems better.
static void search_root(Root *root, int depth) {
    SearchTeam *team = root->team;
    const MoveList *list = &root->list;
    int score = -team_score(team, board_play(root->board, best_move(root)), depth, -root->score);
    if (team->stopped)
        return;
    root->score = score;
    root->depth = depth;
    root->unrest /= 2;
    for (int i = 1; i < list->count; i++) {
        Board next = board_play(root->board, list->squares[i]);
        int best = root->score, reduced = depth - MAX(0, list->costs[i] - FREE_COST);
        score = -team_search(team, next, reduced, -best - 1, -best);
        if (score > best && reduced < depth)
            score = -team_search(team, next, depth, -best - 1, -best);
        if (team->stopped)
            return;
        if (score <= best)
            continue;
        score = -team_score(team, next, depth, -score);
        if (team->stopped || score > best)
            promote(root, i);
        root->score = team->stopped ? best : MAX(score, best);
    }
}

static Endgame root_endgame(const Root *root) {
    const SearchCommons *commons = &root->team->commons;
    Endgame endgame = endgame_of(root->board, commons->scale.size);
    endgame.guess = scale_margin(&commons->scale, root->score);
    endgame.favourite = best_move(root);
    return endgame;
}

// Takes the root one proof further. A move that is proven better stays, even if time runs out.
static void prove(Root *root, double deadline) {
    Endgame endgame = root_endgame(root);
    endgame.deadline = deadline;
    endgame.any_best = true;
    if (root->proof == PROOF_NONE)
        endgame_ask_result(&endgame);
    Solution solution;
    bool is_proven = solver_find_move(root->team->solver, &endgame, &solution);
    for (int i = 1; i < root->list.count && solution.move != best_move(root); i++)
        if (root->list.squares[i] == solution.move)
            promote(root, i);
    if (!is_proven)
        return;
    int score = scale_score(&root->team->commons.scale, solution.score);
    root->proof = root->proof == PROOF_NONE && score != 0 ? PROOF_RESULT : PROOF_EXACT;
    bool agrees = score > 0 ? root->score > score : root->score < score;
    root->score = root->proof == PROOF_RESULT && agrees ? root->score : score;
}

// The result may take until the first deadline, and the margin until the second.
static void solve_root(Root *root, double result_deadline, double margin_deadline) {
    if (root->proof == PROOF_NONE)
        prove(root, result_deadline);
    if (root->proof == PROOF_RESULT)
        prove(root, margin_deadline);
}

// Whether every other move is clearly worse, by a shallower search.
static bool is_easy(const Root *root) {
    int low = root->score - EASY_LEAD;
    for (int i = 1; i < root->list.count; i++) {
        Board next = board_play(root->board, root->list.squares[i]);
        int depth = root->depth - 2 * PLY - root->list.costs[i];
        if (-team_search(root->team, next, depth, -low - 1, -low) > low)
            return false;
    }
    return true;
}

// Returns whether it has reached `last_depth` with time to spare.
static bool deepen(Root *root, int last_depth, Allowance time, double start) {
    bool can_save = time.usual < time.most, may_be_easy = can_save;
    for (int depth = 0; depth <= last_depth; depth += DEPTH_STEP) {
        search_root(root, depth);
        double used = (clock_seconds() - start) / time.usual;
        if (root->team->stopped ||
            (can_save && used > LAST_START * (1 + UNREST_WEIGHT * root->unrest)))
            return false;
        if (may_be_easy && used > EASY_START && root->unrest < EASY_UNREST) {
            if (is_easy(root))
                return false;
            may_be_easy = false;
        }
    }
    return true;
}

Choice deepening_choose(SearchTeam *team, Board board, Limits limits) {
    double start = clock_seconds(), early = solver_deadline(limits.time);
    team_begin(team, limits.time.usual, start + limits.time.most);
    Root root = root_of(team, board);
    if (board_empties(board, team->commons.scale.size) <= limits.exact)
        solve_root(&root, early, early);
    int solving_depth = team_solving_depth(team, board);
    int last_depth = MIN(solving_depth, root.list.count == 1 ? PLY : limits_depth(limits));
    if (root.proof != PROOF_NONE ||
        (deepen(&root, last_depth, limits.time, start) && last_depth == solving_depth))
        solve_root(&root, start + limits.time.most, start + limits.time.usual);
    return (Choice){best_move(&root), scale_value(&team->commons.scale, root.score),
                    root.proof == PROOF_EXACT};
}

bool deepening_solve(SearchTeam *team, Board board, Proof proof, Solution *solution) {
    const SearchCommons *commons = &team->commons;
    int size = commons->scale.size, empties = board_empties(board, size);
    team_begin(team, ldexp(0.2, empties - 24), INFINITY); // about the seconds that it searches
    Endgame endgame = endgame_of(board, size);
    if (board_moves(board, size)) {
        Root root = root_of(team, board);
        int last_depth = proof == PROOF_NONE
                             ? team_solving_depth(team, board)
                             : SCOUTING_DEPTH_PER_EMPTY * (empties - UNSCOUTED_EMPTIES);
        for (int depth = 0; depth <= last_depth; depth += DEPTH_STEP)
            search_root(&root, depth);
        endgame = root_endgame(&root);
    } else if (board_moves(board_pass(board), size)) {
        bool is_solved = deepening_solve(team, board_pass(board), proof, solution);
        *solution = (Solution){-solution->score, PASS};
        return is_solved;
    }
    if (proof == PROOF_RESULT)
        endgame_ask_result(&endgame);
    if (proof != PROOF_NONE || empties <= UNSELECTIVE_EMPTIES || endgame.favourite == PASS)
        return solver_find_move(team->solver, &endgame, solution);
    *solution = (Solution){endgame.guess, endgame.favourite};
    return !team->stopped;
}
