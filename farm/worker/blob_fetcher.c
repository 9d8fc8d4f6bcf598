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

    const Supply *supply;
    bool has_thread;
    pthread_t thread;
    atomic_bool stop, done;
    struct Errand *next;
} Errand;

struct Supply {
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
        errand->model = disk_cache_load(&errand->supply->disk, errand->handover.hash);
    if (errand->model)
        return handover_serve(errand->listener, &errand->handover, errand->model, &errand->stop,
                              &errand->error);
    close(errand->listener);
    return error_set(&errand->error, ERROR_SYSTEM, "the source no longer has them");
}

static bool errand_run(Errand *errand) {
    const DiskCache *disk = &errand->supply->disk;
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
    waker_wake(errand->supply->waker);
    return NULL;
}

static void errand_free(Errand *errand) {
    if (errand->has_thread)
        pthread_join(errand->thread, NULL);
    model_release(errand->model);
    free(errand);
}

// Takes over `model` and `listener`, which may be NULL and -1.
static void supply_start(Supply *supply, ErrandKind kind, Handover handover, Model *model,
                         int listener) {
    Errand *errand = memory_new(1, sizeof *errand);
    *errand = (Errand){kind, handover, listener, model, .supply = supply, .next = supply->errands};
    supply->errands = errand;
    int code = pthread_create(&errand->thread, NULL, errand_main, errand);
    errand->has_thread = code == 0;
    if (errand->has_thread)
        return;
    if (listener >= 0)
        close(listener);
    error_set(&errand->error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    errand->done = true;
}

Supply *supply_new(ModelCache *memory, const DiskCache *disk, Channel *channel, int waker) {
    Supply *supply = memory_new(1, sizeof *supply);
    *supply = (Supply){memory, *disk, channel, .waker = waker};
    return supply;
}

static void supply_say(Supply *supply, MessageType type, Hash hash) {
    channel_send(supply->channel, &(Message){.type = type, .hash = hash});
}

static void supply_report_failure(Supply *supply, Token token, const Error *cause) {
    channel_send(supply->channel,
                 &(Message){.type = MESSAGE_HANDOVER_FAILED, .failure = {token, *cause}});
}

static void supply_warn(Supply *supply, Error cause) {
    error_prefix(&cause, "it plays on, but cannot keep weights for later commands");
    if (!supply->has_warned)
        channel_send(supply->channel, &(Message){.type = MESSAGE_WARNING, .error = cause});
    supply->has_warned = true;
}

static void supply_accept(Supply *supply, Model *model, bool is_on_disk) {
    model_cache_put(supply->memory, model);
    supply_say(supply, MESSAGE_HAVE_WEIGHTS, model_hash(model));
    supply->progress++;
    if (is_on_disk || supply->disk.limit == 0)
        return;
    if (supply->pending_stores == MAX_PENDING_STORES) {
        supply_warn(supply, (Error){ERROR_SYSTEM, "its disk is too slow"});
        return;
    }
    supply->pending_stores++;
    supply_start(supply, ERRAND_STORE, (Handover){0}, model_retain(model), -1);
}

// The model may have come another way since the disk was searched.
static void supply_ask_manager(Supply *supply, Hash hash) {
    Model *model = model_cache_get(supply->memory, hash);
    if (!model)
        supply_say(supply, MESSAGE_NEED_WEIGHTS, hash);
    model_release(model);
}

static void supply_conclude(Supply *supply, const Errand *errand) {
    if (errand->kind == ERRAND_STORE) {
        supply->pending_stores--;
        if (!errand->ok)
            supply_warn(supply, errand->error);
    } else if (errand->ok) {
        if (errand->kind != ERRAND_SERVE)
            supply_accept(supply, errand->model, errand->kind == ERRAND_LOAD);
    } else if (errand->kind == ERRAND_LOAD) {
        supply_ask_manager(supply, errand->handover.hash);
    } else if (!errand->stop) {
        supply_report_failure(supply, errand->handover.token, &errand->error);
    }
}

void supply_tend(Supply *supply) {
    for (Errand **link = &supply->errands; *link;) {
        Errand *errand = *link;
        if (!errand->done) {
            link = &errand->next;
            continue;
        }
        *link = errand->next;
        supply_conclude(supply, errand);
        errand_free(errand);
    }
}

void supply_free(Supply *supply) {
    if (!supply)
        return;
    supply_tend(supply);
    for (Errand *errand = supply->errands; errand; errand = errand->next)
        errand->stop = true;
    while (supply->errands) {
        Errand *errand = supply->errands;
        supply->errands = errand->next;
        errand_free(errand);
    }
    buffer_free(&supply->download);
    free(supply);
}

void supply_request(Supply *supply, Hash hash) {
    for (const Errand *errand = supply->errands; errand; errand = errand->next)
        if (errand->kind == ERRAND_LOAD && hash_equal(errand->handover.hash, hash))
            return;
    if (supply->disk.limit > 0)
        supply_start(supply, ERRAND_LOAD, (Handover){.hash = hash}, NULL, -1);
    else
        supply_ask_manager(supply, hash);
}

static bool supply_take_chunk(Supply *supply, const Chunk *chunk, Error *error) {
    if (chunk->offset == 0) {
        buffer_clear(&supply->download);
        supply->download_hash = chunk->hash;
    }
    if (chunk->offset != supply->download.size || !hash_equal(chunk->hash, supply->download_hash))
        return error_set(error, ERROR_SYSTEM, "a chunk of weights came out of order");
    buffer_put(&supply->download, chunk->bytes.data, chunk->bytes.left);
    supply->progress += chunk->bytes.left;
    if (supply->download.size < chunk->total)
        return true;
    Model *model = model_unpack_expected(&supply->download, chunk->hash, error);
    buffer_clear(&supply->download); // its pages serve the next model
    if (!model)
        return error_prefix(error, "weights %.12s", hash_text(chunk->hash).text);
    supply_accept(supply, model, false);
    model_release(model);
    return true;
}

// A handover that is turned down only makes the manager send the weights itself.
static bool supply_admit(Supply *supply, Token token) {
    int count = 0;
    for (const Errand *errand = supply->errands; errand; errand = errand->next)
        count += errand->kind == ERRAND_SERVE || errand->kind == ERRAND_FETCH;
    if (count < MAX_HANDOVERS)
        return true;
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "it is at its limit of %d handovers at once", MAX_HANDOVERS);
    supply_report_failure(supply, token, &cause);
    return false;
}

static void supply_serve(Supply *supply, Handover handover) {
    Error error;
    int listener = handover_listen(&handover, &error);
    if (listener < 0) {
        supply_report_failure(supply, handover.token, &error);
        return;
    }
    supply_start(supply, ERRAND_SERVE, handover, model_cache_get(supply->memory, handover.hash),
                 listener);
    channel_send(supply->channel, &(Message){.type = MESSAGE_SERVING, .handover = handover});
}

bool supply_handle(Supply *supply, const Message *message, Error *error) {
    switch (message->type) {
    case MESSAGE_WEIGHTS:
        return supply_take_chunk(supply, &message->chunk, error);
    case MESSAGE_SERVE:
        if (supply_admit(supply, message->handover.token))
            supply_serve(supply, message->handover);
        return true;
    case MESSAGE_FETCH:
        if (supply_admit(supply, message->handover.token))
            supply_start(supply, ERRAND_FETCH, message->handover, NULL, -1);
        return true;
    case MESSAGE_CALL_OFF:
        for (Errand *errand = supply->errands; errand; errand = errand->next)
            if (token_equal(errand->handover.token, message->token))
                errand->stop = true;
        return true;
    default:
        return error_set(error, ERROR_SYSTEM, "the manager sent a message of type %d",
                         message->type);
    }
}

uint64_t supply_progress(const Supply *supply) {
    return supply->progress;
}
