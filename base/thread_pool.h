// A fixed set of threads that share out numbered tasks. The caller is one of them.
#pragma once

#include "base/error.h"

typedef struct Team Team;

Team *team_new(int threads, Error *error);
void team_free(Team *team);

// Runs task(context, 0) to task(context, count - 1), in any order, and returns when all are done.
void team_run(Team *team, int count, void (*task)(void *context, int index), void *context);
