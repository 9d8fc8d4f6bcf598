#include "cloud/redis/address.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text_file.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum { DEFAULT_PORT = 6379 };

// Some clients read the word in WORD@HOST as a password. It is a user's name only if the password
// comes from elsewhere.
static bool take_login(const char **text, bool has_other_password, RedisAddress *address,
                       Error *error) {
    const char *at = strrchr(*text, '@');
    if (!at)
        return true;
    const char *colon = memchr(*text, ':', (size_t)(at - *text));
    if (!colon && !has_other_password)
        return error_set(error, ERROR_INPUT,
                         "put a colon before a password or after a user's name, as in "
                         ":PASSWORD@HOST or USER:@HOST");
    const char *user_end = colon ? colon : at, *password = colon ? colon + 1 : at;
    if (!url_unescape(*text, (size_t)(user_end - *text), address->user, sizeof address->user) ||
        !url_unescape(password, (size_t)(at - password), address->password,
                      sizeof address->password))
        return error_set(error, ERROR_INPUT, "the user name or the password is too long");
    *text = at + 1;
    return true;
}

static bool take_pool(const Url *url, RedisAddress *address, Error *error) {
    bool has_path = *url->path && strcmp(url->path, "0") != 0; // 0 is the default database
    if (has_path || (*url->query && strncmp(url->query, "pool=", strlen("pool=")) != 0))
        return error_set(error, ERROR_INPUT, "only ?pool=NAME may follow the host and port");
    const char *text = *url->query ? url->query + strlen("pool=") : "default";
    size_t size = strspn(text, NAME_CHARACTERS);
    if (size == 0 || size > MAX_POOL_NAME_BYTES || text[size])
        return error_set(error, ERROR_INPUT,
                         "a pool's name is 1 to %d letters, digits, '.', '_' or '-'",
                         MAX_POOL_NAME_BYTES);
    memcpy(address->pool, text, size + 1);
    return true;
}

static bool address_parse(const char *url, bool has_other_password, RedisAddress *address,
                          Error *error) {
    *address = (RedisAddress){0};
    if (strncmp(url, REDIS_PREFIX, strlen(REDIS_PREFIX)) != 0)
        return error_set(error, ERROR_INPUT,
                         "a URL must start with " REDIS_PREFIX " (TLS is not supported)");
    url += strlen(REDIS_PREFIX);
    Url parts;
    if (!take_login(&url, has_other_password, address, error) || !url_parse(url, &parts, error) ||
        !take_pool(&parts, address, error))
        return false;
    memcpy(address->host, parts.host, sizeof address->host);
    address->port = parts.port ? parts.port : DEFAULT_PORT;
    bool is_ipv6 = strchr(address->host, ':'), is_default = strcmp(address->pool, "default") == 0;
    char name[sizeof address->name];
    snprintf(name, sizeof name, REDIS_PREFIX "%s%s%s:%d%s%s", is_ipv6 ? "[" : "", address->host,
             is_ipv6 ? "]" : "", address->port,
             is_default ? "" : "?pool=", is_default ? "" : address->pool);
    memcpy(address->name, name, strlen(name) + 1);
    return true;
}

static bool set_password(const char *password, RedisAddresses addresses, Error *error) {
    if (strlen(password) > MAX_PASSWORD_BYTES)
        return error_set(error, ERROR_INPUT, "a password has at most %d bytes", MAX_PASSWORD_BYTES);
    for (size_t i = 0; i < addresses.count; i++)
        if (!addresses.items[i].password[0])
            memcpy(addresses.items[i].password, password, strlen(password) + 1);
    return true;
}

static bool fill_passwords(const PasswordFile *source, RedisAddresses addresses, Error *error) {
    const char *path = source ? source->path : NULL;
    if (!path) {
        const char *password = getenv(REDIS_PASSWORD_VARIABLE);
        return !password || set_password(password, addresses, error);
    }
    char *line = NULL;
    TextFile *file = text_file_open(path, source->encoding, error);
    bool ok = file && text_file_next(file, &line, error);
    if (ok)
        ok = line && *line
                 ? set_password(line, addresses, error)
                 : error_set(error, ERROR_INPUT, "%s: put the password on the first line", path);
    text_file_close(file);
    return ok;
}

static bool check_shard(const RedisAddress *shards, size_t index, Error *error) {
    if (strcmp(shards[index].pool, shards[0].pool) != 0)
        return error_set(error, ERROR_INPUT,
                         "the URLs are shards of one pool, so give each the same ?pool=NAME");
    for (size_t i = 0; i < index; i++)
        if (strcmp(shards[i].name, shards[index].name) == 0)
            return error_set(error, ERROR_INPUT, "%s is named twice", shards[i].name);
    return true;
}

// The caller frees the items, whatever the result.
static bool parse_urls(TextList urls, bool has_password_file, RedisAddresses *parsed,
                       Error *error) {
    *parsed = (RedisAddresses){0};
    if (urls.count == 0 || urls.count > MAX_SHARDS)
        return error_set(error, ERROR_INPUT, "a pool has 1 to %d shards", MAX_SHARDS);
    const char *inherited = getenv(REDIS_PASSWORD_VARIABLE);
    bool has_other_password = has_password_file || (inherited && *inherited);
    *parsed = (RedisAddresses){memory_new(urls.count, sizeof(RedisAddress)), urls.count};
    for (size_t i = 0; i < urls.count; i++)
        if (!address_parse(urls.items[i], has_other_password, &parsed->items[i], error) ||
            !check_shard(parsed->items, i, error))
            return false;
    return true;
}

bool redis_addresses_parse(TextList urls, const PasswordFile *file, RedisAddresses *addresses,
                           Error *error) {
    if (parse_urls(urls, file && file->path, addresses, error) &&
        fill_passwords(file, *addresses, error))
        return true;
    free(addresses->items);
    *addresses = (RedisAddresses){0};
    return false;
}

bool redis_addresses_check(TextList urls, bool has_password_file, Error *error) {
    RedisAddresses addresses;
    bool ok = parse_urls(urls, has_password_file, &addresses, error) &&
              (has_password_file || fill_passwords(NULL, addresses, error));
    free(addresses.items);
    return ok;
}

bool redis_url_has_password(const char *url) {
    RedisAddress address;
    Error ignored;
    return address_parse(url, true, &address, &ignored) && address.password[0];
}
