// The threads of an alpha-beta search, with their table and an exact solver that the net guides.
#pragma once

#include "engine/alphabeta/searcher.h"
#include "engine/line.h"
#include "engine/time_control.h"

enum { DEPTH_STEP = 6 }; // from one search of a position to the next

typedef struct {
    SearchCommons commons;
    ThreadPool *pool;
    int threads;
    Searcher *searchers;
    Solver *solver;
    bool stopped; // by the deadline or *stop, since team_begin()
} SearchTeam;

typedef struct {
    Allowance time;
    int plies; // above 0, about how deep it may search
    int exact; // from this many empty squares, the solver goes first and gets half the time
} Limits;

typedef struct {
    int move;
    float value;   // for the mover, as margin_value()
    bool is_exact; // the solver has found it
} Choice;

// `stop` may be NULL.
SearchTeam *team_new(const Evaluator *evaluator, int threads, const atomic_bool *stop,
                     Error *error);
void team_free(SearchTeam *team);

// Makes room for searches of about so many seconds, which must end by `deadline`.
void team_begin(SearchTeam *team, double seconds, double deadline);
void team_forget(SearchTeam *team); // empties the table

// As searcher_search(), on all threads.
int team_search(SearchTeam *team, Board board, int depth, int alpha, int beta);

// A search with an open window, which is fastest if the score is near `guess`.
int team_score(SearchTeam *team, Board board, int depth, int guess);

// The depth after which the solver should take over from deepening.
int team_solving_depth(const SearchTeam *team, Board board);

// The deepest search that the limits allow.
int limits_depth(Limits limits);

// The move, and the best ones after it that the table holds.
Line team_line(const SearchTeam *team, Board board, int move);

// Positions visited since team_new(), with the solver's.
uint64_t team_nodes(const SearchTeam *team);
