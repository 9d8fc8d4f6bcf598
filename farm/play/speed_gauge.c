#include "farm/play/speed_gauge.h"

#include "base/clock.h"
#include "base/memory.h"
#include "engine/perft.h"

// A reading spans whole periods of a container's CPU quota.
static const double READING_SECONDS = 0.2;

// The first speed is soon replaced, since a worker that starts has other things to do.
static const double FIRST_KEPT_SECONDS = 5, KEPT_SECONDS = 60;
static const double MOST_FACTOR = 50;

enum { DEPTH = 7 };

static double take_reading(const atomic_bool *stop) {
    double began = clock_seconds(), seconds;
    uint64_t positions = 0;
    do {
        positions += perft(board_start(), 8, DEPTH, NULL);
        seconds = clock_seconds() - began;
    } while (seconds < READING_SECONDS && !(stop && atomic_load(stop)));
    return (double)positions / 1e6 / seconds;
}

double speed_gauge_read(SpeedGauge *gauge, const atomic_bool *stop) {
    if (gauge->speed > 0 && clock_seconds() < gauge->expires)
        return gauge->speed;
    double a = take_reading(stop), b = take_reading(stop), c = take_reading(stop);
    gauge->expires = clock_seconds() + (gauge->speed > 0 ? KEPT_SECONDS : FIRST_KEPT_SECONDS);
    gauge->speed = MAX(MIN(a, b), MIN(MAX(a, b), c)); // the median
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
