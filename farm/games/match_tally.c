#include "farm/games/match_tally.h"

#include <xxhash.h>

#include "base/memory.h"

enum { MARGIN_BITS = 8, FAULT_BITS = 3, RESULT_BITS = MARGIN_BITS + FAULT_BITS };

_Static_assert(FAULT_KINDS <= 1 << FAULT_BITS, "a summary holds any fault");

void standing_add(MatchStanding *standing, const Sprt *sprt, int margin) {
    match_add(&standing->score, margin);
    if (standing->score.games % 2 == 0)
        standing->verdict = sprt_verdict(sprt, &standing->score);
}

uint64_t game_summary(const GameRecord *record) {
    const Game *game = &record->game;
    uint64_t start =
        XXH3_64bits_withSeed(&game->start.board, sizeof game->start.board, game->start.mover);
    return XXH3_64bits_withSeed(game->moves, (size_t)game->length, start) << RESULT_BITS |
           (uint64_t)record->fault.kind << MARGIN_BITS |
           (uint64_t)(record_first_margin(record) + SQUARES);
}

int game_summary_margin(uint64_t summary) {
    return (int)(summary % (1 << MARGIN_BITS)) - SQUARES;
}

uint64_t faults_total(const uint64_t faults[FAULT_KINDS]) {
    uint64_t sum = 0;
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        sum += faults[kind];
    return sum;
}

void match_tally_add(MatchTally *tally, uint32_t index, uint64_t summary) {
    tally->games =
        memory_reserve(tally->games, &tally->capacity, tally->count + 1, sizeof *tally->games);
    tally->games[tally->count++] = (struct TalliedGame){index, summary};
}

static int compare_moves(const void *a, const void *b) {
    uint64_t first = ((const struct TalliedGame *)a)->summary >> RESULT_BITS;
    uint64_t second = ((const struct TalliedGame *)b)->summary >> RESULT_BITS;
    return (first > second) - (first < second);
}

MatchCounts match_tally_finish(MatchTally *tally, size_t openings) {
    MatchCounts counts = {0};
    MatchScore pairs = {0};
    struct TalliedGame *games = tally->games;
    bool *used = memory_new(openings + 1, sizeof *used);
    for (size_t i = 0; i < tally->count; i++) {
        uint32_t index = games[i].index;
        int margin = game_summary_margin(games[i].summary);
        counts.openings += !used[index / 2 % openings];
        used[index / 2 % openings] = true;
        if (index % 2 == 1 && i > 0 && games[i - 1].index == index - 1) {
            match_add(&pairs, game_summary_margin(games[i - 1].summary));
            match_add(&pairs, margin);
        }
        FaultKind fault = (games[i].summary >> MARGIN_BITS) % (1 << FAULT_BITS);
        counts.faults[margin > 0][fault] += fault != FAULT_NONE;
        match_add(&counts.score, margin);
        match_add(&counts.by_colour[index % 2 == 0 ? BLACK : WHITE], margin);
    }
    for (size_t i = 0; i < COUNT_OF(pairs.pentanomial); i++)
        counts.score.pentanomial[i] = pairs.pentanomial[i];
    if (tally->count > 0)
        qsort(games, tally->count, sizeof *games, compare_moves);
    for (size_t i = 0; i < tally->count; i++)
        counts.distinct_games += i == 0 || compare_moves(&games[i], &games[i - 1]) != 0;
    free(used);
    free(games);
    *tally = (MatchTally){0};
    return counts;
}
