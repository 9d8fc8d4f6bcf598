// Which process goes by which name in a pool, so that two workers given one name are told apart.
// Threads may share a register.
#pragma once

#include "cloud/redis/keys.h"

typedef struct Register Register;

typedef struct {
    char text[MAX_MEMBER_NAME_BYTES + 16];
} MemberName;

Register *register_new(void);
void register_free(Register *names);

// `wanted`, or while another process has that, "WANTED#2" and so on.
MemberName register_enter(Register *names, Id visit, const char *wanted);
void register_leave(Register *names, Id visit);
