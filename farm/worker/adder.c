#include "farm/worker/adder.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/blobs/relay_transfer.h"

enum { SPARE_CHORES = 64 }; // at once, beyond one for each thread of the worker

// An order, or the serving of a sum, on a thread of its own. That has all of it until `done`.
typedef struct Chore {
    WorkerJob *job; // a reference
    Blob *sum;      // that is made, or served

    SumOrder order; // its readers are not kept
    Addends addends;
    SumPart parts[MAX_SUM_PARTS];
    Blob *blobs[MAX_SUM_PARTS]; // of the parts; NULL until fetched
    size_t part_count;
    SumFailure failure;

    int listener; // -1 unless it serves
    RelayTransfer relay;

    int waker;
    pthread_t thread;
    atomic_bool done;
    struct Chore *next;
} Chore;

struct Adder {
    MemoryCache *shared;
    BlobFetcher *fetcher;
    Channel *channel;
    int waker, room;
    Chore *chores;
};

static Chore *chore_new(const Adder *adder, WorkerJob *job) {
    Chore *chore = memory_new(1, sizeof *chore);
    job->references++;
    *chore = (Chore){job, .listener = -1, .waker = adder->waker};
    return chore;
}

static void chore_free(Chore *chore) {
    for (size_t i = 0; i < chore->part_count; i++)
        blob_release(chore->blobs[i]);
    addends_free(&chore->addends);
    blob_release(chore->sum);
    worker_job_release(chore->job);
    free(chore);
}

// Sums pass through a cache of their own, so that they push no weights out of the worker's.
static bool chore_fetch(Chore *chore, Error *error) {
    for (size_t i = 0; i < chore->part_count; i++) {
        if (chore->blobs[i])
            continue;
        MemoryCache *cache = memory_cache_new();
        chore->blobs[i] = relay_fetch(&chore->parts[i].relay, cache, &chore->job->stop, error);
        memory_cache_free(cache);
        if (!chore->blobs[i])
            return false;
    }
    return true;
}

static void chore_serve(Chore *chore) {
    MemoryCache *cache = memory_cache_new();
    Error ignored; // the host that fetches tells the manager
    relay_serve(chore->listener, &chore->relay, chore->sum, cache, &chore->job->stop, &ignored);
    memory_cache_free(cache);
}

static bool chore_add(Chore *chore, Buffer *sum, Error *error) {
    const Addition *addition = chore->job->kind->addition;
    Reader spec = reader_of(chore->job->spec.data, chore->job->spec.size);
    Reader *terms = memory_new(chore->addends.count + chore->part_count, sizeof *terms);
    size_t count = 0;
    uint32_t fingerprint;
    bool ok = true;
    for (size_t i = 0; ok && i < chore->addends.count; i++, count++) {
        const Buffer *bytes = &chore->addends.items[i].bytes;
        terms[count] = reader_of(bytes->data, bytes->size);
        ok = addition->check(spec, terms[count], 1, &fingerprint, error);
    }
    for (size_t i = 0; ok && i < chore->part_count; i++, count++) {
        terms[count] = blob_bytes(chore->blobs[i]);
        ok = addition->check(spec, terms[count], chore->parts[i].tasks, &fingerprint, error) &&
             (fingerprint == chore->parts[i].fingerprint ||
              error_set(error, ERROR_SYSTEM, "a part does not match its results"));
    }
    ok = ok && addition->add(spec, terms, count, sum, error);
    free(terms);
    return ok;
}

static bool chore_is_single(const Chore *chore) {
    return chore->addends.count == 1 && chore->part_count == 0;
}

static Buffer chore_take_single(Chore *chore) {
    return chore->addends.items[--chore->addends.count].bytes;
}

static void chore_make_sum(Chore *chore) {
    Error *error = &chore->failure.cause;
    if (!chore_fetch(chore, error))
        return;
    bool is_single = chore_is_single(chore);
    Buffer sum = is_single ? chore_take_single(chore) : (Buffer){0};
    chore->failure.is_wrong =
        !(is_single || chore_add(chore, &sum, error)) ||
        !(sum.size <= chore->order.max_bytes ||
          error_set(error, ERROR_SYSTEM, "its %zu bytes are over the limit of %u", sum.size,
                    chore->order.max_bytes));
    if (chore->failure.is_wrong)
        buffer_free(&sum);
    else
        chore->sum = blob_adopt(sum.data, sum.size, hash_of(sum.data, sum.size));
}

static void *chore_main(void *context) {
    Chore *chore = context;
    if (chore->listener >= 0)
        chore_serve(chore);
    else
        chore_make_sum(chore);
    chore->done = true;
    waker_wake(chore->waker);
    return NULL;
}

static bool adder_start(Adder *adder, Chore *chore, Error *error) {
    if (adder->room == 0)
        return error_set(error, ERROR_SYSTEM, "it is at its limit of sums at once");
    int code = pthread_create(&chore->thread, NULL, chore_main, chore);
    if (code != 0)
        return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    chore->next = adder->chores;
    adder->chores = chore;
    adder->room--;
    return true;
}

Adder *adder_new(MemoryCache *shared, BlobFetcher *fetcher, Channel *channel, int waker,
                 int threads) {
    Adder *adder = memory_new(1, sizeof *adder);
    *adder = (Adder){shared, fetcher, channel, waker, .room = threads + SPARE_CHORES};
    return adder;
}

void adder_free(Adder *adder) {
    while (adder && adder->chores) {
        Chore *chore = adder->chores;
        adder->chores = chore->next;
        pthread_join(chore->thread, NULL);
        chore_free(chore);
    }
    free(adder);
}

static void adder_answer(Adder *adder, const Chore *chore) {
    WorkerJob *job = chore->job;
    if (!chore->sum) {
        channel_send(adder->channel,
                     &(Message){MESSAGE_SUM_FAILED, job->tag, .sum_failure = chore->failure});
        return;
    }
    Message notice = {MESSAGE_SUM, job->tag,
                      .sum = {chore->order.number, chore->order.fate == SUM_SEND,
                              blob_hash(chore->sum), (uint32_t)blob_bytes(chore->sum).left}};
    if (!notice.sum.is_sent) {
        blob_list_add(&job->sums, chore->sum);
        channel_send(adder->channel, &notice);
    } else if (adder->shared) {
        memory_cache_hand_over(adder->shared, chore->sum);
        channel_send(adder->channel, &notice);
    } else {
        Buffer frame = {0};
        message_encode(&notice, &frame);
        blob_fetcher_upload_once(adder->fetcher, chore->sum, reader_of(frame.data, frame.size));
        buffer_free(&frame);
    }
}

static bool chore_gather(Chore *chore, const SumOrder *order, Error *error) {
    WorkerJob *job = chore->job;
    bool whole = job->kind->addition != NULL;
    for (Reader tasks = order->tasks; tasks.left > 0;)
        whole &= addends_move(&job->addends, reader_u32(&tasks), &chore->addends);
    for (Reader parts = order->parts; parts.left > 0; chore->part_count++) {
        SumPart *part = &chore->parts[chore->part_count];
        sum_part_take(&parts, part);
        Blob *kept = blob_list_find(&job->sums, part->relay.hash);
        chore->blobs[chore->part_count] = blob_retain(kept);
        whole &= kept || part->relay.port != 0;
    }
    return whole || error_set(error, ERROR_SYSTEM, "it does not hold all of the parts");
}

// Without a thread, if there is nothing to add or to hash.
static bool adder_finds_sum(const Adder *adder, Chore *chore) {
    if (chore->addends.count == 0 && chore->part_count == 1) {
        chore->sum = blob_retain(chore->blobs[0]);
    } else if (adder->shared && chore_is_single(chore)) {
        Buffer bytes = chore_take_single(chore);
        uint64_t name[] = {chore->job->tag, chore->order.number};
        chore->sum = blob_adopt(bytes.data, bytes.size, hash_of(name, sizeof name));
    }
    return chore->sum != NULL;
}

void adder_take_order(Adder *adder, WorkerJob *job, const SumOrder *order) {
    Chore *chore = chore_new(adder, job);
    chore->order = (SumOrder){order->number, order->fate, .max_bytes = order->max_bytes};
    chore->failure.number = order->number;
    bool whole = chore_gather(chore, order, &chore->failure.cause);
    if (order->fate != SUM_DISCARD) {
        if (whole && !adder_finds_sum(adder, chore) &&
            adder_start(adder, chore, &chore->failure.cause))
            return;
        adder_answer(adder, chore);
    }
    chore_free(chore);
}

void adder_serve(Adder *adder, WorkerJob *job, RelayTransfer relay) {
    Chore *chore = chore_new(adder, job);
    RelayFailure failure = {relay.token, {ERROR_SYSTEM, "it does not hold the sum"}};
    chore->sum = blob_retain(blob_list_find(&job->sums, relay.hash));
    chore->listener = chore->sum ? relay_listen(&relay, &failure.cause) : -1;
    chore->relay = relay;
    if (chore->listener >= 0 && adder_start(adder, chore, &failure.cause)) {
        channel_send(adder->channel, &(Message){MESSAGE_SERVING, job->tag, .relay = relay});
        return;
    }
    if (chore->listener >= 0)
        close(chore->listener);
    channel_send(adder->channel, &(Message){MESSAGE_RELAY_FAILED, job->tag, .failure = failure});
    chore_free(chore);
}

void adder_tend(Adder *adder) {
    for (Chore **link = &adder->chores; *link;) {
        Chore *chore = *link;
        if (!chore->done) {
            link = &chore->next;
            continue;
        }
        *link = chore->next;
        adder->room++;
        pthread_join(chore->thread, NULL);
        if (chore->listener < 0 && !chore->job->stop)
            adder_answer(adder, chore);
        chore_free(chore);
    }
}
