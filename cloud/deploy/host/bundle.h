// This program, with the libraries and the loader that it runs with and the workers that came with
// it. In one folder they run on any Linux of this CPU family.
#pragma once

#include <stdatomic.h>

#include "base/file.h"

typedef struct {
    Path name, source;
} BundleFile;

// Starts as {0}; `files` is released with free().
typedef struct {
    BundleFile *files;
    size_t count, capacity;
    Hash hash; // of the names and the contents
} Bundle;

// Adds each of these, such as workers for other CPUs, before bundle_gather().
void bundle_add(Bundle *bundle, const char *name, const char *source);

// `script` becomes the file manager.sh, in both.
bool bundle_gather(Bundle *bundle, const char *script, Error *error);

// A compressed tar archive. The caller closes it.
FILE *bundle_pack(const Bundle *bundle, const char *script, const atomic_bool *stop, Error *error);
