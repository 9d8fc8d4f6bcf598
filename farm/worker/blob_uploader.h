// Sends a worker's blobs to its manager, in order and a chunk at a time.
#pragma once

#include "farm/blobs/encoding.h"
#include "farm/protocol/channel.h"

// Chunks that the manager has not yet taken. Redis holds no sender back, and a deep queue on any
// transport would delay small results.
enum { UPLOAD_WINDOW = 16 };

typedef struct Upload Upload;

// Starts as {0}.
typedef struct {
    Upload *first, *last;
    int outstanding; // chunks
    uint64_t taken;  // chunks, ever
} BlobUploader;

void blob_uploader_free(BlobUploader *uploader);

// `then` is copied, and follows the blob's last chunk.
void blob_uploader_add(BlobUploader *uploader, Blob *blob, Reader then);

// Queues a chunk, if one is due and there is room. Returns whether to call again without waiting.
bool blob_uploader_send(BlobUploader *uploader, Channel *channel);
void blob_uploader_note_taken(BlobUploader *uploader);
