#include "engine/alphabeta/net_guide.h"

#include "base/memory.h"

// The policy helps from so many empty squares, and searches of the moves from so many.
enum { POLICY_EMPTIES = 13, SEARCH_EMPTIES = 16, DEPTH_PER_EMPTY = 3 };

// In promise: for each step of a move's gap, without and with a search, and for the best move so
// far. A point of score counts as one.
static const float GAP_WEIGHT = 1.5F, SEARCHED_GAP_WEIGHT = 0.4F;
enum { BEST_BONUS = 20 };

// Scores further than this below and above the one that is needed are not told apart.
enum { HOPELESS = 150, AMPLE = 400 };

static void rate(void *context, Board board, int alpha, Move *moves, int count) {
    Searcher *searcher = context;
    const ScoreScale *scale = &searcher->commons->scale;
    MoveList list;
    visit_moves_of(searcher->commons, board, &list);
    uint8_t gaps[SQUARES] = {0};
    for (int i = 0; i < list.count; i++)
        gaps[list.squares[i]] = list.gaps[i];
    int depth = (board_empties(board, scale->size) - SEARCH_EMPTIES + 1) * DEPTH_PER_EMPTY;
    int needed = scale_score(scale, MIN(MAX(alpha + 1, -SQUARES), SQUARES));
    float gap_weight = depth > 0 ? SEARCHED_GAP_WEIGHT : GAP_WEIGHT;
    for (Move *move = moves; move < moves + count; move++) {
        move->promise += (move->square == list.squares[0] ? BEST_BONUS : 0) -
                         (int)(gap_weight * (float)gaps[move->square]);
        if (depth > 0)
            move->promise -=
                searcher_search(searcher, move->next, depth, -needed - AMPLE, HOPELESS - needed);
    }
}

Guide net_guide(Searcher *searcher) {
    return (Guide){rate, searcher, POLICY_EMPTIES};
}
