#include "cli/redis_workers.h"

#include <stdlib.h>
#include <string.h>

#include "cli/worker_options.h"

const Option REDIS_PASSWORD_OPTIONS[] = {
    {"redis-password-file", OPTION_TEXT, 0, "FILE",
     .help = "Read Redis's password from here; without it, from $" REDIS_PASSWORD_VARIABLE},
    {0},
};

static bool list_shards(const Call *call, const char *password_file, RedisAddresses *shards,
                        Error *error) {
    TextList urls = {0};
    for (size_t i = 0; i < call->common.workers.count; i++)
        if (strncmp(call->common.workers.items[i], REDIS_PREFIX, strlen(REDIS_PREFIX)) == 0)
            text_list_add(&urls, call->common.workers.items[i]);
    *shards = (RedisAddresses){0};
    bool ok = urls.count == 0 || redis_addresses_parse(urls, password_file, shards, error);
    free(urls.items);
    return ok || error_prefix(error, "--worker " REDIS_FORM);
}

// The file is left for later, since it may be a pipe that can be read only once.
bool redis_workers_check(const Call *call, Error *error) {
    RedisAddresses shards;
    bool ok = list_shards(call, NULL, &shards, error);
    free(shards.items);
    return ok;
}

bool redis_workers_open(const Call *call, Farm *farm, Pool **pool, Error *error) {
    RedisAddresses shards;
    if (!list_shards(call, call->worker_options->redis_password_file, &shards, error))
        return false;
    *pool = shards.count > 0 ? pool_open(farm, shards, call->stop, error) : NULL;
    free(shards.items);
    return *pool || shards.count == 0;
}
