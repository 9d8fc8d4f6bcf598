#include "engine/time_control.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

// Delays are given this share of what is left, within so many seconds. The least covers what an
// arbiter has counted in a game and we have not, such as the time in a pipe.
static const double DELAY_SHARE = 0.05, LEAST_DELAY = 0.008, MOST_DELAY = 0.1;

static const double SPARE_MOVES = 2;     // stand for the solving, after which moves cost nothing
static const double STRETCH = 3;         // of the usual time, when in doubt
static const double LARGEST_SHARE = 0.6; // of what is left
static const double LAST_SHARE = 0.9;    // of what would be lost anyway
static const double LEAST_SECONDS = 1e-5;

// Any move may take this long, even one that is not searched.
static const double MOVE_SECONDS = 2e-4;

// The net's search finds the result this many empty squares before the plain solver could.
enum { HEAD_START = 4 };

double solver_deadline(Allowance allowance) {
    return isinf(allowance.usual) ? INFINITY : clock_seconds() + allowance.usual / 2;
}

// The work grows about e-fold with each empty square.
int empties_solved_in(double seconds) {
    return (int)MAX(0, 21 + log(MAX(seconds, LEAST_SECONDS)));
}

Allowance game_clock_allow(GameClock clock, int empties) {
    double left = clock.left - MIN(MAX(DELAY_SHARE * clock.left, LEAST_DELAY), MOST_DELAY) -
                  (clock.increment > 0 ? 0 : MOVE_SECONDS * empties);
    int last = empties_solved_in(left / 8 + clock.increment) + HEAD_START;
    double moves = MAX(empties - last, 0) / 2.0 + SPARE_MOVES;
    if (clock.moves > 0)
        moves = MIN(moves, clock.moves);
    double usual = (left + (moves - 1) * clock.increment) / moves;
    double most = MIN(STRETCH * usual, (clock.moves == 1 ? LAST_SHARE : LARGEST_SHARE) * left);
    most = MAX(most, MIN(clock.increment, LAST_SHARE * left));
    most = MAX(most, LEAST_SECONDS);
    return (Allowance){MAX(MIN(usual, most), LEAST_SECONDS), most};
}
