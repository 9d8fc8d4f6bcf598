// What follows gce:// in a worker's name:
// PROJECT/ZONE[,ZONE][?label=KEY=VALUE&threads=N&port=N&internal=1&allow-engine=PROGRAM]
#pragma once

#include "cloud/gce/scope.h"

typedef struct {
    Scope scope;       // with only the labels that were written
    int threads, port; // 0 unless written
    bool internal;
    char allowed_engines[1024]; // as in SshTarget
} GceAddress;

bool gce_address_parse(const char *text, GceAddress *address, Error *error);
