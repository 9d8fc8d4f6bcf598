#include "cli/match/conduct.h"

#include "cli/workers/workers.h"
#include "farm/play/speed_gauge.h"

JobConduct conduct_choose(const Call *call, const ConductOptions *options,
                          const NamedPlayer *players, size_t count) {
    JobConduct conduct = {.forfeits = options->on_fault,
                          .reference_speed = (float)options->clock_speed};
    bool has_clock = false;
    for (size_t i = 0; i < count; i++)
        has_clock |= player_has_clock(&players[i].player);
    if (!has_clock)
        call_note_unused(call, (const char *[]){"clock-speed", NULL}, "without tc= or time=");
    else if (!call_given(call, "clock-speed") && !workers_are_threads(call) &&
             !workers_is_dry_run(call))
        conduct.reference_speed = (float)speed_gauge_read(&(SpeedGauge){0}, call->stop);
    return conduct;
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
