#include "cloud/redis/lock.h"

#include <limits.h>

#include "base/clock.h"

// Scripts take the keys "manager" and "ended", and the term. This part returns the milliseconds
// left to another's lock. Terms that differ only in their serial number have the same owner.
#define UNLESS_ANOTHERS                                                                            \
    "local term = redis.call('GET', KEYS[1]) "                                                     \
    "if term and term:match('^[^-]*') ~= ARGV[1]:match('^[^-]*') then "                            \
    "  return math.max(redis.call('PTTL', KEYS[1]), 1) "                                           \
    "end "

static const char CLAIM[] = UNLESS_ANOTHERS "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) "
                                            "redis.call('DEL', KEYS[2]) "
                                            "return 0";

// Redis lets a script that has begun to write go on even when it is full.
static const char RELEASE[] =
    UNLESS_ANOTHERS "redis.call('DEL', KEYS[1]) "
                    "if ARGV[2] ~= '0' then redis.call('SET', KEYS[2], ARGV[1], 'EX', ARGV[2]) end "
                    "return 0";

static const double LOOK_SECONDS = 0.1;

static const redisReply *lock_run(Client *client, const RedisAddress *address, const char *script,
                                  Id term, int life, Error *error) {
    return client_call(client, error, "EVAL %s 2 %s %s %s %d", script,
                       key_of(address, "manager").text, key_of(address, "ended").text, term.text,
                       life);
}

static bool explain_rival(const RedisAddress *address, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "another manager is using the pool '%s'; stop it, or choose another pool "
                     "with ?pool=NAME",
                     address->pool);
}

bool lock_take(Client *client, const RedisAddress *address, Id term, Error *error) {
    double deadline = clock_seconds() + 2e-3 * LOCK_MILLISECONDS;
    for (long long before = LLONG_MAX; !client_is_hurried(client); clock_sleep(LOOK_SECONDS)) {
        const redisReply *left = lock_run(client, address, CLAIM, term, LOCK_MILLISECONDS, error);
        if (!left || left->integer == 0)
            return left != NULL;
        if (left->integer > before || clock_seconds() > deadline) // it has been renewed
            return explain_rival(address, error);
        before = left->integer;
    }
    return error_set(error, ERROR_INTERRUPTED, "interrupted while waiting for the pool");
}

bool lock_renew(Client *client, const RedisAddress *address, Id term, Error *error) {
    const redisReply *left = lock_run(client, address, CLAIM, term, LOCK_MILLISECONDS, error);
    return left && (left->integer == 0 || explain_rival(address, error));
}

bool lock_release(Client *client, const RedisAddress *address, Id term, bool run_has_ended,
                  Error *error) {
    return lock_run(client, address, RELEASE, term, run_has_ended ? ENDED_SECONDS : 0, error);
}
