// Blobs kept on a host between commands, each in a file named by its hash. Any number of threads
// and processes may share a folder: nothing is locked, and nothing that is read is trusted.
#pragma once

#include "base/file.h"
#include "farm/blobs/blob.h"

enum { MAX_CACHE_MEGABYTES = 1 << 20 };

typedef struct {
    Path folder;    // made when first written to; empty if the user has no home
    uint64_t limit; // in bytes; with 0, nothing is read or written
    Path root;      // which holds the folder
} DiskCache;

// The folder "weights" in `root`, or if that is NULL in the default root: flipfarm in
// $XDG_CACHE_HOME, or else in ~/.cache.
DiskCache disk_cache_at(const char *root, uint64_t limit);

// NULL unless the file is there and matches its hash. Counts as a use.
Blob *disk_cache_load(const DiskCache *cache, Hash hash);

// Replaces any file of the same name, and removes the least recently used to keep to the limit.
bool disk_cache_store(const DiskCache *cache, const Blob *blob, Error *error);
