// How much of a game's clock one move may take.
#pragma once

// In seconds.
typedef struct {
    double left;
    double increment; // added after each move
    int moves;        // after which the clock is filled again; 0 if never
} GameClock;

// A search aims at the usual seconds, and takes more only while it is in doubt.
typedef struct {
    double usual, most;
} Allowance;

// It always leaves time for the moves to come, and a little for delays.
Allowance game_clock_allow(GameClock clock, int empties);

// When a solve that begins now must give up, on clock_seconds(), so that time is left to search.
double solver_deadline(Allowance allowance);

// About how many empty squares one thread solves in this time, without a net.
int empties_solved_in(double seconds);
