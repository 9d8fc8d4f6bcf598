// A worker's runner threads, which share one queue of games of one job at a time.
// One thread, the worker's own, makes all of these calls.
#pragma once

#include "farm/protocol/protocol.h"
#include "net/kernels/kernels.h"
#include "net/model.h"

typedef struct Crew Crew;

// `waker` is woken when results or an error should be collected without delay.
Crew *crew_start(int threads, const Kernels *kernels, int waker, Error *error);
void crew_stop(Crew *crew);

// Drops the present job, with its queued games and results. Games can then be queued for the next.
void crew_cancel(Crew *crew);

// `openings` has one for each game, or is NULL for episodes.
void crew_queue(Crew *crew, uint32_t first, uint32_t count, const Game *openings);
size_t crew_queued(const Crew *crew); // games that no thread has taken yet

// Starts playing, once after each cancel. The job is copied and the models are retained.
void crew_play(Crew *crew, const Job *job, Model *const models[2]);

// Appends result messages for the finished games, and an error message if a runner has failed.
// Returns whether any games are still queued or being played.
bool crew_collect(Crew *crew, uint64_t tag, Buffer *out);

uint64_t crew_progress(Crew *crew);
