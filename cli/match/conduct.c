#include "cli/match/conduct.h"

#include <math.h>

#include "cli/workers/workers.h"
#include "farm/play/speed_gauge.h"

static bool have_clock(const NamedPlayer *players, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (player_has_clock(&players[i].player))
            return true;
    return false;
}

bool conduct_has_speed(const Call *call, const NamedPlayer *players, size_t count) {
    return call_given(call, "clock-speed") && have_clock(players, count);
}

JobConduct conduct_choose(const Call *call, const ConductOptions *options,
                          const NamedPlayer *players, size_t count) {
    double speed = 0;
    if (!have_clock(players, count))
        call_note_unused(call, (const char *[]){"clock-speed", NULL}, "without tc= or time=");
    else if (call_given(call, "clock-speed"))
        speed = options->clock_speed;
    else if (!workers_are_threads(call) && !workers_is_dry_run(call))
        speed = ceil(speed_gauge_read(&(SpeedGauge){0}, call->stop));
    return (JobConduct){.forfeits = options->on_fault, .reference_speed = (float)speed};
}

// GTP says a time for each move in whole seconds, so scaling it would favour the other side.
static bool is_scalable(const Player *player) {
    return player->kind != PLAYER_GTP || player->seconds == 0;
}

JobConduct conduct_for(JobConduct conduct, const Job *job) {
    const Player *first = &job->players[0], *second = &job->players[1];
    conduct.forfeits &= !job_is_pure(job);
    conduct.takes_notes = player_has_clock(first) || player_has_clock(second);
    if (!conduct.takes_notes || !is_scalable(first) || !is_scalable(second))
        conduct.reference_speed = 0;
    return conduct;
}
