// One move by one of our own players. Like a search, it hands out the positions that need the net.
#pragma once

#include "farm/play/job.h"

typedef struct {
    Solver *solver; // borrowed
    Search *search;
    bool searching;
    bool exact;      // result.value is the solver's
    double deadline; // on clock_seconds(); 0 without a clock
    SearchResult result;
} Turn;

typedef struct {
    const Player *player;
    Board board; // must have a legal move
    int size;
    Random *random; // borrowed until the turn is over
    bool explore;   // as in self-play
    float temperature;
    bool same_game;  // as the last move of this Turn, so that its search can be built on
    bool unsolvable; // the solver has run out of time on this board, so a net only searches
} TurnTask;

Turn turn_new(Solver *solver);
void turn_free(Turn *turn);

// About how large the tree of a player without a clock can grow.
int turn_most_nodes(const Player *player);

// When the solver must give up on a move that the player begins now, which leaves a net on a clock
// the rest of its time to search. INFINITY for any other player.
double turn_solver_deadline(const Player *player);

void turn_start(Turn *turn, const TurnTask *task);

// True if search_feed(turn->search, ...) must now be given this leaf's prediction. False once
// turn->result is ready; its value and policy are set only for nets and exact play.
bool turn_next_leaf(Turn *turn, Board *leaf);
