#include "farm/servers/gtp_clock.h"

#include <math.h>

#include "base/memory.h"

static void start_period(GtpClock *clock) {
    clock->left = clock->period;
    clock->moves_left = clock->period_moves;
}

static bool has_periods(const GtpClock *clock) {
    return clock->period > 0 && clock->period_moves > 0;
}

// Periods without moves are GTP's way to say that there is no limit.
GtpClock gtp_clock_of(double main, double period, int period_moves) {
    GtpClock clock = {.main = main, .period = period, .period_moves = period_moves};
    gtp_clock_restart(&clock);
    return clock;
}

void gtp_clock_restart(GtpClock *clock) {
    clock->is_running = clock->period > 0 ? has_periods(clock) : clock->main > 0;
    clock->left = clock->main;
    clock->moves_left = 0;
    if (clock->main <= 0 && has_periods(clock))
        start_period(clock);
}

// A whole number of seconds may have been rounded up, so within a second the lower figure holds.
void gtp_clock_correct(GtpClock *clock, double left, int moves_left) {
    bool agrees = clock->is_running && moves_left == clock->moves_left && left == floor(left) &&
                  clock->left > left - 1;
    bool is_unlimited = clock->period > 0 && !has_periods(clock);
    clock->is_running |= !is_unlimited && left > 0;
    clock->left = agrees ? MIN(clock->left, left) : left;
    clock->moves_left = moves_left;
}

void gtp_clock_charge(GtpClock *clock, double seconds) {
    clock->left += clock->increment - seconds;
    if (clock->moves_left == 0 && clock->left <= 0 && has_periods(clock)) {
        clock->left += clock->period;
        clock->moves_left = clock->period_moves;
    }
    if (clock->moves_left > 0 && --clock->moves_left == 0 && has_periods(clock))
        start_period(clock);
}

// Within the main time, each move may also count on its share of a period.
bool gtp_clock_read(const GtpClock *clock, GameClock *reading) {
    *reading = (GameClock){clock->left, clock->increment, clock->moves_left};
    if (clock->moves_left == 0 && has_periods(clock)) {
        reading->increment = clock->period / clock->period_moves;
        reading->left += reading->increment;
    }
    return clock->is_running;
}
