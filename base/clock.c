#include "base/clock.h"

#include <stdint.h>
#include <time.h>

static const double NAP_SECONDS = 0.05;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_date(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return (double)milliseconds / 1000;
}

void clock_sleep(double seconds) {
    time_t whole = (time_t)seconds;
    struct timespec span = {whole, (long)((seconds - (double)whole) * 1e9)};
    nanosleep(&span, NULL);
}

bool pause_unless_stopped(double seconds, const atomic_bool *stop) {
    double end = clock_seconds() + seconds;
    while (!(stop && *stop)) {
        double left = end - clock_seconds();
        if (left <= 0)
            return true;
        clock_sleep(left < NAP_SECONDS ? left : NAP_SECONDS);
    }
    return false;
}
