#include "cli/workers/redis_workers.h"

#include <stdlib.h>
#include <string.h>

#include "cli/workers/worker_options.h"

// The caller frees the items.
static TextList list_urls(const Call *call) {
    TextList urls = {0};
    for (size_t i = 0; i < call->common.workers.count; i++)
        if (strncmp(call->common.workers.items[i], REDIS_PREFIX, strlen(REDIS_PREFIX)) == 0)
            text_list_add(&urls, call->common.workers.items[i]);
    return urls;
}

bool redis_workers_check(const Call *call, Error *error) {
    TextList urls = list_urls(call);
    bool ok = urls.count == 0 ||
              redis_addresses_check(urls, call->worker_options->redis_password_file, error);
    free(urls.items);
    return ok || error_prefix(error, "--worker " REDIS_FORM);
}

bool redis_workers_open(const Call *call, Farm *farm, Pool **pool, Error *error) {
    TextList urls = list_urls(call);
    *pool = NULL;
    if (urls.count == 0)
        return true;
    PasswordFile file = {call->worker_options->redis_password_file, call->common.encoding};
    RedisAddresses shards;
    if (redis_addresses_parse(urls, &file, &shards, error))
        *pool = pool_open(farm, shards, call->stop, console_log(call->console), error);
    else
        error_prefix(error, "--worker " REDIS_FORM);
    free(shards.items);
    free(urls.items);
    return *pool;
}
