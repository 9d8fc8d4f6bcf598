// How fast a thread runs just now, by which clocks are scaled.
#pragma once

#include <stdatomic.h>

#include "farm/player.h"

// Starts as {0}.
typedef struct {
    double speed;
    double expires; // on clock_seconds()
} SpeedGauge;

// In millions of positions a second of `perft`. It measures for 0.6 s, about once a minute.
// `stop` may be NULL.
double speed_gauge_read(SpeedGauge *gauge, const atomic_bool *stop);

// Gives `scaled` the clocks of `player`, for a thread of this speed.
void speed_scale_clocks(const Player *player, double reference, double speed, Player *scaled);
