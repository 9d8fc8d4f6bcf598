// Games as tasks. The spec is job_encode(), and the blobs are the players' nets. The input of a
// match's game is game_encode() of its opening, and the result is record_encode().
#pragma once

#include "farm/play/job.h"
#include "farm/tasks/task_kind.h"

extern const TaskKind GAME_TASKS;

// Fails unless `model`, which may be NULL, is the net of the job's player and is for its board.
bool game_tasks_check_net(const Job *job, int player, const Model *model, Error *error);
