// One move by one of our own players. Like a search, it hands out the positions that need the net.
#pragma once

#include "engine/alphabeta/deepening.h"
#include "farm/play/job.h"
#include "net/model.h"

typedef struct {
    Solver *solver; // borrowed
    Search *search;
    SearchTeam *team; // chooses the moves in place of `search`, if there is one
    SearchEdition edition;
    bool searching;
    bool extends;    // the search goes on until the deadline, and not only up to its simulations
    bool exact;      // result.value is the solver's
    double deadline; // on clock_seconds(); 0 without a clock
    SearchResult result;
} Turn;

typedef struct {
    const Player *player; // borrowed until the turn is over
    Board board;          // must have a legal move
    int size;
    const GameClock *clock; // which a net obeys, whatever its own budget; may be NULL
    Random *random;         // borrowed until the turn is over
    bool explore;           // as in self-play
    float temperature;
    bool same_game;  // as the last move of this Turn, so that its search can be built on
    bool unsolvable; // the solver has run out of time on this board, so a net only searches
} TurnTask;

SearchEdition turn_edition(NetKind kind);

// `model` is the player's net, or NULL.
Turn turn_new(Solver *solver, const Model *model);
void turn_free(Turn *turn);

bool turn_suits_alphabeta(const Player *player, const Model *model);

// Gives the turn an alpha-beta search, if that suits the player and its net. `model` is borrowed.
// It and `stop` may be NULL.
bool turn_use_alphabeta(Turn *turn, const Player *player, const Model *model,
                        const Kernels *kernels, const atomic_bool *stop, Error *error);

// About how large the tree of a player without a clock can grow.
int turn_most_nodes(const Player *player);

// The clock that a player with `game_seconds` starts with.
GameClock turn_full_clock(const Player *player);

// The time for a net's move. INFINITY without a clock, and for any other player.
Allowance turn_allowance(const Player *player, const GameClock *clock, int empties);

// What an alpha-beta search for this player is held to.
Limits turn_limits(const Player *player, Allowance allowance);

void turn_start(Turn *turn, const TurnTask *task);

// True if search_feed(turn->search, ...) must now be given this leaf's prediction. False once
// turn->result is ready; its value and policy are set only for nets and exact play.
bool turn_next_leaf(Turn *turn, Board *leaf);
