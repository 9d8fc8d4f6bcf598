#include "farm/play/speed_gauge.h"

#include "base/clock.h"
#include "base/memory.h"
#include "engine/perft.h"

// Long enough to span several periods of a container's CPU quota.
static const double MEASURING_SECONDS = 0.25, KEPT_SECONDS = 60;
static const double MOST_FACTOR = 50;

enum { DEPTH = 7 };

double speed_gauge_read(SpeedGauge *gauge, const atomic_bool *stop) {
    double began = clock_seconds();
    if (gauge->speed > 0 && began - gauge->measured < KEPT_SECONDS)
        return gauge->speed;
    uint64_t positions = 0;
    do {
        positions += perft(board_start(), 8, DEPTH, NULL);
        gauge->measured = clock_seconds();
    } while (gauge->measured - began < MEASURING_SECONDS && !(stop && atomic_load(stop)));
    double speed = (double)positions / 1e6 / (gauge->measured - began);
    // The mean with the last reading halves what a moment's disturbance does.
    gauge->speed = gauge->speed > 0 ? (gauge->speed + speed) / 2 : speed;
    return gauge->speed;
}

void speed_scale_clocks(const Player *player, double reference, double speed, Player *scaled) {
    float factor = (float)MIN(MAX(reference / speed, 1 / MOST_FACTOR), MOST_FACTOR);
    scaled->seconds = factor * player->seconds;
    scaled->game_seconds = factor * player->game_seconds;
    scaled->increment = factor * player->increment;
    // Delays do not shrink on a fast machine.
    scaled->grace = MAX(factor, 1) * player->grace;
}
