// Which process goes by which name in a pool, so that two workers given one name are told apart.
// Threads may share them.
#pragma once

#include "cloud/redis/keys.h"

typedef struct Names Names;

typedef struct {
    char text[MAX_WORKER_NAME_BYTES + 16];
} WorkerName;

Names *names_new(void);
void names_free(Names *names);

// `wanted`, or while another process has that, "WANTED#2" and so on.
WorkerName names_enter(Names *names, Id session, const char *wanted);
void names_leave(Names *names, Id session);
