// Where a pool is: redis://[[USER]:PASSWORD@]HOST[:PORT][?pool=NAME]. No error quotes a URL, since
// a mistyped one may hold a password anywhere.
#pragma once

#include "base/option.h"

#define REDIS_PREFIX "redis://"
#define REDIS_FORM "redis://[:PASSWORD@]HOST[:PORT][?pool=NAME]"
#define REDIS_PASSWORD_VARIABLE "FLIPFARM_REDIS_PASSWORD"

enum { MAX_SHARDS = 64, MAX_POOL_NAME_BYTES = 64, MAX_PASSWORD_BYTES = 1024 };

typedef struct {
    char host[256];
    int port;
    char pool[MAX_POOL_NAME_BYTES + 1];
    char user[128], password[MAX_PASSWORD_BYTES + 1]; // either may be empty
    char name[360];                                   // the URL without them, for messages
} RedisAddress;

// The shards of one pool. `items` is released with free().
typedef struct {
    RedisAddress *items;
    size_t count;
} RedisAddresses;

// A URL without a password takes the first line of `password_file`, or if that is NULL the value
// of REDIS_PASSWORD_VARIABLE.
bool redis_addresses_parse(TextList urls, const char *password_file, RedisAddresses *addresses,
                           Error *error);
