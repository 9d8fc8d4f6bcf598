// A farm whose hosts are threads of the test, for kinds of task that only tests know.
#pragma once

#include <pthread.h>

#include "base/clock.h"
#include "farm/manager/farm.h"
#include "farm/worker/worker.h"

// A machine is the manager's own process or a host. Hosts are counted from 1.
enum { MANAGER = 0, MAX_HOSTS = 20, MIB = 1 << 20 };

// A kind's functions are not told where they run, so each machine has a kind of its own.
typedef const TaskKind *const KindList[2]; // one kind, and NULL

#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    clock_sleep(0.001)

typedef struct {
    Ledger *ledger;
    Farm *farm;
    Blob *blob; // for jobs to need
    KindList *kinds;
    int hosts;
    WorkerSetup setups[MAX_HOSTS + 1];
    pthread_t threads[MAX_HOSTS + 1];
    pthread_mutex_t mutex; // of the log
    Buffer log;
} Rig;

// `kinds` has a list for each machine, and is borrowed.
Rig *rig_open(KindList *kinds, int audit_every);
void rig_close(Rig *rig);

// Waits until the host is ready. With 0 MiB it has this computer's memory.
void rig_add_host(Rig *rig, int threads, uint64_t mib);

// The same in two steps, which pass on the manager's end of the stream. Hosts with an address are
// on one network.
int rig_start_host(Rig *rig, int threads, uint64_t mib);
void rig_attach_host(Rig *rig, int stream, const char *address);

void rig_cut_off(const Rig *rig, int host);

WorkerReport report_of(const Rig *rig, int host);
int count_in_log(Rig *rig, const char *text);

// Waits for the job and releases it.
JobOutcome assert_job_fails(Rig *rig, ActiveJob *job, ErrorKind kind, const char *text);

void assert_only_caught(Rig *rig, int culprit, const char *cause);
