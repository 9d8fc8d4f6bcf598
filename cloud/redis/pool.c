#include "cloud/redis/pool.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/guests.h"
#include "cloud/redis/lock.h"
#include "cloud/redis/weights.h"

static const double RENEW_SECONDS = 0.5;

typedef struct {
    Pool *pool;
    RedisAddress address;
    pthread_t thread;
    bool has_thread;

    unsigned terms; // begun so far
    Id term;
    bool in_term, has_served;
    Mailbox mailbox;
    Guests guests;
    Stock stock;
    double renewed;
    Error reported; // since the shard last worked
} Shard;

struct Pool {
    Farm *farm;
    Id process;
    Register *names;
    int waker; // readable once `closing` is set
    atomic_bool closing, run_has_ended;
    Shard *shards;
    size_t count;
};

// The stream is made before the lock names it, so a worker never posts too soon.
static bool shard_begin_term(Shard *shard, const atomic_bool *stop, Error *error) {
    Pool *pool = shard->pool;
    const RedisAddress *address = &shard->address;
    shard->term = id_make(pool->process, (size_t)(shard - pool->shards), ++shard->terms);
    shard->in_term = mailbox_connect(&shard->mailbox, address, error) &&
                     mailbox_listen(&shard->mailbox, key_of_games(address, shard->term), error) &&
                     lock_take(&shard->mailbox.client, address, shard->term, stop, error);
    shard->has_served |= shard->in_term;
    shard->renewed = 0;
    if (!shard->in_term)
        mailbox_close(&shard->mailbox);
    return shard->in_term;
}

static void shard_end_term(Shard *shard) {
    Error ignored; // what cannot be deleted expires
    guests_dismiss(&shard->guests);
    stock_update(&shard->stock, &shard->mailbox.client, &shard->address, (Model *[2]){0}, false,
                 &ignored);
    mailbox_close(&shard->mailbox);
    shard->in_term = false;
}

// Between jobs the last models stay, since the next job may use them.
static bool shard_stock(Shard *shard, bool renew, Error *error) {
    Model *models[2];
    if (!farm_models(shard->pool->farm, models))
        return true;
    bool ok =
        stock_update(&shard->stock, &shard->mailbox.client, &shard->address, models, renew, error);
    model_release(models[0]);
    model_release(models[1]);
    return ok;
}

static bool shard_turn(Shard *shard, Error *error) {
    Client *client = &shard->mailbox.client;
    double now = clock_seconds();
    bool renew = now - shard->renewed >= RENEW_SECONDS;
    if (!guests_exchange(&shard->guests, shard->pool->waker, error) ||
        !shard_stock(shard, renew, error) || !client_wait(client, error))
        return false;
    if (!renew)
        return true;
    if (!lock_renew(client, &shard->address, shard->term, error) ||
        !mailbox_renew(&shard->mailbox, error))
        return false;
    shard->renewed = now;
    shard->reported = (Error){0};
    farm_report(shard->pool->farm, shard->address.name, WORKER_READY, NULL);
    return true;
}

// A cause that repeats is logged once.
static void shard_report(Shard *shard, const Error *cause) {
    bool is_final = cause->kind == ERROR_INPUT && !shard->has_served;
    if (!shard->pool->closing && strcmp(cause->message, shard->reported.message) != 0)
        farm_report(shard->pool->farm, shard->address.name,
                    is_final ? WORKER_SET_ASIDE : WORKER_LOST, cause);
    shard->reported = *cause;
}

// Uses a new connection if the term's own has broken, as Redis may be back.
static void shard_resign(Shard *shard) {
    Error ignored; // the lock also expires
    bool ended = shard->pool->run_has_ended;
    if (shard->in_term &&
        lock_release(&shard->mailbox.client, &shard->address, shard->term, ended, &ignored))
        return;
    Client client;
    if (ended && client_open(&client, &shard->address, &ignored)) {
        lock_release(&client, &shard->address, shard->term, ended, &ignored);
        client_close(&client);
    }
}

static void *shard_main(void *context) {
    Shard *shard = context;
    Pool *pool = shard->pool;
    double pause = 0;
    while (!pool->closing) {
        Error error;
        if ((shard->in_term || shard_begin_term(shard, &pool->closing, &error)) &&
            shard_turn(shard, &error))
            continue;
        pause = client_back_off(shard->reported.kind == ERROR_NONE ? 0 : pause);
        shard_report(shard, &error);
        if (shard->in_term)
            shard_end_term(shard);
        poll(&(struct pollfd){.fd = pool->waker, .events = POLLIN}, 1, (int)(1000 * pause));
    }
    shard_resign(shard);
    if (shard->in_term)
        shard_end_term(shard);
    return NULL;
}

static bool shard_start(Shard *shard, const atomic_bool *stop, Error *error) {
    Pool *pool = shard->pool;
    shard->guests = (Guests){pool->farm, pool->names, &shard->address, .mailbox = &shard->mailbox};
    bool is_up = shard_begin_term(shard, stop, error);
    if (!is_up && error->kind != ERROR_SYSTEM)
        return error_prefix(error, "%s", shard->address.name);
    farm_report(pool->farm, shard->address.name, is_up ? WORKER_READY : WORKER_CONNECTING, NULL);
    int code = pthread_create(&shard->thread, NULL, shard_main, shard);
    shard->has_thread = code == 0;
    if (shard->has_thread)
        return true;
    mailbox_close(&shard->mailbox);
    return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
}

Pool *pool_open(Farm *farm, RedisAddresses addresses, const atomic_bool *stop, Error *error) {
    int waker = waker_open(error);
    if (waker < 0)
        return NULL;
    Pool *pool = memory_new(1, sizeof *pool);
    *pool = (Pool){farm, id_random(), register_new(), waker,
                   .shards = memory_new(addresses.count, sizeof(Shard))};
    for (size_t i = 0; i < addresses.count; i++) {
        Shard *shard = &pool->shards[pool->count++];
        *shard = (Shard){pool, .address = addresses.items[i]};
        if (!shard_start(shard, stop, error)) {
            pool_close(pool, false);
            return NULL;
        }
    }
    return pool;
}

void pool_close(Pool *pool, bool run_has_ended) {
    if (!pool)
        return;
    pool->run_has_ended = run_has_ended;
    pool->closing = true;
    waker_wake(pool->waker);
    for (size_t i = 0; i < pool->count; i++)
        if (pool->shards[i].has_thread)
            pthread_join(pool->shards[i].thread, NULL);
    register_free(pool->names);
    close(pool->waker);
    free(pool->shards);
    free(pool);
}
