#include "cloud/redis/member.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/redis/client.h"
#include "cloud/redis/visit.h"

enum { STEADY_SECONDS = 2 }; // a visit this long resets the back-off

static const double LOOK_SECONDS = 0.25;

// What a worker knows of one shard.
typedef struct {
    Client client; // open only between visits
    Id term;       // empty without a manager
    bool has_ended, is_down;
    double pause, resume; // after a failure
    Error reported;
} Lookout;

typedef struct {
    const PoolMemberSetup *setup;
    Lookout *lookouts;
    Id process, refuser; // the manager that has set this worker aside
    unsigned visits;
    const char *waiting_for; // as last logged
} PoolMember;

// Leaves the shard alone for a while. A cause that repeats is logged once.
static void member_shun(PoolMember *member, size_t shard, const Error *cause) {
    Lookout *lookout = &member->lookouts[shard];
    client_close(&lookout->client);
    lookout->pause = client_back_off(lookout->pause);
    lookout->resume = clock_seconds() + lookout->pause;
    if (strcmp(cause->message, lookout->reported.message) != 0 && !*member->setup->worker.stop)
        log_line(member->setup->log, "%s: %s", member->setup->addresses.items[shard].name,
                 cause->message);
    lookout->reported = *cause;
}

static bool lookout_read(Lookout *lookout, const RedisAddress *address, Error *error) {
    if (!lookout->client.context && !client_open(&lookout->client, address, error))
        return false;
    const redisReply *state =
        client_call(&lookout->client, error, "MGET %s %s", key_of(address, "manager").text,
                    key_of(address, "ended").text);
    if (!state)
        return false;
    if (reply_text(state, 0))
        lookout->term = id_of(reply_text(state, 0));
    lookout->has_ended = reply_text(state, 1) != NULL;
    return true;
}

// Fails only where trying again is of no use.
static bool member_survey(PoolMember *member, Error *error) {
    RedisAddresses addresses = member->setup->addresses;
    for (size_t i = 0; i < addresses.count && !*member->setup->worker.stop; i++) {
        Lookout *lookout = &member->lookouts[i];
        lookout->term = (Id){0};
        lookout->has_ended = false;
        if (lookout->is_down && clock_seconds() < lookout->resume)
            continue;
        lookout->is_down = !lookout_read(lookout, &addresses.items[i], error);
        if (!lookout->is_down)
            continue;
        if (error->kind == ERROR_INPUT)
            return error_prefix(error, "%s", addresses.items[i].name);
        member_shun(member, i, error);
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
    for (size_t i = 0; i < member->setup->addresses.count; i++) {
        const Lookout *lookout = &member->lookouts[i];
        if (lookout->term.text[0] && !id_same_process(lookout->term, member->refuser) &&
            clock_seconds() >= lookout->resume)
            open[count++] = i;
    }
    if (count == 0)
        return false;
    *shard = open[0];
    if (count == 1)
        return true;
    Client *client = &member->lookouts[*shard].client;
    Key key = key_of(&member->setup->addresses.items[*shard], "turn");
    Error ignored; // a shard that cannot count is passed over
    const redisReply *turn = client_call(client, &ignored, "INCR %s", key.text);
    *shard = open[turn ? (size_t)turn->integer % count : 1];
    client_call(client, &ignored, "EXPIRE %s %d", key.text, ENDED_SECONDS);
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
    bool ok = member_run(&member, error);
    member_close_lookouts(&member);
    free(member.lookouts);
    return ok;
}
