// How many of a job's tasks a worker has the memory for. The manager works it out from the worker's
// hello, so nothing of a job is sent to one that cannot run it.
#include "base/memory.h"
#include "farm/manager/manager.h"

enum {
    MIB = 1 << 20,
    PROGRAM_BYTES = 32 * MIB + MAX_SPARE_TABLE_BYTES,
    GAMES_BYTES = 8 * MIB,            // for each thread
    BLOB_COPIES = MAX_HELD_BLOBS + 2, // those in its cache, and one that arrives, also encoded
    SUM_COPIES = 2,                   // the addends that it holds, and their sum
};

// What the worker needs however many tasks it runs. Its games' nets are taken to be as large as the
// job's blobs.
static uint64_t shared_bytes(const Peer *peer, const JobPlan *plan) {
    uint64_t bytes = PROGRAM_BYTES + (uint64_t)peer->threads * GAMES_BYTES +
                     SUM_COPIES * (uint64_t)plan->max_sum_bytes;
    for (size_t i = 0; i < plan->blob_count; i++)
        bytes += BLOB_COPIES * (uint64_t)blob_bytes(plan->blobs[i]).left;
    return bytes + MIN(peer->memory.taken, (uint64_t)INT64_MAX);
}

static void peer_decline(Peer *peer, ActiveJob *job, uint64_t needed) {
    const char *noun = job->plan.kind->noun;
    Error reason;
    error_set(&reason, ERROR_SYSTEM, "it has %llu MiB of memory, and needs %llu MiB for a %s",
              (unsigned long long)(peer->memory.limit / MIB),
              (unsigned long long)((needed + MIB - 1) / MIB), noun);
    if (!peer->lacked_memory)
        log_line(job->setup->log, "worker %s plays games only: %s",
                 roster_report(peer->manager->roster, peer->number).name, reason.message);
    peer->lacked_memory = true;
    job->refusal = peer_name_error(peer, reason);
    scheduler_decline(peer->manager->scheduler, job->schedule, peer->number);
}

void memory_fit(Peer *peer, ActiveJob *job) {
    const JobPlan *plan = &job->plan;
    uint64_t most = plan->shape.is_long ? (uint64_t)peer->threads : 0;
    if (plan->kind->memory) {
        uint64_t shared = shared_bytes(peer, plan), limit = peer->memory.limit;
        uint64_t each = (uint64_t)plan->kind->memory(plan->spec) + plan->max_input_bytes;
        most = MIN((limit - MIN(shared, limit)) / MAX(each, 1), (uint64_t)peer->threads);
        if (most == 0 && !peer->in_process) // there is nowhere else for the manager to turn
            peer_decline(peer, job, shared + each);
        most = MAX(most, 1);
    }
    schedule_part(job->schedule, peer->number)->most = (uint32_t)most;
}
