// What new VMs are like, and the body of the request that inserts one.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "cloud/gce/scope.h"

// The texts are borrowed.
typedef struct {
    const char *machine_type;
    const char *image; // a name in the project, PROJECT/FAMILY, a resource's path, or NULL
    const char *network, *subnet; // each a name or a resource's path; may be NULL
    const char *user;
    const char *public_key; // "TYPE BASE64"
    double max_lifetime;    // seconds
    int disk_size;          // GB
    bool spot, internal_ip, secure_boot;
} VmSpec;

// Checks all but the key.
bool vm_spec_check(const VmSpec *spec, Error *error);

// The image's resource: a path from the project, or from "projects/". Debian's by default.
Path vm_spec_image(const VmSpec *spec);

// Debian's x86 image is known to support it, so that always has it.
bool vm_spec_has_secure_boot(const VmSpec *spec);

// The VM gets the scope's labels.
cJSON *vm_spec_instance(const VmSpec *spec, const Scope *scope, const Name *zone, const Name *name);
