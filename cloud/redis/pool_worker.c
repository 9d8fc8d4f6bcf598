#include "cloud/redis/pool_worker.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "cloud/redis/probe.h"
#include "cloud/redis/worker_session.h"

enum { STEADY_SECONDS = 2 }; // a visit this long resets the back-off

// One step, so that a worker's death cannot leave a counter that never expires.
static const char TAKE_TURN[] = "local turn = redis.call('INCR', KEYS[1]) "
                                "redis.call('EXPIRE', KEYS[1], ARGV[1]) "
                                "return turn";

static const double LOOK_SECONDS = 0.25;

// What a worker knows of one shard.
typedef struct {
    Client client; // open only between visits
    Id term;       // empty without a manager
    bool has_ended, is_down, has_probed;
    double pause, resume; // after a failure
    Error failure;        // of the latest survey
    Error reported;
} Lookout;

typedef struct {
    const PoolMemberSetup *setup;
    Lookout *lookouts;
    ThreadPool *surveyors; // a thread for each shard, so that silent ones are waited for together
    atomic_bool has_news;  // this survey has found a manager or an end
    Id process, refuser;   // the manager that has set this worker aside
    unsigned visits;
    const char *waiting_for; // as last logged
} PoolMember;

// A cause that repeats is logged once.
static void member_report(PoolMember *member, size_t shard, const Error *cause) {
    Lookout *lookout = &member->lookouts[shard];
    if (strcmp(cause->message, lookout->reported.message) != 0 && !*member->setup->worker.stop)
        log_line(member->setup->log, "%s: %s", member->setup->addresses.items[shard].name,
                 cause->message);
    lookout->reported = *cause;
}

// Leaves the shard alone for a while.
static void member_shun(PoolMember *member, size_t shard, const Error *cause) {
    Lookout *lookout = &member->lookouts[shard];
    client_close(&lookout->client);
    lookout->pause = client_back_off(lookout->pause);
    lookout->resume = clock_seconds() + lookout->pause;
    member_report(member, shard, cause);
}

// A manager may be missing because Redis refuses it, which is tried once for each connection.
static bool member_read_shard(PoolMember *member, size_t shard, Error *error) {
    Lookout *lookout = &member->lookouts[shard];
    const RedisAddress *address = &member->setup->addresses.items[shard];
    Hurry hurry = {member->setup->worker.stop, &member->has_news};
    if (!lookout->client.context) {
        lookout->has_probed = false;
        if (!client_open(&lookout->client, address, hurry, error))
            return false;
    }
    const redisReply *state =
        client_call(&lookout->client, error, "MGET %s %s", key_of(address, "manager").text,
                    key_of(address, "ended").text);
    if (!state)
        return false;
    if (reply_text(state, 0))
        lookout->term = id_of(reply_text(state, 0));
    lookout->has_ended = reply_text(state, 1) != NULL;
    if (lookout->term.text[0] || lookout->has_ended || lookout->has_probed)
        return true;
    lookout->has_probed = true;
    return probe_alone(address, id_make(member->process, shard, 0), hurry, error);
}

static bool member_may_visit(const PoolMember *member, const Lookout *lookout) {
    return lookout->term.text[0] && !id_same_process(lookout->term, member->refuser) &&
           clock_seconds() >= lookout->resume;
}

static void member_survey_shard(void *context, int shard) {
    PoolMember *member = context;
    Lookout *lookout = &member->lookouts[shard];
    lookout->term = (Id){0};
    lookout->has_ended = false;
    lookout->failure = (Error){0};
    if (*member->setup->worker.stop || (lookout->is_down && clock_seconds() < lookout->resume))
        return;
    Error error;
    lookout->is_down = !member_read_shard(member, (size_t)shard, &error);
    if (lookout->is_down)
        lookout->failure = error;
    if (lookout->has_ended || member_may_visit(member, lookout))
        member->has_news = true;
}

// Fails only where trying again is of no use.
static bool member_survey(PoolMember *member, Error *error) {
    RedisAddresses addresses = member->setup->addresses;
    member->has_news = false;
    thread_pool_run(member->surveyors, (int)addresses.count, member_survey_shard, member);
    for (size_t i = 0; i < addresses.count; i++) {
        const Error *failure = &member->lookouts[i].failure;
        if (failure->kind == ERROR_INPUT)
            return error_set(error, ERROR_INPUT, "%s: %s", addresses.items[i].name,
                             failure->message);
        if (failure->kind != ERROR_NONE)
            member_shun(member, i, failure);
    }
    return true;
}

// A live manager outranks an end, which a shard that was away may keep from an earlier run.
static bool member_sees_end(const PoolMember *member) {
    bool has_ended = false;
    for (size_t i = 0; i < member->setup->addresses.count; i++) {
        if (member->lookouts[i].term.text[0])
            return false;
        has_ended |= member->lookouts[i].has_ended;
    }
    return has_ended;
}

// Workers take turns among the shards that have a manager.
static bool member_choose_shard(PoolMember *member, size_t *shard) {
    size_t open[MAX_SHARDS], count = 0;
    for (size_t i = 0; i < member->setup->addresses.count; i++)
        if (member_may_visit(member, &member->lookouts[i]))
            open[count++] = i;
    if (count == 0)
        return false;
    *shard = open[0];
    if (count == 1)
        return true;
    Client *client = &member->lookouts[*shard].client;
    Key key = key_of(&member->setup->addresses.items[*shard], "turn");
    Error cause; // a shard that cannot count is passed over
    const redisReply *turn =
        client_call(client, &cause, "EVAL %s 1 %s %d", TAKE_TURN, key.text, ENDED_SECONDS);
    if (!turn)
        member_report(member, *shard, &cause);
    *shard = open[turn ? (size_t)turn->integer % count : 1];
    return true;
}

static void member_close_lookouts(PoolMember *member) {
    for (size_t i = 0; i < member->setup->addresses.count; i++)
        client_close(&member->lookouts[i].client);
}

// Fails like member_survey(), or if the worker is set aside and does not wait.
static bool member_visit(PoolMember *member, size_t shard, Error *error) {
    const PoolMemberSetup *setup = member->setup;
    Lookout *lookout = &member->lookouts[shard];
    VisitSetup visit = {&setup->addresses.items[shard], lookout->term,
                        id_make(member->process, shard, ++member->visits), setup->name,
                        setup->worker};
    member_close_lookouts(member);
    member->waiting_for = NULL;
    log_line(setup->log, "joining the pool at %s as %s", visit.address->name, setup->name);
    double start = clock_seconds();
    visit_pay(&visit, error);
    if (error->kind == ERROR_INPUT && !setup->waits_after_run) {
        error->kind = ERROR_SYSTEM;
        return false;
    }
    if (error->kind == ERROR_INPUT)
        member->refuser = visit.term;
    if (clock_seconds() - start >= STEADY_SECONDS)
        *lookout = (Lookout){0};
    Error cause = *error;
    if (!member_survey(member, error))
        return false;
    if (!member_sees_end(member) && !lookout->is_down) // neither explains it
        member_shun(member, shard, &cause);
    return true;
}

static void member_wait(PoolMember *member, const char *what) {
    if (member->waiting_for != what)
        log_line(member->setup->log, "waiting for %s", what);
    member->waiting_for = what;
    pause_unless_stopped(LOOK_SECONDS, member->setup->worker.stop);
}

static bool member_run(PoolMember *member, Error *error) {
    const PoolMemberSetup *setup = member->setup;
    while (member_survey(member, error)) {
        if (*setup->worker.stop)
            return error_set(error, ERROR_INTERRUPTED, "the worker was told to stop");
        bool has_ended = member_sees_end(member);
        if (has_ended && !setup->waits_after_run) {
            log_line(setup->log, "the run has ended; --after-run wait would wait for the next");
            return true;
        }
        size_t shard;
        if (!member_choose_shard(member, &shard))
            member_wait(member, has_ended ? "the next run" : "a manager");
        else if (!member_visit(member, shard, error))
            break;
    }
    return false;
}

bool pool_member_serve(const PoolMemberSetup *setup, Error *error) {
    PoolMember member = {setup, memory_new(setup->addresses.count, sizeof(Lookout)),
                         .process = id_random()};
    member.surveyors = thread_pool_new((int)setup->addresses.count, error);
    bool ok = member.surveyors && member_run(&member, error);
    thread_pool_free(member.surveyors);
    member_close_lookouts(&member);
    free(member.lookouts);
    return ok;
}
