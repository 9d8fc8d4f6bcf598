#include "cloud/redis/address.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text_file.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum { DEFAULT_PORT = 6379, MAX_PORT = 65535 };

// Reads %XX as a byte; any other % stands for itself. False if the text does not fit.
static bool copy_decoded(const char *text, const char *end, char *out, size_t capacity) {
    size_t size = 0;
    for (; text < end && size + 1 < capacity; size++) {
        bool is_escape = *text == '%' && end - text > 2 && isxdigit((unsigned char)text[1]) &&
                         isxdigit((unsigned char)text[2]);
        out[size] = *text;
        if (is_escape)
            out[size] = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
        text += is_escape ? 3 : 1;
    }
    out[size] = 0;
    return text == end;
}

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
    if (!copy_decoded(*text, colon ? colon : at, address->user, sizeof address->user) ||
        !copy_decoded(colon ? colon + 1 : at, at, address->password, sizeof address->password))
        return error_set(error, ERROR_INPUT, "the user name or the password is too long");
    *text = at + 1;
    return true;
}

static bool take_host(const char **text, RedisAddress *address, Error *error) {
    bool is_bracketed = **text == '[';
    const char *host = *text + is_bracketed;
    size_t size = strspn(host, is_bracketed ? "0123456789abcdefABCDEF:." : NAME_CHARACTERS);
    if (size == 0 || size >= sizeof address->host || (is_bracketed && host[size] != ']'))
        return error_set(error, ERROR_INPUT, "expected a host, such as redis://localhost");
    memcpy(address->host, host, size);
    *text = host + size + is_bracketed;
    if (**text != ':')
        return true;
    char *end;
    long port = strtol(*text + 1, &end, 10);
    if (!isdigit((unsigned char)(*text)[1]) || port < 1 || port > MAX_PORT)
        return error_set(error, ERROR_INPUT, "the port must be a number from 1 to %d", MAX_PORT);
    address->port = (int)port;
    *text = end;
    return true;
}

static bool take_pool(const char *text, RedisAddress *address, Error *error) {
    if (*text == '/')
        text += text[1] == '0' ? 2 : 1; // other clients' way to name the default database
    if (!*text)
        return true;
    if (strncmp(text, "?pool=", strlen("?pool=")) != 0)
        return error_set(error, ERROR_INPUT, "only ?pool=NAME may follow the host and port");
    text += strlen("?pool=");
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
    *address = (RedisAddress){.port = DEFAULT_PORT, .pool = "default"};
    if (strncmp(url, REDIS_PREFIX, strlen(REDIS_PREFIX)) != 0)
        return error_set(error, ERROR_INPUT,
                         "a URL must start with " REDIS_PREFIX " (TLS is not supported)");
    url += strlen(REDIS_PREFIX);
    if (!take_login(&url, has_other_password, address, error) || !take_host(&url, address, error) ||
        !take_pool(url, address, error))
        return false;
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
