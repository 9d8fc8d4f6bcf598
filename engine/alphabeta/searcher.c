// The constants here and in visit.c were tuned together, over games at equal time.
#include "engine/alphabeta/searcher.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    NODES_PER_CLOCK_CHECK = 32,
    SHARE_DEPTH = 4 * PLY, // below this, a move is too little work for threads to divide
    OVERDRAFT = PLY,       // a move that costs this much more than the depth left is not tried

    // The solver takes over from so many empty squares, and one more for each so much depth.
    LEAST_SOLVED = 8,
    MOST_SOLVED = 12,
    DEPTH_PER_SOLVED = 18,

    PROBCUT_DEPTH = 40,
};

static const float SPREAD_POWER = 0.65F;

// ProbCut's margin is that for a spread of 1, in an even game with 30 empty squares. It is wider
// nearer the end and in a lopsided game. Scores rise with depth more often than they fall, since
// one missed move is enough.
static const float MARGIN_PER_SQUARE = 0.022F, MARGIN_PER_ONE = 0.47F;
static const float RISE_MARGIN = 1.5F, ESTIMATE_MARGIN = 0.86F;

// The best of several noisy scores is too high, so near the leaves a position's own estimate keeps
// a share of its score: half of SEARCH_SMOOTHING at this depth.
enum { OWN_DEPTH = 14 };

void searcher_set_constants(SearchCommons *commons, const SearchConstants *constants) {
    memcpy(commons->constants, constants_values(constants), sizeof commons->constants);
    commons->own_share = (int)lrintf(256 * commons->constants[SEARCH_SMOOTHING]);
}

void searcher_prepare_commons(SearchCommons *commons, const Evaluator *evaluator) {
    searcher_set_constants(commons, &(SearchConstants){0});
    commons->evaluator = *evaluator;
    commons->scale = scale_of(evaluator->size);
    for (int gap = 0; gap <= UINT8_MAX; gap++)
        commons->chances[gap] = expf(-(float)gap / GAP_ONE);
    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        commons->spreads[depth] = powf((float)depth / PLY, SPREAD_POWER);
}

static void check_limits(Searcher *searcher) {
    const SearchCommons *commons = searcher->commons;
    if (clock_seconds() >= commons->deadline ||
        atomic_load_explicit(&commons->is_answered, memory_order_relaxed) ||
        (commons->stop && atomic_load_explicit(commons->stop, memory_order_relaxed)))
        searcher->stopped = true;
}

static int solve(Searcher *searcher, Board board, int alpha, int beta) {
    const ScoreScale *scale = &searcher->commons->scale;
    int target = scale_margin_above(scale, alpha);
    return scale_score(scale, target == scale_margin_above(scale, beta - 1)
                                  ? solver_bound(searcher->solver, board, scale->size, target)
                                  : solver_score(searcher->solver, board, scale->size));
}

// How far a search of `depth` may well move the score of one of `shallow`.
static int doubt(const SearchCommons *commons, float margin, int depth, int shallow) {
    float spread = commons->spreads[depth] - commons->spreads[shallow];
    return spread > 0 ? (int)(margin * (shallow ? 1 : ESTIMATE_MARGIN) * sqrtf(spread)) : 0;
}

// ProbCut (Buro, 1995): whether a shallower search, or one in the table, is so far from the null
// window above `alpha` that a deep one would agree. If so, it gives a bound.
static bool probcut(Searcher *searcher, Visit *visit, int depth, int alpha, int *bound) {
    const SearchCommons *commons = searcher->commons;
    const Transposition *entry = &visit->entry;
    float fall = commons->constants[SEARCH_PROBCUT_MARGIN] *
                 (1 + MARGIN_PER_SQUARE * (float)(30 - visit->empties)) *
                 (1 + MARGIN_PER_ONE * (float)abs(alpha) / SCORE_ONE);
    float rise = RISE_MARGIN * fall;
    *bound = entry->lower - doubt(commons, fall, depth, entry->lower_depth);
    if (*bound > alpha)
        return true;
    *bound = entry->upper + doubt(commons, rise, depth, entry->upper_depth);
    if (*bound <= alpha)
        return true;
    if (depth < PROBCUT_DEPTH)
        return false;
    bool is_high = entry->estimate > alpha;
    int shallow = (int)(commons->constants[SEARCH_PROBCUT_SHARE] * (float)depth);
    int shift =
        is_high ? doubt(commons, fall, depth, shallow) : -doubt(commons, rise, depth, shallow);
    *bound =
        searcher_search(searcher, visit->board, shallow, alpha + shift, alpha + shift + 1) - shift;
    if ((*bound > alpha) == is_high)
        return true;
    visit_look_up(commons, visit); // for the move that the shallow search has found
    return false;
}

// For a move that is expected to be no better than `alpha`. If it is, it gets the `full` depth.
static int scout(Searcher *searcher, Board next, int reduced, int full, int alpha, int beta) {
    int score = -searcher_search(searcher, next, reduced, -alpha - 1, -alpha);
    if (score > alpha && full > MAX(reduced, 0))
        score = -searcher_search(searcher, next, full, -alpha - 1, -alpha);
    if (score > alpha && score < beta)
        score = -searcher_search(searcher, next, full, -beta, -alpha);
    return score;
}

// The table is far larger than the cache, so each position is asked for a move ahead.
static Board prepare_move(const SearchCommons *commons, Board board, int square) {
    Board next = board_play(board, square);
    visit_prefetch(commons, next);
    return next;
}

static int search_moves(Searcher *searcher, Visit *visit, int depth, int alpha, int beta) {
    const SearchCommons *commons = searcher->commons;
    Board boards[MAX_MOVES];
    boards[0] = prepare_move(commons, visit->board, bits_nth(visit->moves, visit->entry.move));
    MoveList list;
    visit_list_moves(commons, visit, alpha, beta, &list);
    uint8_t queue[2 * MAX_MOVES]; // the other moves, and then those that were put off
    int count = 0;
    for (int i = 1; i < list.count && list.costs[i] < depth + OVERDRAFT; i++)
        queue[count++] = (uint8_t)i;
    if (count > 0)
        boards[1] = prepare_move(commons, visit->board, list.squares[1]);
    int full = depth - list.costs[0];
    int best = -searcher_search(searcher, boards[0], full, -beta, -alpha);
    BusyPositions *busy = depth >= SHARE_DEPTH ? commons->busy : NULL;
    for (int at = 0, fresh = count; at < count && best < beta && !searcher->stopped; at++) {
        int i = queue[at];
        if (at + 1 < fresh)
            boards[i + 1] = prepare_move(commons, visit->board, list.squares[i + 1]);
        uint64_t key = busy ? board_hash(boards[i]) : 0;
        if (busy && at < fresh && busy_has(busy, key)) {
            queue[count++] = (uint8_t)i;
            continue;
        }
        if (busy)
            busy_enter(busy, key);
        int score = scout(searcher, boards[i], depth - list.costs[i], full, MAX(alpha, best), beta);
        if (busy)
            busy_leave(busy, key);
        if (score > MAX(alpha, best))
            visit->entry.move = list.places[i];
        best = MAX(best, score);
    }
    return best;
}

// Moves a score `kept` 256ths of its way from the estimate.
static int blend(int estimate, int kept, int score) {
    return estimate + (((score - estimate) * kept + 128) >> 8);
}

// The lowest score that blends to `target` or more.
static int unblend(int estimate, int kept, int target) {
    int needed = (target - estimate) * 256 - 128;
    return estimate + needed / kept + (needed % kept > 0);
}

static int search_blended(Searcher *searcher, Visit *visit, int depth, int alpha, int beta) {
    int estimate = visit->entry.estimate;
    int kept = 256 - searcher->commons->own_share * OWN_DEPTH * OWN_DEPTH /
                         (OWN_DEPTH * OWN_DEPTH + depth * depth);
    int score = search_moves(searcher, visit, depth, unblend(estimate, kept, alpha + 1) - 1,
                             unblend(estimate, kept, beta));
    return blend(estimate, kept, score);
}

// Whether the table has the answer. Beyond the depth, the estimate is held within its bounds.
static bool is_known(const Transposition *entry, int depth, int alpha, int beta, int *score) {
    bool has_lower = entry->lower_depth >= depth, has_upper = entry->upper_depth >= depth;
    if (has_lower && (entry->lower >= beta || (has_upper && entry->lower == entry->upper)))
        *score = entry->lower;
    else if (has_upper && entry->upper <= alpha)
        *score = entry->upper;
    else if (depth == 0)
        *score = MIN(MAX(entry->estimate, entry->lower), entry->upper);
    else
        return false;
    return true;
}

int searcher_search(Searcher *searcher, Board board, int depth, int alpha, int beta) {
    const SearchCommons *commons = searcher->commons;
    if (++searcher->nodes % NODES_PER_CLOCK_CHECK == 0)
        check_limits(searcher);
    if (searcher->stopped)
        return 0;
    depth = MAX(depth, 0);
    int size = commons->scale.size, score;
    Visit visit;
    visit_start(commons, board, &visit);
    if (!visit.moves)
        return board_moves(board_pass(board), size)
                   ? -searcher_search(searcher, board_pass(board), depth, -beta, -alpha)
                   : scale_score(&commons->scale, board_margin(board, size));
    if (visit.empties <= LEAST_SOLVED)
        return solve(searcher, board, alpha, beta);
    visit_look_up(commons, &visit);
    if (is_known(&visit.entry, depth, alpha, beta, &score) ||
        (beta == alpha + 1 && probcut(searcher, &visit, depth, alpha, &score)))
        return score;
    if (visit.empties <= MIN(LEAST_SOLVED + depth / DEPTH_PER_SOLVED, MOST_SOLVED)) {
        score = solve(searcher, board, alpha, beta);
        depth = MAX_DEPTH;
        check_limits(searcher);
    } else {
        score = search_blended(searcher, &visit, depth, alpha, beta);
    }
    if (!searcher->stopped)
        visit_record(commons, &visit, depth, alpha, beta, score);
    return score;
}
