#include "farm/worker/blob_fetcher.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/blobs/relay_transfer.h"

enum { MAX_PENDING_STORES = 16 }; // so that a hung disk does not pin every model in memory
enum { MAX_HANDOVERS = 64 };      // at once; each takes a thread

typedef enum { ERRAND_LOAD, ERRAND_STORE, ERRAND_SERVE, ERRAND_FETCH } ErrandKind;

// Work that may block, on a thread of its own. Until `done`, others may change only `stop`.
typedef struct Errand {
    ErrandKind kind;
    Handover handover; // a load has only the hash, and a store nothing
    int listener;      // of a serve
    Model *model;      // a reference: given to a store and perhaps a serve, found by the others
    bool ok;
    Error error;

    const BlobFetcher *fetcher;
    bool has_thread;
    pthread_t thread;
    atomic_bool stop, done;
    struct Errand *next;
} Errand;

struct BlobFetcher {
    ModelCache *memory;
    DiskCache disk;
    Channel *channel;
    int waker;

    Errand *errands;
    int pending_stores;
    bool has_warned; // of the disk

    Buffer download; // the start of a model from the manager
    Hash download_hash;
    uint64_t progress;
};

static bool errand_serve(Errand *errand) {
    if (!errand->model)
        errand->model = disk_cache_load(&errand->fetcher->disk, errand->handover.hash);
    if (errand->model)
        return handover_serve(errand->listener, &errand->handover, errand->model, &errand->stop,
                              &errand->error);
    close(errand->listener);
    return error_set(&errand->error, ERROR_SYSTEM, "the source no longer has them");
}

static bool errand_run(Errand *errand) {
    const DiskCache *disk = &errand->fetcher->disk;
    switch (errand->kind) {
    case ERRAND_STORE:
        return disk_cache_store(disk, errand->model, &errand->error);
    case ERRAND_SERVE:
        return errand_serve(errand);
    case ERRAND_LOAD:
        errand->model = disk_cache_load(disk, errand->handover.hash);
        break;
    case ERRAND_FETCH:
        errand->model = handover_fetch(&errand->handover, &errand->stop, &errand->error);
        break;
    }
    return errand->model != NULL;
}

static void *errand_main(void *context) {
    Errand *errand = context;
    // Signals are for the worker's loop, and SIGXFSZ from a limit on file size must not end it.
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    errand->ok = errand_run(errand);
    errand->done = true;
    waker_wake(errand->fetcher->waker);
    return NULL;
}

static void errand_free(Errand *errand) {
    if (errand->has_thread)
        pthread_join(errand->thread, NULL);
    model_release(errand->model);
    free(errand);
}

// Takes over `model` and `listener`, which may be NULL and -1.
static void blob_fetcher_start(BlobFetcher *fetcher, ErrandKind kind, Handover handover,
                               Model *model, int listener) {
    Errand *errand = memory_new(1, sizeof *errand);
    *errand =
        (Errand){kind, handover, listener, model, .fetcher = fetcher, .next = fetcher->errands};
    fetcher->errands = errand;
    int code = pthread_create(&errand->thread, NULL, errand_main, errand);
    errand->has_thread = code == 0;
    if (errand->has_thread)
        return;
    if (listener >= 0)
        close(listener);
    error_set(&errand->error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    errand->done = true;
}

BlobFetcher *blob_fetcher_new(ModelCache *memory, const DiskCache *disk, Channel *channel,
                              int waker) {
    BlobFetcher *fetcher = memory_new(1, sizeof *fetcher);
    *fetcher = (BlobFetcher){memory, *disk, channel, .waker = waker};
    return fetcher;
}

static void blob_fetcher_say(BlobFetcher *fetcher, MessageType type, Hash hash) {
    channel_send(fetcher->channel, &(Message){.type = type, .hash = hash});
}

static void blob_fetcher_report_failure(BlobFetcher *fetcher, Token token, const Error *cause) {
    channel_send(fetcher->channel,
                 &(Message){.type = MESSAGE_HANDOVER_FAILED, .failure = {token, *cause}});
}

static void blob_fetcher_warn(BlobFetcher *fetcher, Error cause) {
    error_prefix(&cause, "it plays on, but cannot keep weights for later commands");
    if (!fetcher->has_warned)
        channel_send(fetcher->channel, &(Message){.type = MESSAGE_WARNING, .error = cause});
    fetcher->has_warned = true;
}

static void blob_fetcher_accept(BlobFetcher *fetcher, Model *model, bool is_on_disk) {
    model_cache_put(fetcher->memory, model);
    blob_fetcher_say(fetcher, MESSAGE_HAVE_WEIGHTS, model_hash(model));
    fetcher->progress++;
    if (is_on_disk || fetcher->disk.limit == 0)
        return;
    if (fetcher->pending_stores == MAX_PENDING_STORES) {
        blob_fetcher_warn(fetcher, (Error){ERROR_SYSTEM, "its disk is too slow"});
        return;
    }
    fetcher->pending_stores++;
    blob_fetcher_start(fetcher, ERRAND_STORE, (Handover){0}, model_retain(model), -1);
}

// The model may have come another way since the disk was searched.
static void blob_fetcher_ask_manager(BlobFetcher *fetcher, Hash hash) {
    Model *model = model_cache_get(fetcher->memory, hash);
    if (!model)
        blob_fetcher_say(fetcher, MESSAGE_NEED_WEIGHTS, hash);
    model_release(model);
}

static void blob_fetcher_conclude(BlobFetcher *fetcher, const Errand *errand) {
    if (errand->kind == ERRAND_STORE) {
        fetcher->pending_stores--;
        if (!errand->ok)
            blob_fetcher_warn(fetcher, errand->error);
    } else if (errand->ok) {
        if (errand->kind != ERRAND_SERVE)
            blob_fetcher_accept(fetcher, errand->model, errand->kind == ERRAND_LOAD);
    } else if (errand->kind == ERRAND_LOAD) {
        blob_fetcher_ask_manager(fetcher, errand->handover.hash);
    } else if (!errand->stop) {
        blob_fetcher_report_failure(fetcher, errand->handover.token, &errand->error);
    }
}

void blob_fetcher_tend(BlobFetcher *fetcher) {
    for (Errand **link = &fetcher->errands; *link;) {
        Errand *errand = *link;
        if (!errand->done) {
            link = &errand->next;
            continue;
        }
        *link = errand->next;
        blob_fetcher_conclude(fetcher, errand);
        errand_free(errand);
    }
}

void blob_fetcher_free(BlobFetcher *fetcher) {
    if (!fetcher)
        return;
    blob_fetcher_tend(fetcher);
    for (Errand *errand = fetcher->errands; errand; errand = errand->next)
        errand->stop = true;
    while (fetcher->errands) {
        Errand *errand = fetcher->errands;
        fetcher->errands = errand->next;
        errand_free(errand);
    }
    buffer_free(&fetcher->download);
    free(fetcher);
}

void blob_fetcher_request(BlobFetcher *fetcher, Hash hash) {
    for (const Errand *errand = fetcher->errands; errand; errand = errand->next)
        if (errand->kind == ERRAND_LOAD && hash_equal(errand->handover.hash, hash))
            return;
    if (fetcher->disk.limit > 0)
        blob_fetcher_start(fetcher, ERRAND_LOAD, (Handover){.hash = hash}, NULL, -1);
    else
        blob_fetcher_ask_manager(fetcher, hash);
}

static bool blob_fetcher_take_chunk(BlobFetcher *fetcher, const Chunk *chunk, Error *error) {
    if (chunk->offset == 0) {
        buffer_clear(&fetcher->download);
        fetcher->download_hash = chunk->hash;
    }
    if (chunk->offset != fetcher->download.size || !hash_equal(chunk->hash, fetcher->download_hash))
        return error_set(error, ERROR_SYSTEM, "a chunk of weights came out of order");
    buffer_put(&fetcher->download, chunk->bytes.data, chunk->bytes.left);
    fetcher->progress += chunk->bytes.left;
    if (fetcher->download.size < chunk->total)
        return true;
    Model *model = model_unpack_expected(&fetcher->download, chunk->hash, error);
    buffer_clear(&fetcher->download); // its pages serve the next model
    if (!model)
        return error_prefix(error, "weights %.12s", hash_text(chunk->hash).text);
    blob_fetcher_accept(fetcher, model, false);
    model_release(model);
    return true;
}

// A handover that is turned down only makes the manager send the weights itself.
static bool blob_fetcher_admit(BlobFetcher *fetcher, Token token) {
    int count = 0;
    for (const Errand *errand = fetcher->errands; errand; errand = errand->next)
        count += errand->kind == ERRAND_SERVE || errand->kind == ERRAND_FETCH;
    if (count < MAX_HANDOVERS)
        return true;
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "it is at its limit of %d handovers at once", MAX_HANDOVERS);
    blob_fetcher_report_failure(fetcher, token, &cause);
    return false;
}

static void blob_fetcher_serve(BlobFetcher *fetcher, Handover handover) {
    Error error;
    int listener = handover_listen(&handover, &error);
    if (listener < 0) {
        blob_fetcher_report_failure(fetcher, handover.token, &error);
        return;
    }
    blob_fetcher_start(fetcher, ERRAND_SERVE, handover,
                       model_cache_get(fetcher->memory, handover.hash), listener);
    channel_send(fetcher->channel, &(Message){.type = MESSAGE_SERVING, .handover = handover});
}

bool blob_fetcher_handle(BlobFetcher *fetcher, const Message *message, Error *error) {
    switch (message->type) {
    case MESSAGE_WEIGHTS:
        return blob_fetcher_take_chunk(fetcher, &message->chunk, error);
    case MESSAGE_SERVE:
        if (blob_fetcher_admit(fetcher, message->handover.token))
            blob_fetcher_serve(fetcher, message->handover);
        return true;
    case MESSAGE_FETCH:
        if (blob_fetcher_admit(fetcher, message->handover.token))
            blob_fetcher_start(fetcher, ERRAND_FETCH, message->handover, NULL, -1);
        return true;
    case MESSAGE_CALL_OFF:
        for (Errand *errand = fetcher->errands; errand; errand = errand->next)
            if (token_equal(errand->handover.token, message->token))
                errand->stop = true;
        return true;
    default:
        return error_set(error, ERROR_SYSTEM, "the manager sent a message of type %d",
                         message->type);
    }
}

uint64_t blob_fetcher_progress(const BlobFetcher *fetcher) {
    return fetcher->progress;
}
