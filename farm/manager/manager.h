// The state of the manager's thread, for manager.c (jobs and the loop) and peer.c (one worker).
#pragma once

#include <poll.h>

#include "farm/manager/model_cache.h"
#include "farm/manager/roster.h"
#include "farm/manager/ticket.h"

enum { MAX_UPLOADS = 4 };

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
    uint64_t recorded;           // games of the present job
    Model *uploads[MAX_UPLOADS]; // asked for, in order; free places are NULL
    size_t uploaded;             // bytes of the first
    WorkerState fate;            // what a failure of the message at hand makes of it
} Peer;

struct Manager {
    const FarmSetup *setup;
    Roster *roster;
    ModelCache *models; // those of the latest jobs
    int waker;

    Peer *peers; // by number
    size_t peer_count, peer_capacity;
    struct pollfd *waits;
    size_t wait_capacity;
    Ticket *ticket; // being played, or NULL
    double staffed; // when the job last had a worker
    bool has_signature;
    Hash signature;
};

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
void peer_disconnect(Peer *peer);
