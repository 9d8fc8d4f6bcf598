// The kinds of task that this program's workers know.
#pragma once

#include "farm/tasks/task_kind.h"

// `kinds` ends with NULL, or is NULL for the program's own. Gives NULL for an unknown name.
const TaskKind *task_kind_find(const TaskKind *const *kinds, const char *name);
