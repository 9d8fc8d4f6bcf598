// Learners that give what no sound one would, for faulty_worker.
#pragma once

#include "farm/tasks/learner_tasks.h"

// Changes a copy of LEARNER_TASKS. Returns false for a fault that is not one of these.
bool spoil_learners(const char *fault, TaskKind *kind);
