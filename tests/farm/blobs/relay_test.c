// Transfers over loopback: between real workers, and from a source that misbehaves on cue.
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/blobs/relay_transfer.h"
#include "farm/games/game_job.h"
#include "farm/manager/transport.h"
#include "farm/play/signature.h"
#include "farm/protocol/channel.h"
#include "farm/worker/worker.h"
#include "tests/support/blobs.h"
#include "tests/support/suite.h"

enum { SIZE = 6, GAMES = 40 };

static const atomic_bool NEVER = false;

static Buffer encoded(Model *model) {
    Blob *blob = blob_of_model(model);
    Buffer bytes = blob_encoded(blob, NULL);
    blob_release(blob);
    return bytes;
}

typedef struct {
    RelayTransfer relay;
    Blob *blob;
    MemoryCache *cache;
    int listener;
    atomic_bool stop;
    Error error;
} Server;

static void *server_main(void *context) {
    Server *server = context;
    bool ok = relay_serve(server->listener, &server->relay, server->blob, server->cache,
                          &server->stop, &server->error);
    return ok ? server : NULL;
}

START_TEST(a_port_serves_its_address_and_token_once) {
    Error error;
    Model *model = model_synthetic(SIZE, 1);
    Blob *blob = blob_of_model(model);
    MemoryCache *cache = memory_cache_new();
    Server server = {
        {{{7}}, blob_hash(blob), (uint32_t)blob_bytes(blob).left, 60000, .address = "127.0.0.2"},
        blob,
        .cache = cache};
    server.listener = relay_listen(&server.relay, &error);
    ASSERT_OK(server.listener >= 0);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, server_main, &server), 0);

    RelayTransfer elsewhere = server.relay, stranger = server.relay;
    elsewhere.address[8] = '3';
    stranger.token.bytes[15] = 1;
    ASSERT_FAILS(relay_fetch(&elsewhere, cache, &NEVER, &error), ERROR_SYSTEM, "refused");
    ASSERT_FAILS(relay_fetch(&stranger, cache, &NEVER, &error), ERROR_SYSTEM,
                 "closed after 0 bytes");
    bool cancelled = _i;
    server.stop = cancelled;
    if (!cancelled) {
        Blob *copy = relay_fetch(&server.relay, cache, &NEVER, &error);
        ASSERT_OK(copy);
        blob_release(copy);
    }
    void *served;
    pthread_join(thread, &served);
    ck_assert((served == NULL) == cancelled);
    ASSERT_FAILS(relay_fetch(&server.relay, cache, &NEVER, &error), ERROR_SYSTEM, "refused");
    memory_cache_free(cache);
    blob_release(blob);
    model_release(model);
}
END_TEST

// In the last case the receiver's base is damaged, which only a difference brings to light.
START_TEST(a_difference_is_relayed_if_both_sides_have_the_base) {
    Error error;
    Blob *base = blob_random(1000, 1), *blob = blob_near(base, 2), *damaged = blob_damaged(base);
    bool source_has = _i >= 2, receiver_has = _i != 0 && _i != 2;
    Server server = {{{{7}}, blob_hash(blob), 1000, 60000, "127.0.0.1", 0, blob_hash(base)},
                     blob,
                     .cache = memory_cache_new()};
    MemoryCache *cache = memory_cache_new();
    if (source_has)
        memory_cache_put(server.cache, base);
    if (receiver_has)
        memory_cache_put(cache, _i == 4 ? damaged : base);
    server.listener = relay_listen(&server.relay, &error);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, server_main, &server), 0);
    Blob *copy = relay_fetch(&server.relay, cache, &NEVER, &error);
    pthread_join(thread, NULL);
    if (_i == 4)
        ASSERT_FAILS(copy, ERROR_SYSTEM, "match their hash");
    else
        ASSERT_OK(copy);
    memory_cache_free(cache);
    memory_cache_free(server.cache);
    Blob *blobs[] = {base, blob, damaged, copy};
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        blob_release(blobs[i]);
}
END_TEST

START_TEST(a_source_without_a_free_descriptor_says_so) {
    Error error;
    RelayTransfer relay = {.timeout_milliseconds = 1000, .address = "127.0.0.1"};
    int listener = relay_listen(&relay, &error);
    SocketAddress address;
    ASSERT_OK(listener >= 0 && socket_address_parse(relay.address, relay.port, &address, &error));
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(caller, &address.any, sizeof address), 0);

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, usual.rlim_max});
    bool served = relay_serve(listener, &relay, NULL, NULL, &NEVER, &error);
    setrlimit(RLIMIT_NOFILE, &usual);
    ASSERT_FAILS(served, ERROR_SYSTEM, "Too many open files");
    close(caller);
}
END_TEST

START_TEST(only_the_address_of_one_host_is_taken) {
    Error error;
    Site site;
    ASSERT_OK(site_make("lan", "10.0.0.7", &site, &error) &&
              site_make("lan", "fd00::7", &site, &error));
    const char *wrong[] = {"", "0.0.0.0", "::", "::ffff:0.0.0.0", "box", "10.0.0.7:80"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ASSERT_FAILS(site_make("lan", wrong[i], &site, &error), ERROR_INPUT, "IP address");
}
END_TEST

typedef enum {
    FAULT_DIES_ASKED,
    FAULT_DIES_SENDING,
    FAULT_FROZEN,
    FAULT_STALLS,
    FAULT_CORRUPTS,
    FAULT_CLOSED_PORT,
    FAULTS,
} Mischief;

static const char *const CAUSES[FAULTS] = {"was lost",  "closed after",     "did not answer",
                                           "no answer", "match their hash", "refused"};

// A worker that says it has the model, and leaves once its transfer is cancelled.
typedef struct {
    Mischief fault;
    Model *model;
    Channel channel;
    int listener;
    atomic_bool has_joined;
} Source;

static void source_send_spoiled(const Source *source) {
    poll(&(struct pollfd){.fd = source->listener, .events = POLLIN}, 1, -1);
    int caller = accept(source->listener, NULL, NULL);
    uint8_t request[sizeof(Token) + 1];
    ck_assert(recv(caller, request, sizeof request, MSG_WAITALL) == sizeof request);
    Model *other = model_synthetic(SIZE, 2);
    Buffer spoiled = encoded(other);
    model_release(other);
    size_t size = spoiled.size;
    size /= source->fault == FAULT_DIES_SENDING ? 2 : 1;
    ck_assert(write(caller, spoiled.data, size) == (ssize_t)size);
    buffer_free(&spoiled);
    close(caller);
}

static bool source_handle(void *context, const Message *message, Error *error) {
    Source *source = context;
    if (message->type == MESSAGE_ASSIGN)
        source->has_joined = true;
    if (message->type != MESSAGE_SERVE || source->fault == FAULT_FROZEN)
        return message->type != MESSAGE_RELAY_CANCEL;
    if (source->fault == FAULT_DIES_ASKED)
        return false;
    Message answer = {MESSAGE_SERVING, .relay = message->relay};
    source->listener = relay_listen(&answer.relay, error);
    ck_assert_int_ge(source->listener, 0);
    if (source->fault == FAULT_CLOSED_PORT)
        shutdown(source->listener, SHUT_RDWR);
    channel_send(&source->channel, &answer);
    ck_assert(channel_flush(&source->channel, error));
    if (source->fault == FAULT_DIES_SENDING || source->fault == FAULT_CORRUPTS)
        source_send_spoiled(source);
    return source->fault != FAULT_DIES_SENDING;
}

static void *source_main(void *context) {
    Source *source = context;
    Channel *channel = &source->channel;
    Error error;
    Hello hello = {BEHAVIOUR_VERSION, signature_compute(kernels_builtin()), .threads = 1};
    channel_send(channel, &(Message){MESSAGE_HELLO, .hello = hello});
    channel_send(channel, &(Message){MESSAGE_HAVE_BLOB, .blob.hash = model_hash(source->model)});
    for (uint64_t progress = 0;; progress++) {
        channel_beat(channel, progress);
        channel_flush(channel, &error);
        poll(&(struct pollfd){.fd = channel->input, .events = POLLIN}, 1, 10);
        if (!channel_receive(channel, source_handle, source, &error) || channel->ended)
            break;
    }
    close(channel->input);
    channel_free(channel);
    if (source->listener >= 0)
        close(source->listener);
    return NULL;
}

// Only the manager's thread logs, so the text may be read once the farm is closed.
static void keep_line(void *text, const char *line) {
    buffer_printf(text, "%s\n", line);
}

static int attach(Farm *farm, const char *name) {
    Error error;
    Site site;
    ASSERT_OK(site_make("lan", "127.0.0.1", &site, &error));
    farm_locate(farm, name, &site);
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert(farm_attach(farm, name, ends[0]));
    return ends[1];
}

static void *worker_main(void *setup) {
    Error error;
    worker_serve(setup, &error);
    return NULL;
}

static Hash digest_of(GameJob *job) {
    Error error;
    Outcome outcome;
    ASSERT_OK(job && game_job_wait(job, (Progress){0}, &outcome, &error));
    game_job_release(job);
    return outcome.digest;
}

START_TEST(a_failed_relay_is_named_and_changes_nothing) {
    Error error;
    Model *model = model_synthetic(SIZE, 1);
    Order order = {"relayed",
                   {JOB_EPISODES, SIZE, 1, .players = {player_default(PLAYER_NET)}},
                   GAMES,
                   .models = {model}};
    order.job.players[0].search.simulations = 4;
    order.job.players[0].model = model_hash(model);
    Buffer log = {0};
    Ledger *ledger = ledger_open(NULL, DATABASE_WRITE, &error);
    ASSERT_OK(ledger);
    // A transfer's timeout is a sixth of the lease.
    Farm *farm =
        farm_open(&(FarmSetup){ledger, kernels_builtin(), .log = {keep_line, &log},
                               .lease_seconds = _i == FAULT_FROZEN || _i == FAULT_STALLS ? 12 : 0},
                  &error);
    ASSERT_OK(farm);

    int stream = attach(farm, "source");
    Source source = {(Mischief)_i, model, channel_open(stream, stream), .listener = -1};
    pthread_t threads[2];
    ck_assert_int_eq(pthread_create(&threads[0], NULL, source_main, &source), 0);
    GameJob *job = game_job_submit(farm, &order, &error);
    while (!source.has_joined)
        clock_sleep(0.001);
    stream = attach(farm, "receiver");
    WorkerSetup setup = {stream, stream, 1, .kernels = kernels_builtin()};
    ck_assert_int_eq(pthread_create(&threads[1], NULL, worker_main, &setup), 0);
    Hash digest = digest_of(job);

    size_t count;
    WorkerReport *reports = farm_workers(farm, &count);
    Buffer whole = encoded(model);
    ck_assert(reports[1].weight_bytes == whole.size && reports[1].failures == 0);
    buffer_free(&whole);
    free(reports);
    farm_close(farm);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    const char *line = strstr(buffer_text(&log), "relay from source to receiver failed");
    ck_assert_msg(line && strstr(line, CAUSES[_i]), "%s", buffer_text(&log));

    farm = farm_open(&(FarmSetup){ledger, .kernels = kernels_builtin()}, &error);
    ASSERT_OK(farm && farm_add_threads(farm, 1, &error));
    order.name = "undisturbed";
    ck_assert(hash_equal(digest, digest_of(game_job_submit(farm, &order, &error))));
    farm_close(farm);
    ledger_close(ledger);
    buffer_free(&log);
    model_release(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_port_serves_its_address_and_token_once, 0, 2);
    tcase_add_loop_test(tests, a_difference_is_relayed_if_both_sides_have_the_base, 0, 5);
    tcase_add_test(tests, a_source_without_a_free_descriptor_says_so);
    tcase_add_test(tests, only_the_address_of_one_host_is_taken);
    tcase_add_loop_test(tests, a_failed_relay_is_named_and_changes_nothing, 0, FAULTS);
}
