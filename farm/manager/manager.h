// The state of the manager's thread, for manager.c (jobs and the loop) and peer.c (one worker).
#pragma once

#include <poll.h>

#include "farm/manager/active_job.h"
#include "farm/manager/blob_sender.h"

typedef struct Manager Manager;

// A worker's connection.
typedef struct {
    Manager *manager;
    int number; // in the roster and the scheduler
    bool in_process;
    bool connected;
    int64_t id; // in the ledger; 0 until it first plays
    Channel channel;
    int threads; // 0 until its hello
    uint64_t progress;
    double heard, advanced; // when it last sent anything, and when its progress last grew
    bool stalled;           // a lease of its has run out since its last game, on any connection
    double idle_until;      // when its messages without a game would have ended at the allowed rate
    uint64_t recorded;      // games of the present job
    WorkerState fate;       // what a failure of the message at hand makes of it
} Peer;

struct Manager {
    const FarmSetup *setup;
    Roster *roster;
    BlobSender *sender;
    Blob *offered[2];  // of the present job
    AwakeClock *clock; // of all the times here, so that a stop of this process harms no worker
    int waker;

    Peer **peers; // by number
    size_t peer_count, peer_capacity;
    struct pollfd *waits;
    size_t wait_capacity;
    Ticket *ticket; // being played, or NULL
    double staffed; // when the job last had a worker that was not broken
    double dropped; // when a worker that had said hello last left
    double tended;  // when the job was last looked after
    double worked;  // when the job last advanced, or was counted as waiting for workers
    double stopped; // the clock's stopped seconds at the latest look
    double excused; // until then, a lost worker is put down to a stop of this process
    bool has_signature;
    Hash signature;

    // For other threads: see farm.h.
    atomic_size_t caught;
    atomic_bool lacks_workers;
    _Atomic double seconds_without_workers;
};

static inline double manager_now(const Manager *manager) {
    return awake_clock_seconds(manager->clock);
}

// Records that a worker, by its number in the ledger, has sent a wrong game of the present job.
// Returns how many of the job's games are to be played again.
uint32_t manager_catch(Manager *manager, int64_t worker);

// For when a lease runs out. If no worker has advanced the job meanwhile, it was waiting for them.
void manager_count_stall(Manager *manager);

// Whether this process has just woken from a long stop, in which workers may have given up on it.
bool manager_was_stopped(Manager *manager);

void manager_attach(Manager *manager, int number, int stream, bool in_process);
void manager_begin_job(Manager *manager, Ticket *ticket);

// Deals with the job's audits, commits and failures. Returns whether it is over.
bool manager_tend_job(Manager *manager);
void manager_end_job(Manager *manager);

// Sends what is due, waits briefly for workers or the waker, and handles what has come.
void manager_exchange(Manager *manager);

// Drops every worker.
void manager_shut_down(Manager *manager);

void peer_join_job(Peer *peer);
void peer_send(Peer *peer);
void peer_receive(Peer *peer);
void peer_check_time(Peer *peer, double now);

// Ends the connection, if any, and takes back its games. With a NULL cause it is not at fault.
void peer_drop(Peer *peer, WorkerState state, const Error *cause);
void peer_catch(Peer *peer); // see manager_catch(); peer_drop() must follow
void peer_disconnect(Peer *peer);
