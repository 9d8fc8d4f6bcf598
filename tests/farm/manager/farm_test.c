#include "farm/manager/farm.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/games/game_job.h"
#include "farm/manager/transport.h"
#include "farm/play/runner.h"
#include "farm/play/signature.h"
#include "farm/protocol/channel.h"
#include "farm/worker/worker.h"
#include "tests/support/suite.h"

enum { SIZE = 6, GAMES = 40 };

typedef struct {
    Ledger *ledger;
    Farm *farm;
} Rig;

static Rig rig_open(FarmSetup setup, int threads) {
    Error error;
    setup.ledger = ledger_open(scratch_path("ledger"), DATABASE_WRITE, &error);
    ASSERT_OK(setup.ledger);
    setup.kernels = kernels_builtin();
    Farm *farm = farm_open(&setup, &error);
    ASSERT_OK(farm && (threads == 0 || farm_add_threads(farm, threads, &error)));
    return (Rig){setup.ledger, farm};
}

static void rig_close(Rig rig) {
    farm_close(rig.farm);
    ledger_close(rig.ledger);
}

static Order random_episodes(uint32_t games) {
    return (Order){.name = "episodes",
                   .job = {JOB_EPISODES, SIZE, 1, .players = {player_default(PLAYER_RANDOM)}},
                   .games = games};
}

static Order net_match(const char *name) {
    Order order = {.name = name, .job = {JOB_MATCH, SIZE, .seed = 2}, .games = GAMES};
    for (int i = 0; i < 2; i++) {
        order.models[i] = model_synthetic(SIZE, (uint64_t)i);
        order.job.players[i] = player_default(PLAYER_NET);
        order.job.players[i].search.simulations = 4;
        order.job.players[i].model = model_hash(order.models[i]);
    }
    order.openings = openings_generate(SIZE, 7, 1);
    return order;
}

static void order_free(Order *order) {
    model_release(order->models[0]);
    model_release(order->models[1]);
    openings_free(&order->openings);
}

static GameRecord play_alone(const Order *order, uint32_t index) {
    Error error;
    GameRecord record;
    Runner *runner = runner_new(&(RunnerSetup){
        &order->job, {order->models[0], order->models[1]}, kernels_builtin(), .games_at_once = 1});
    const Openings *openings = &order->openings;
    const Game *opening = openings->count ? &openings->games[index / 2 % openings->count] : NULL;
    ASSERT_OK(runner_play_one(runner, index, opening, &record, &error));
    runner_free(runner);
    return record;
}

// The job must end with the digest of its games played one by one, without a farm.
static void assert_finishes(GameJob *job, const Order *order) {
    Error error;
    Outcome outcome;
    ASSERT_OK(game_job_wait(job, (Progress){0}, &outcome, &error));
    game_job_release(job);
    Buffer records = {0};
    for (uint32_t i = 0; i < order->games; i++) {
        GameRecord record = play_alone(order, i);
        record_encode(&record, &records);
    }
    ck_assert(hash_equal(outcome.digest, hash_of(records.data, records.size)));
    ck_assert_uint_eq(outcome.games, order->games);
    buffer_free(&records);
}

static GameJob *submit(Rig rig, const Order *order) {
    Error error;
    GameJob *job = game_job_submit(rig.farm, order, &error);
    ASSERT_OK(job);
    return job;
}

static void assert_plays(Rig rig, const Order *order) {
    assert_finishes(submit(rig, order), order);
}

static bool play(Rig rig, const Order *order, Progress progress, Error *error) {
    Outcome outcome;
    return game_job_play(rig.farm, order, progress, &outcome, error);
}

static WorkerReport first_worker(Rig rig) {
    size_t count;
    WorkerReport *reports = farm_workers(rig.farm, &count), first = reports[0];
    ck_assert_uint_ge(count, 1);
    free(reports);
    return first;
}

START_TEST(queued_jobs_give_one_digest_with_any_threads) {
    Rig rig = rig_open((FarmSetup){0}, (int[]){1, 2, 7}[_i]);
    Order episodes = random_episodes(300), match = net_match("match");
    GameJob *first = submit(rig, &episodes), *second = submit(rig, &match);
    assert_finishes(second, &match);
    assert_finishes(first, &episodes);
    ck_assert_uint_eq(first_worker(rig).games, 300 + GAMES);
    rig_close(rig);
    order_free(&match);
}
END_TEST

START_TEST(only_missing_games_are_played) {
    static const struct {
        uint32_t games, seed, played;
    } STEPS[] = {{30, 1, 30}, {50, 1, 20}, {10, 1, 0}, {50, 1, 0}, {50, 2, 50}};
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        Rig rig = rig_open((FarmSetup){0}, 2);
        Order order = random_episodes(STEPS[i].games);
        order.job.seed = STEPS[i].seed;
        assert_plays(rig, &order);
        ck_assert_uint_eq(first_worker(rig).games, STEPS[i].played);
        rig_close(rig);
    }
}
END_TEST

static void stop_once_started(void *stop, uint32_t done, uint32_t total) {
    ck_assert_uint_lt(done, total);
    if (done >= GAMES)
        *(atomic_bool *)stop = true;
}

START_TEST(a_stop_keeps_the_recorded_games) {
    Error error;
    atomic_bool stop = false;
    Rig rig = rig_open((FarmSetup){.stop = &stop}, 1);
    Order order = random_episodes(MAX_JOB_GAMES), never_waited_for = net_match("match");
    ASSERT_FAILS(play(rig, &order, (Progress){stop_once_started, &stop}, &error), ERROR_INTERRUPTED,
                 "interrupted");
    game_job_release(submit(rig, &never_waited_for));
    uint64_t played = first_worker(rig).games;
    int64_t stored;
    ASSERT_OK(database_integer(ledger_database(rig.ledger), "SELECT count(*) FROM games", NULL,
                               &stored, &error));
    ck_assert(played >= GAMES && played == (uint64_t)stored);
    rig_close(rig);
    order_free(&never_waited_for);
}
END_TEST

START_TEST(a_failed_job_gives_its_cause_and_the_farm_goes_on) {
    Error error;
    Rig rig = rig_open((FarmSetup){0}, 2);
    Order match = net_match("match"), episodes = random_episodes(3000);
    match.job.players[1] = player_default(PLAYER_GTP);
    snprintf(match.job.players[1].command, MAX_COMMAND, "%s", scratch_path("no-engine"));
    ASSERT_FAILS(play(rig, &match, (Progress){0}, &error), ERROR_INPUT, "no-engine");

    Database *database = ledger_database(rig.ledger);
    ASSERT_OK(database_script(database, "PRAGMA max_page_count = 10", &error));
    ASSERT_FAILS(play(rig, &episodes, (Progress){0}, &error), ERROR_SYSTEM, "the disk is full");
    ASSERT_OK(database_script(database, "PRAGMA max_page_count = 9999", &error));
    episodes.games = 500;
    assert_plays(rig, &episodes);
    rig_close(rig);
    order_free(&match);
}
END_TEST

START_TEST(a_job_without_workers_gives_up) {
    Error error;
    Rig rig = rig_open((FarmSetup){.patience_seconds = 0.05}, 0);
    Order order = random_episodes(GAMES);
    farm_report(rig.farm, "box", WORKER_LOST, &(Error){ERROR_SYSTEM, "no route"});
    ASSERT_FAILS(play(rig, &order, (Progress){0}, &error), ERROR_SYSTEM, "seconds: box: no route");
    farm_report(rig.farm, "box", WORKER_SET_ASIDE, &(Error){ERROR_INPUT, "unknown key"});
    ASSERT_FAILS(play(rig, &order, (Progress){0}, &error), ERROR_INPUT, "left: box: unknown key");
    rig_close(rig);
}
END_TEST

// Returns the worker's end of a new stream.
static int attach(Rig rig, const char *name) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert(farm_attach(rig.farm, name, ends[0]));
    return ends[1];
}

static void *serve(void *setup) {
    Error error;
    return worker_serve(setup, &error) ? setup : NULL;
}

START_TEST(a_remote_worker_gets_weights_and_passes_audits) {
    Rig rig = rig_open((FarmSetup){.audit_every = 10}, 0);
    int stream = attach(rig, "box");
    ck_assert_int_eq(write(stream, "Last login: today\n", 18), 18);
    WorkerSetup setup = {stream, stream, 2, .kernels = kernels_builtin()};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, serve, &setup), 0);
    Order match = net_match("first");
    assert_plays(rig, &match);
    match.name = "second";
    assert_plays(rig, &match);
    ck_assert_str_eq(first_worker(rig).state, "ready");
    rig_close(rig);
    void *served;
    pthread_join(thread, &served);
    ck_assert_ptr_nonnull(served);
    order_free(&match);
}
END_TEST

START_TEST(a_worker_leaves_a_silent_manager_and_refuses_wrong_weights) {
    Error error;
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    WorkerSetup setup = {ends[1], ends[1], 1, kernels_builtin(), .silence_seconds = 0.01};
    ASSERT_FAILS(worker_serve(&setup, &error), ERROR_SYSTEM, "silent");

    setup.silence_seconds = 0;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, serve, &setup), 0);
    Buffer frames = {0};
    for (uint32_t offset = 0; offset <= 3; offset += 3)
        message_encode(&(Message){MESSAGE_CHUNK, .chunk = {.offset = offset, reader_of("ab", 2)}},
                       &frames);
    ck_assert(write(ends[0], frames.data, frames.size) == (ssize_t)frames.size);
    buffer_free(&frames);
    void *served;
    pthread_join(thread, &served);
    ck_assert_ptr_null(served);
    Buffer said = {0};
    ssize_t length = read(ends[0], buffer_extend(&said, 4096), 4096);
    ck_assert(length > 0 && memmem(said.data, (size_t)length, "out of order", 12));
    buffer_free(&said);
}
END_TEST

typedef enum {
    MISCHIEF_SIGNATURE,
    MISCHIEF_VANISHES,
    MISCHIEF_NOISE,
    MISCHIEF_ONLY_HEARTBEATS,
    MISCHIEF_ILLEGAL,
    MISCHIEF_WRONG_AUDITED,
    MISCHIEF_WRONG_DUPLICATE,
    FAULTS,
} Mischief;

static const struct {
    const char *state, *cause;
} VERDICTS[FAULTS] = {
    {"set aside", "signature"}, {"lost", "closed"},       {"lost", "corrupt"},
    {"lost", "no progress"},    {"set aside", "illegal"}, {"set aside", "replay"},
    {"set aside", "replay"},
};

typedef struct {
    Mischief fault;
    Order order;
    Channel channel;
} Fake;

static void fake_send_game(Fake *fake, uint64_t tag, uint32_t index, bool honest) {
    Order order = fake->order;
    order.job.seed += !honest;
    GameRecord record = play_alone(&order, index);
    if (!honest && fake->fault == MISCHIEF_ILLEGAL)
        record.game.moves[1] = record.game.moves[0];
    Buffer bytes = {0}, results = {0};
    record_encode(&record, &bytes);
    result_put(&results, &(TaskResult){index, .bytes = reader_of(bytes.data, bytes.size)});
    buffer_free(&bytes);
    channel_send(&fake->channel,
                 &(Message){MESSAGE_RESULT, tag, .results = reader_of(results.data, results.size)});
    buffer_free(&results);
}

static bool fake_handle(void *context, const Message *message, Error *error) {
    (void)error;
    Fake *fake = context;
    if (message->type != MESSAGE_ASSIGN || message->assign.first != 0)
        return true;
    if (fake->fault == MISCHIEF_NOISE)
        buffer_printf(&fake->channel.unsent, "Segmentation fault (core dumped)\n");
    if (fake->fault >= MISCHIEF_ILLEGAL)
        fake_send_game(fake, message->tag, 0, false);
    if (fake->fault == MISCHIEF_WRONG_DUPLICATE)
        fake_send_game(fake, message->tag, 0, true);
    return fake->fault != MISCHIEF_VANISHES;
}

// Misbehaves until the manager hangs up.
static void fake_serve(Fake *fake, Hello hello) {
    Error error;
    Channel *channel = &fake->channel;
    channel_send(channel, &(Message){MESSAGE_HELLO, .hello = hello});
    do {
        channel_send(channel, &(Message){.type = MESSAGE_HEARTBEAT});
        ASSERT_OK(channel_flush(channel, &error));
        poll(&(struct pollfd){.fd = channel->input, .events = POLLIN}, 1, 10);
    } while (channel_receive(channel, fake_handle, fake, &error) && !channel->ended);
    close(channel->input);
    channel_free(channel);
}

START_TEST(a_faulty_worker_is_named_and_changes_nothing) {
    Error error;
    Fake fake = {.fault = (Mischief)_i, .order = random_episodes(GAMES)};
    Hello hello = {BEHAVIOUR_VERSION, signature_compute(kernels_builtin()), .threads = 1};
    hello.signature.bytes[0] ^= _i == MISCHIEF_SIGNATURE;
    Rig rig = rig_open((FarmSetup){.lease_seconds = _i == MISCHIEF_ONLY_HEARTBEATS ? 1.5 : 0,
                                   .audit_every = _i == MISCHIEF_WRONG_AUDITED},
                       0);
    int stream = attach(rig, "fake");
    farm_report(rig.farm, "late", WORKER_CONNECTING, NULL); // so that the job waits
    GameJob *job = submit(rig, &fake.order);
    fake.channel = channel_open(stream, stream);
    fake_serve(&fake, hello);
    while (first_worker(rig).failures == 0)
        clock_sleep(0.001);

    ASSERT_OK(farm_add_threads(rig.farm, 2, &error));
    assert_finishes(job, &fake.order);
    WorkerReport report = first_worker(rig);
    ck_assert_str_eq(report.state, VERDICTS[_i].state);
    ck_assert_msg(strstr(report.last_error, VERDICTS[_i].cause), "%s", report.last_error);
    ck_assert_uint_eq(report.games, 0);
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    ck_assert(farm_attach(rig.farm, "fake", ends[0]) == (strcmp(report.state, "lost") == 0));
    rig_close(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, queued_jobs_give_one_digest_with_any_threads, 0, 3);
    tcase_add_test(tests, only_missing_games_are_played);
    tcase_add_test(tests, a_stop_keeps_the_recorded_games);
    tcase_add_test(tests, a_failed_job_gives_its_cause_and_the_farm_goes_on);
    tcase_add_test(tests, a_job_without_workers_gives_up);
    tcase_add_test(tests, a_remote_worker_gets_weights_and_passes_audits);
    tcase_add_test(tests, a_worker_leaves_a_silent_manager_and_refuses_wrong_weights);
    tcase_add_loop_test(tests, a_faulty_worker_is_named_and_changes_nothing, 0, FAULTS);
}
