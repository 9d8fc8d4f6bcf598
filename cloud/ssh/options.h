// The user's options for all SSH hosts.
#pragma once

#include "base/option.h"

// Any text may be NULL.
typedef struct {
    const char *key_file, *known_hosts, *config;
    bool trust_new_hosts;
    TextList hosts_files; // see address.h
    TextList programs;    // worker programs, each for the CPU family that it was built for
} SshOptions;

extern const Option SSH_OPTIONS[];
