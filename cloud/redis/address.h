// Where a pool is: redis://[[USER][:PASSWORD]@]HOST[:PORT][?pool=NAME]. No error quotes a URL,
// since a mistyped one may hold a password anywhere.
#pragma once

#include "base/option.h"
#include "cloud/url.h"

#define REDIS_PREFIX "redis://"
#define REDIS_FORM "redis://[:PASSWORD@]HOST[:PORT][?pool=NAME]"
#define REDIS_PASSWORD_VARIABLE "FLIPFARM_REDIS_PASSWORD"

enum { MAX_SHARDS = 64, MAX_POOL_NAME_BYTES = 64, MAX_PASSWORD_BYTES = 1024 };

typedef struct {
    char host[MAX_HOST_BYTES + 1];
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

typedef struct {
    const char *path;     // NULL if the user gave no file
    const char *encoding; // as for text_file_open()
} PasswordFile;

// A URL without a password takes the first line of `file`, or if there is none the value of
// REDIS_PASSWORD_VARIABLE. `file` may be NULL.
bool redis_addresses_parse(TextList urls, const PasswordFile *file, RedisAddresses *addresses,
                           Error *error);

// The same checks without reading the file, which may be a pipe that can be read only once.
bool redis_addresses_check(TextList urls, bool has_password_file, Error *error);

bool redis_url_has_password(const char *url);
