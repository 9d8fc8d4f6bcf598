// What a machine type's name tells, with no request.
#pragma once

#include "cloud/gce/scope.h"

typedef struct {
    Name series;         // such as "e2" or "c4a"
    int cores;           // as Google counts them; 0 if the name does not tell
    double billed_cores; // fewer if they are shared
    bool is_arm;
    const char *cpu;      // as `uname -m` names it
    bool needs_disk_type; // or else it gets the slow pd-standard; newer series refuse one
    bool has_hyperdisk;   // or else pd-balanced
} MachineType;

MachineType machine_type_of(const char *name);
