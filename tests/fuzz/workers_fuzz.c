// Workers' names and hosts files. Only the parsers are called: nothing is started or looked up.
#include "base/process/words.h"
#include "cli/workers/worker_options.h"
#include "cli/workers/workers.h"
#include "cloud/gce/address.h"
#include "cloud/redis/address.h"
#include "cloud/ssh/address.h"
#include "tests/fuzz/support/fuzz.h"

enum { THREADS, EXEC, SSH, HOSTS, GCE, REDIS, PARSERS };

// Hosts and users reach a ProxyCommand's shell.
static void require_plain(const char *name) {
    REQUIRE(!name || (*name && *name != '-' && !strpbrk(name, " \t\n'\"`$;&|<>()\\")));
}

static bool check_ssh(void *context, const char *text, Error *error) {
    (void)context;
    SshAddress address;
    if (!ssh_address_parse(text, &address, error))
        return false;
    REQUIRE(address.target.host && address.target.port >= 0 && address.target.port <= UINT16_MAX);
    require_plain(address.target.host);
    require_plain(address.target.user);
    require_plain(address.target.image);
    return true;
}

// Quoting each word must give the same words.
static bool check_exec(const char *command, Error *error) {
    Words words, again;
    if (!words_split(command, &words, error))
        return false;
    Buffer quoted = {0};
    for (size_t i = 0; i < words.count; i++) {
        buffer_printf(&quoted, " ''");
        for (const char *at = words.items[i]; *at; at++)
            buffer_put(&quoted, (char[]){'\\', *at}, 2);
    }
    require_ok(words_split(buffer_text(&quoted), &again, error), error);
    REQUIRE(again.count == words.count && !words.items[words.count]);
    for (size_t i = 0; i < words.count; i++)
        REQUIRE(strcmp(again.items[i], words.items[i]) == 0);
    buffer_free(&quoted);
    words_free(&words);
    words_free(&again);
    return true;
}

static bool check_gce(const char *text, Error *error) {
    GceAddress address;
    if (!gce_address_parse(text, &address, error))
        return false;
    REQUIRE(address.scope.zone_count > 0);
    require_plain(address.scope.project);
    for (size_t i = 0; i < address.scope.zone_count; i++)
        require_plain(address.scope.zones[i].text);
    return true;
}

// The name that messages show must lead to the same pool, and hold no login.
static bool check_redis(TextList urls, Error *error) {
    RedisAddresses shards, again;
    if (!redis_addresses_parse(urls, NULL, &shards, error))
        return false;
    const RedisAddress *first = shards.items;
    const char *name = first->name;
    require_ok(redis_addresses_parse((TextList){&name, 1}, NULL, &again, error), error);
    REQUIRE(!strchr(name, '@') && strcmp(again.items->host, first->host) == 0);
    REQUIRE(again.items->port == first->port && strcmp(again.items->pool, first->pool) == 0);
    free(shards.items);
    free(again.items);
    return true;
}

// The checks of these other kinds would look at programs, keys and credentials.
static bool check_threads(const char *name, Error *error) {
    if (strstr(name, "exec:") || strstr(name, "ssh://") || strstr(name, "gce://"))
        return true;
    Call call = {.common = {.workers = {&name, 1}, .evaluator = KERNELS_REFERENCE},
                 .worker_options = &(WorkerOptions){0}};
    return workers_check(&call, error);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    Error error = {0};
    if (parser == HOSTS) {
        accepted(ssh_hosts_visit(fuzz_file(input), NULL, check_ssh, NULL, &error), &error);
    } else if (parser == REDIS) {
        TextList urls = take_lines(&input);
        accepted(check_redis(urls, &error), &error);
        lines_free(urls);
    } else {
        char *name = take_text(&input, 0);
        accepted(parser == THREADS ? check_threads(name, &error)
                 : parser == EXEC  ? check_exec(name, &error)
                 : parser == SSH   ? check_ssh(NULL, name, &error)
                                   : check_gce(name, &error),
                 &error);
        free(name);
    }
}

static void seed(void) {
    seed_text(THREADS, "threads:16");
    seed_text(EXEC, "srun -n 1 'a b' \"c\\\"d\" e\\ f");
    seed_text(SSH, "me@box:22/?threads=8&image=a/b:1&cache-dir=/c&cache-mb=9&allow-engine=e");
    seed_text(SSH, "[2001:db8::1]:22?network=lan&address=192.0.2.1");
    seed_text(HOSTS, "# hosts\r\nssh://box1 # first\nme@box2?threads=2\n");
    seed_text(GCE, "project-1/zone-a,zone-b/?label=team=go&threads=4&port=22&internal=1");
    seed_text(REDIS, "redis://me:p%41ss@box:6380/0?pool=a\nredis://[2001:db8::1]?pool=a");
}

const FuzzTarget TARGET = {
    parse, seed, "redis://|threads:|?pool=|&label=a=|&allow-engine=|&address=|%00|::|[::]|65536",
    1500};
