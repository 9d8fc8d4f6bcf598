#include "engine/alphabeta/visit.h"

#include <math.h>

#include "base/memory.h"
#include "base/portable_math.h"
#include "engine/search/wipeout.h"

// A move costs the least, plus some for each unit by which its logit is below the highest, plus
// some for the log of how many moves are likely. The best one so far costs no more than BEST_COST.
enum { BEST_COST = 4 };

// A later move costs SEARCH_SHORTFALL_COST more if the estimate is so far below a null window,
// since it will hardly make that up. Above the window, it costs as much less.
enum { MOST_SHORTFALL = 64 };

// Writes a gap for every move, and returns the place of the most likely one.
static int ask_net(const SearchCommons *commons, const Visit *visit, int16_t *score,
                   uint8_t *gaps) {
    const Evaluator *evaluator = &commons->evaluator;
    float logits[MAX_MOVES];
    float value = SCORE_ONE * evaluator->evaluate(evaluator, visit->board, visit->moves, logits);
    float most = (float)(scale_score(&commons->scale, SQUARES) - 1);
    *score = (int16_t)MIN(MAX(value, -most), most);
    int count = bits_count(visit->moves), best = 0;
    float top = logits[0];
    for (int i = 1; i < count; i++) {
        best = logits[i] > top ? i : best;
        top = MAX(top, logits[i]);
    }
    for (int i = 0; i < count; i++)
        gaps[i] = (uint8_t)MIN((top - logits[i]) * GAP_ONE, UINT8_MAX);
    return best;
}

// Keys are short, so an entry may be another position's, but its move is always legal.
bool visit_recall(const SearchCommons *commons, Visit *visit) {
    return transposition_find(&commons->table, visit->key, &visit->entry) &&
           visit->entry.move < bits_count(visit->moves);
}

void visit_look_up(const SearchCommons *commons, Visit *visit) {
    if (visit_recall(commons, visit))
        return;
    Transposition *entry = &visit->entry;
    uint8_t gaps[MAX_MOVES] = {0};
    entry->move = (uint8_t)ask_net(commons, visit, &entry->estimate, gaps);
    memcpy(entry->gaps, gaps, KEPT_GAPS);
    if (wipeout_is_forced(visit->board, commons->scale.size))
        entry->estimate = (int16_t)scale_score(&commons->scale, SQUARES);
    entry->lower = entry->upper = entry->estimate;
    entry->lower_depth = entry->upper_depth = 0;
    transposition_store(&commons->table, visit->key, entry);
}

static void charge_shortfall(MoveList *list, float cost, int shortfall) {
    shortfall = MIN(MAX(shortfall, -MOST_SHORTFALL), MOST_SHORTFALL);
    int extra = (int)lrintf(cost * (float)shortfall / MOST_SHORTFALL);
    for (int i = 1; i < list->count; i++)
        list->costs[i] = (uint16_t)MAX(list->costs[i] + extra, list->costs[0]);
}

void visit_list_moves(const SearchCommons *commons, const Visit *visit, int alpha, int beta,
                      MoveList *list) {
    bool is_principal = beta > alpha + 1;
    int count = list->count = bits_count(visit->moves);
    const uint8_t *gaps = visit->entry.gaps;
    uint8_t all_gaps[MAX_MOVES] = {0};
    if (count > KEPT_GAPS) {
        ask_net(commons, visit, &(int16_t){0}, all_gaps);
        gaps = all_gaps;
    }
    int keys[MAX_MOVES]; // to sort by; the lowest byte is the square
    float sum = 0;
    uint64_t moves = visit->moves;
    for (int i = 0; i < count; i++, moves &= moves - 1) {
        sum += commons->chances[gaps[i]];
        keys[i] = (i != visit->entry.move) << 16 | gaps[i] << 8 | bits_first(moves);
    }
    const float *constants = commons->constants;
    float move_cost = constants[SEARCH_MOVE_COST];
    float least = move_cost + constants[SEARCH_CHOICE_COST] * portable_log(sum) + 0.5F;
    float per_gap = constants[is_principal ? SEARCH_PV_GAP_COST : SEARCH_GAP_COST] / GAP_ONE;
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int j = 0; j < count; j++)
            rank += keys[j] < keys[i];
        int cost = (int)MAX(least + per_gap * (float)gaps[i], move_cost);
        list->squares[rank] = (uint8_t)keys[i];
        list->places[rank] = (uint8_t)i;
        list->gaps[rank] = gaps[i];
        list->costs[rank] = (uint16_t)(rank == 0 ? MIN(cost, BEST_COST) : cost);
    }
    if (!is_principal)
        charge_shortfall(list, constants[SEARCH_SHORTFALL_COST], alpha - visit->entry.estimate);
}

int visit_moves_of(const SearchCommons *commons, Board board, MoveList *list) {
    Visit visit;
    visit_start(commons, board, &visit);
    visit_look_up(commons, &visit);
    visit_list_moves(commons, &visit, -SCORE_LIMIT, SCORE_LIMIT, list);
    return visit.entry.estimate;
}

// A bound that the new one contradicts is dropped, however deep it is.
void visit_record(const SearchCommons *commons, Visit *visit, int depth, int alpha, int beta,
                  int score) {
    Transposition *entry = &visit->entry;
    if (score > alpha || entry->lower > score) {
        entry->lower = (int16_t)(score > alpha ? score : -SCORE_LIMIT);
        entry->lower_depth = (uint16_t)(score > alpha ? depth : 0);
    }
    if (score < beta || entry->upper < score) {
        entry->upper = (int16_t)(score < beta ? score : SCORE_LIMIT);
        entry->upper_depth = (uint16_t)(score < beta ? depth : 0);
    }
    transposition_store(&commons->table, visit->key, entry);
}
