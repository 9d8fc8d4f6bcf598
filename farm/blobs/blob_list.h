// References to blobs, oldest first. A blob may be in a list several times.
#pragma once

#include "farm/blobs/blob.h"

// Starts as {0}.
typedef struct {
    Blob **items;
    size_t count, capacity;
} BlobList;

void blob_list_free(BlobList *list);
void blob_list_add(BlobList *list, Blob *blob);        // takes a new reference
Blob *blob_list_find(const BlobList *list, Hash hash); // borrowed, or NULL
void blob_list_remove(BlobList *list, Hash hash);      // the oldest with that hash, if any
