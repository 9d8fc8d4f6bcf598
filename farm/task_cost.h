// What a task took. It may vary between workers, so it is no part of a result or a digest.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t simulations, evaluations;
    uint64_t microseconds[2]; // thinking time of the job's players
} TaskCost;

static inline void task_cost_add(TaskCost *sum, const TaskCost *cost) {
    sum->simulations += cost->simulations;
    sum->evaluations += cost->evaluations;
    sum->microseconds[0] += cost->microseconds[0];
    sum->microseconds[1] += cost->microseconds[1];
}
