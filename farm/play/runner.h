// Plays a job's games on one thread, several at a time so that their leaves share a batch.
#pragma once

#include <stdatomic.h>

#include "farm/play/record.h"
#include "farm/play/speed_gauge.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

enum { RUNNER_GAMES = 8 }; // the most that a runner plays at once

typedef struct {
    // Gives the next game's index, and for a match its opening, without waiting; false if there is
    // none for now. It is asked again whenever there is room for a game.
    bool (*next)(void *context, uint32_t *index, Game *opening);
    void (*finish)(void *context, const GameRecord *record, const TaskCost *cost);
    void *context;
} GameSource;

typedef struct {
    const Job *job;
    Model *models[2]; // of the job's players that are nets
    const Kernels *kernels;
    int games_at_once;          // 1 to RUNNER_GAMES; jobs that are not pure always use 1
    const atomic_bool *stop;    // may be NULL
    _Atomic uint64_t *progress; // grows while the games advance; may be NULL
    SpeedGauge *gauge;          // for a job with a reference speed
} RunnerSetup;

typedef struct Runner Runner;

// Everything in the setup is borrowed until runner_free(), which also ends outside engines.
Runner *runner_new(const RunnerSetup *setup);
void runner_free(Runner *runner);

// Plays until the source is empty and every game taken has finished. It can then be called again.
// Once *stop is set it drops its games and fails with ERROR_INTERRUPTED.
bool runner_play(Runner *runner, const GameSource *source, Error *error);

// Plays a single game. `opening` is NULL for an episode.
bool runner_play_one(Runner *runner, uint32_t index, const Game *opening, GameRecord *record,
                     Error *error);
