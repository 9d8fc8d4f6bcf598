// A worker's session with one manager on one shard: worker_serve() runs on a thread, and the
// caller's carries its messages to and from Redis.
#pragma once

#include "cloud/redis/keys.h"
#include "farm/worker/worker.h"

typedef struct {
    const RedisAddress *address;
    Id term, id;
    const char *name;
    WorkerSetup worker; // but for its descriptors
} WorkerSessionSetup;

// Returns when the session is over, saying why. ERROR_INPUT means that this manager will not have
// the worker again.
void worker_session_run(const WorkerSessionSetup *setup, Error *cause);
