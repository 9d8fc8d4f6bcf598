#include "farm/blobs/blob.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"

struct Blob {
    atomic_int references;
    Hash hash;
    Reader bytes; // those of `copy`, or of a model that it was made from
    Buffer copy;
    pthread_mutex_t mutex; // guards the model
    Model *model;
};

static Blob *blob_new(Hash hash) {
    Blob *blob = memory_new(1, sizeof *blob);
    atomic_init(&blob->references, 1);
    blob->hash = hash;
    pthread_mutex_init(&blob->mutex, NULL);
    return blob;
}

Blob *blob_of_bytes(const void *data, size_t size) {
    Blob *blob = blob_new(hash_of(data, size));
    buffer_put(&blob->copy, data, size);
    blob->bytes = reader_of(blob->copy.data, size);
    return blob;
}

Blob *blob_of_model(Model *model) {
    Blob *blob = blob_new(model_hash(model));
    blob->model = model_retain(model);
    size_t size;
    const uint8_t *packed = model_packed(model, &size);
    blob->bytes = reader_of(packed, size);
    return blob;
}

Hash blob_hash(const Blob *blob) {
    return blob->hash;
}

Reader blob_bytes(const Blob *blob) {
    return blob->bytes;
}

Model *blob_model(Blob *blob, Error *error) {
    pthread_mutex_lock(&blob->mutex);
    if (!blob->model)
        blob->model = model_unpack(blob->bytes.data, blob->bytes.left, error);
    Model *model = model_retain(blob->model);
    pthread_mutex_unlock(&blob->mutex);
    return model;
}

Blob *blob_retain(Blob *blob) {
    if (blob)
        atomic_fetch_add(&blob->references, 1);
    return blob;
}

void blob_release(Blob *blob) {
    if (!blob || atomic_fetch_sub(&blob->references, 1) > 1)
        return;
    model_release(blob->model);
    buffer_free(&blob->copy);
    pthread_mutex_destroy(&blob->mutex);
    free(blob);
}
