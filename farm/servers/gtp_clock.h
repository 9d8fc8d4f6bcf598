// One side's clock under GTP's rules: a main time, and then periods for so many moves each.
#pragma once

#include <stdbool.h>

#include "engine/time_control.h"

// Starts as {0}, which is no clock. Times are in seconds.
typedef struct {
    bool is_running;
    double main, period;
    double increment; // after each move, on a clock without periods
    int period_moves;
    double left;
    int moves_left; // in this period; 0 during the main time
} GtpClock;

// From the arguments of `time_settings`.
GtpClock gtp_clock_of(double main, double period, int period_moves);
void gtp_clock_restart(GtpClock *clock);

// From the arguments of `time_left`.
void gtp_clock_correct(GtpClock *clock, double left, int moves_left);
void gtp_clock_charge(GtpClock *clock, double seconds);

// False if there is no clock.
bool gtp_clock_read(const GtpClock *clock, GameClock *reading);
