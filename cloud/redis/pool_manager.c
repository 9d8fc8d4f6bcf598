#include "cloud/redis/pool_manager.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/blob_stock.h"
#include "cloud/redis/lock.h"
#include "cloud/redis/manager_sessions.h"
#include "cloud/redis/probe.h"

static const double RENEW_SECONDS = 0.5;

typedef struct {
    Pool *pool;
    RedisAddress address;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_refused; // on its first try, for this reason:
    Error refusal;

    unsigned terms; // begun so far
    Id term;
    bool in_term, has_served;
    Mailbox mailbox;
    ManagerSessions sessions;
    Stock stock;
    double renewed;
    Error reported; // since the shard last worked
} Shard;

struct Pool {
    Farm *farm;
    Id process;
    Names *names;
    int waker; // readable once `closing` is set
    atomic_bool closing, run_has_ended;
    Hurry hurry;
    Log log;
    sem_t tried; // posted by each shard after its first try
    Shard *shards;
    size_t count;
};

// The stream is made before the lock names it, so a worker never posts too soon.
static bool shard_begin_term(Shard *shard, Error *error) {
    Pool *pool = shard->pool;
    const RedisAddress *address = &shard->address;
    shard->term = id_make(pool->process, (size_t)(shard - pool->shards), ++shard->terms);
    shard->in_term = mailbox_connect(&shard->mailbox, address, pool->hurry, error) &&
                     mailbox_listen(&shard->mailbox, key_of_games(address, shard->term), error) &&
                     lock_take(&shard->mailbox.client, address, shard->term, error);
    shard->has_served |= shard->in_term;
    shard->renewed = 0;
    if (!shard->in_term)
        mailbox_close(&shard->mailbox);
    return shard->in_term;
}

static void shard_end_term(Shard *shard) {
    manager_sessions_end(&shard->sessions);
    stock_clear(&shard->stock, &shard->mailbox.client, &shard->address); // or else it expires
    mailbox_close(&shard->mailbox);
    shard->in_term = false;
}

static bool shard_turn(Shard *shard, Error *error) {
    Client *client = &shard->mailbox.client;
    double now = clock_seconds();
    bool renew = now - shard->renewed >= RENEW_SECONDS;
    if (!manager_sessions_exchange(&shard->sessions, shard->pool->waker, error) ||
        !stock_update(&shard->stock, client, &shard->address, farm_blobs(shard->pool->farm), renew,
                      error) ||
        !client_wait(client, error))
        return false;
    if (!renew)
        return true;
    if (!lock_renew(client, &shard->address, shard->term, error) ||
        !mailbox_renew(&shard->mailbox, error) ||
        !probe_with(&shard->mailbox, &shard->address, error))
        return false;
    shard->renewed = now;
    shard->reported = (Error){0};
    farm_report(shard->pool->farm, shard->address.name, WORKER_READY, NULL);
    return true;
}

// A cause that repeats is logged once.
static void shard_report(Shard *shard, const Error *cause) {
    bool is_final = cause->kind == ERROR_INPUT && !shard->has_served;
    bool is_leaving = shard->pool->closing || *shard->pool->hurry.stop;
    if (!is_leaving && strcmp(cause->message, shard->reported.message) != 0)
        farm_report(shard->pool->farm, shard->address.name,
                    is_final ? WORKER_SET_ASIDE : WORKER_LOST, cause);
    shard->reported = *cause;
}

// Uses a new connection if the term's own has broken, as Redis may be back. A silent Redis is sent
// the news too, in case it wakes up. The lock also expires, so only a lost end is worth a word.
static void shard_resign(Shard *shard) {
    Pool *pool = shard->pool;
    const RedisAddress *address = &shard->address;
    Client *own = &shard->mailbox.client;
    bool ended = pool->run_has_ended;
    Error error;
    bool ok = shard->in_term && lock_release(own, address, shard->term, ended, &error);
    if (!ok && ended && own->silence == 0) {
        Client client;
        ok = (client_open(&client, address, pool->hurry, &error) || client.silence > 0) &&
             lock_release(&client, address, shard->term, ended, &error);
        client_close(&client);
    }
    if (!ok && ended)
        log_line(pool->log, "%s: its workers may not learn that the run has ended: %s",
                 address->name, error.message);
}

static bool shard_try_first(Shard *shard) {
    Pool *pool = shard->pool;
    Error error;
    if (shard_begin_term(shard, &error)) {
        farm_report(pool->farm, shard->address.name, WORKER_READY, NULL);
    } else if (error.kind == ERROR_SYSTEM) {
        shard_report(shard, &error);
    } else {
        shard->refusal = error;
        shard->is_refused = true;
    }
    sem_post(&pool->tried);
    return !shard->is_refused;
}

static void *shard_main(void *context) {
    Shard *shard = context;
    Pool *pool = shard->pool;
    if (!shard_try_first(shard))
        return NULL;
    double pause = 0;
    while (!pool->closing) {
        Error error;
        if ((shard->in_term || shard_begin_term(shard, &error)) && shard_turn(shard, &error))
            continue;
        if (pool->closing)
            break;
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

static bool shard_start(Shard *shard, Error *error) {
    Pool *pool = shard->pool;
    shard->sessions = (ManagerSessions){pool->farm, pool->names, &shard->address, &shard->mailbox,
                                        .stock = &shard->stock};
    farm_report(pool->farm, shard->address.name, WORKER_CONNECTING, NULL);
    int code = pthread_create(&shard->thread, NULL, shard_main, shard);
    shard->has_thread = code == 0;
    return shard->has_thread ||
           error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
}

static bool pool_await_first_tries(Pool *pool, Error *error) {
    for (size_t tried = 0; tried < pool->count;) {
        tried += sem_wait(&pool->tried) == 0;
        for (const Shard *shard = pool->shards; shard < pool->shards + pool->count; shard++)
            if (shard->is_refused)
                return error_set(error, shard->refusal.kind, "%s: %s", shard->address.name,
                                 shard->refusal.message);
        if (!keep_going(pool->hurry.stop, error))
            return false;
    }
    return true;
}

Pool *pool_open(Farm *farm, RedisAddresses addresses, const atomic_bool *stop, Log log,
                Error *error) {
    int waker = waker_open(error);
    if (waker < 0)
        return NULL;
    Pool *pool = memory_new(1, sizeof *pool);
    *pool = (Pool){farm,
                   id_random(),
                   names_new(),
                   waker,
                   .hurry = {stop, &pool->closing},
                   log,
                   .shards = memory_new(addresses.count, sizeof(Shard))};
    sem_init(&pool->tried, 0, 0);
    bool ok = true;
    for (size_t i = 0; ok && i < addresses.count; i++) {
        Shard *shard = &pool->shards[pool->count++];
        *shard = (Shard){pool, .address = addresses.items[i]};
        ok = shard_start(shard, error);
    }
    if (ok && pool_await_first_tries(pool, error))
        return pool;
    pool_close(pool, false);
    return NULL;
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
    sem_destroy(&pool->tried);
    names_free(pool->names);
    close(pool->waker);
    free(pool->shards);
    free(pool);
}
