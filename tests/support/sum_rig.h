// A rig for long tasks that have large inputs and give addends, on machines that go wrong on cue.
#pragma once

#include "tests/support/farm_rig.h"

enum { USUAL_INPUT_BYTES = 300001, MOST_INPUT_BYTES = 10 * USUAL_INPUT_BYTES };

typedef enum {
    SOUND,
    WRONG_WORK,    // its result and its addend agree, so only an audit finds it
    WRONG_ADDEND,  // not the one that its result speaks of
    MARKED_ADDEND, // the hosts' check passes it, and any sum of it, but the manager's does not
    HUGE_ADDEND,
    LONG_ADDEND,
    WRONG_ADDING,
    NO_ADDEND,
} Fault;

// What a machine has done and is to do.
typedef struct {
    atomic_int runs, running, open, most_open, adds;
    atomic_int marked_adds; // those with a marked addend somewhere in them
    atomic_int most_runs;   // after so many it is held, unless that is 0
    _Atomic Fault fault;
    atomic_bool held, adding_held;
} Machine;

// Jobs have the same name unless a test changes it, and so find the last one's results stored.
typedef struct {
    const char *name;
    size_t input_bytes;
    uint32_t task_mib;
} JobSettings;

// Opening a rig resets these.
extern Machine machines[MAX_HOSTS + 1];
extern JobSettings job_settings;

Rig *sum_rig_open(int hosts, int threads, int audit_every);
void sum_rig_close(Rig *rig);

// These concern the hosts alone.
void hold_all(bool held);
int count_running(void);

ActiveJob *submit(Rig *rig, uint32_t tasks);

// Lets no task finish before every one is running, so that each thread has had its turn.
ActiveJob *submit_together(Rig *rig, uint32_t tasks);

// Waits for the job and releases it. Returns how many sums there were.
size_t assert_adds_up(Rig *rig, ActiveJob *job, uint32_t tasks);
