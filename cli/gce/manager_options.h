// The VM of a manager that `deploy gce` rents, and that `cloud check --deploy` allows for.
#pragma once

#include "base/option.h"
#include "cloud/gce/vm_spec.h"

typedef struct {
    const char *machine_type, *account; // NULL for the usual ones
    int disk_size;
    double price; // 0 unless given
} ManagerOptions;

extern const Option MANAGER_OPTIONS[];

// The VM beside these workers, and the address of its service account.
bool manager_options_vm(const ManagerOptions *options, const VmSpec *workers, const Scope *scope,
                        VmSpec *spec, Path *account, Error *error);
