#include "cloud/redis/refusal.h"

#include <string.h>

#include "base/memory.h"
#include "cloud/redis/address.h"

// All that a manager and its workers need.
#define ACL_RULES                                                                                  \
    "~flipfarm:* +@stream +ping +eval +get +mget +getrange +strlen +set +incr +del +expire +pttl"

#define FORBIDDEN "Redis's ACL forbids a command or key; allow the user '" ACL_RULES "'"
#define LACKING "Redis lacks a command; a pool needs version 6.0 or later, with no command renamed"
#define REPLICA "Redis is a read-only replica; use the address of its primary"
#define CLOSED "a stream was closed, or Redis has lost its data"

// A sign may stand anywhere in a reply, since Redis 6 wraps the errors within a script.
static const struct {
    const char *sign, *meaning;
    bool quotes_reply;
} REFUSALS[] = {
    {"unknown command", LACKING, true},
    {"Unknown Redis command", LACKING, true},
    {"NOPERM ", FORBIDDEN, true},
    {"The user executing the script", FORBIDDEN, true},
    {"ACL failure in script", FORBIDDEN, true},
    {"OOM ", "Redis is full (OOM); raise its maxmemory", false},
    {"READONLY ", REPLICA, false},
    {"(master -> replica?)", REPLICA, false},
    {"NOGROUP ", CLOSED, false},
    {"UNBLOCKED the stream", CLOSED, false},
};

bool refusal_explain(const char *reply, Error *error) {
    if (strncmp(reply, "NOAUTH", strlen("NOAUTH")) == 0)
        return error_set(error, ERROR_INPUT,
                         "Redis wants a password; give it with --redis-password-file FILE or "
                         "in " REDIS_PASSWORD_VARIABLE);
    // The arguments differ from one try to the next, and explain nothing.
    const char *arguments = strstr(reply, ", with args");
    int length = (int)MIN(arguments ? (size_t)(arguments - reply) : strlen(reply), 300);
    for (size_t i = 0; i < COUNT_OF(REFUSALS); i++) {
        if (!strstr(reply, REFUSALS[i].sign))
            continue;
        return REFUSALS[i].quotes_reply
                   ? error_set(error, ERROR_SYSTEM, "%s (%.*s)", REFUSALS[i].meaning, length, reply)
                   : error_set(error, ERROR_SYSTEM, "%s", REFUSALS[i].meaning);
    }
    return error_set(error, ERROR_SYSTEM, "Redis answered: %.*s", length, reply);
}
