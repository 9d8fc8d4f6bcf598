// A position in the course of its search: what the net and the table say of it and of its moves.
#pragma once

#include "engine/alphabeta/commons.h"
#include "engine/board.h"

typedef struct {
    Board board;
    uint64_t moves, key;
    int empties;
    Transposition entry; // after visit_look_up()
} Visit;

// The legal moves: the best one found so far, and then the rest from the most likely on.
typedef struct {
    int count;
    uint8_t squares[MAX_MOVES];
    uint8_t places[MAX_MOVES]; // in order of square
    uint8_t gaps[MAX_MOVES];
    uint16_t costs[MAX_MOVES]; // in depth
} MoveList;

static inline void visit_prefetch(const SearchCommons *commons, Board board) {
    const Transpositions *table = &commons->table;
    __builtin_prefetch(transposition_bucket(table, transposition_key(table, board)));
}

static inline void visit_start(const SearchCommons *commons, Board board, Visit *visit) {
    visit->board = board;
    visit->key = transposition_key(&commons->table, board);
    __builtin_prefetch(transposition_bucket(&commons->table, visit->key));
    visit->moves = board_moves(board, commons->scale.size);
    visit->empties = board_empties(board, commons->scale.size);
}

// Fills in the entry from the table; false if it has none.
bool visit_recall(const SearchCommons *commons, Visit *visit);

// The same, or else from the net. The board must have a move.
void visit_look_up(const SearchCommons *commons, Visit *visit);

// The costs depend on the window: unlikely moves cost less on the principal line.
void visit_list_moves(const SearchCommons *commons, const Visit *visit, int alpha, int beta,
                      MoveList *list);

// All of the above, for a principal position. Returns the net's score.
int visit_moves_of(const SearchCommons *commons, Board board, MoveList *list);

// Stores what a search with this window found, and the entry's move.
void visit_record(const SearchCommons *commons, Visit *visit, int depth, int alpha, int beta,
                  int score);
