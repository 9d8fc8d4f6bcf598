#include "cloud/url.h"

#include <curl/curl.h>
#include <string.h>

#include "base/memory.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

void url_escape(Buffer *url, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    if (!escaped)
        memory_exhausted();
    buffer_printf(url, "%s", escaped);
    curl_free(escaped);
}

bool url_unescape(const char *text, size_t size, char *out, size_t capacity) {
    int length = 0;
    char *plain = curl_easy_unescape(NULL, size ? text : "", (int)size, &length);
    bool fits = plain && (size_t)length < capacity;
    if (fits)
        memcpy(out, plain, (size_t)length + 1);
    curl_free(plain);
    return fits;
}

// Only the marks that part a URL keep their meaning.
static CURLUcode set_literally(CURLU *parts, const char *text) {
    Buffer url = {0};
    buffer_printf(&url, "worker://");
    for (; *text; text++)
        if (strchr("[]:/?", *text))
            buffer_put(&url, text, 1);
        else
            url_escape(&url, (char[]){*text, 0});
    CURLUcode code = curl_url_set(parts, CURLUPART_URL, buffer_text(&url),
                                  CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS);
    buffer_free(&url);
    return code;
}

// Leaves `out` as it is if there is no such part.
static void get_part(CURLU *parts, CURLUPart which, char *out, size_t capacity) {
    char *part = NULL;
    if (curl_url_get(parts, which, &part, 0) == CURLUE_OK) {
        const char *text = part + (which == CURLUPART_PATH);
        url_unescape(text, strlen(text), out, capacity);
    }
    curl_free(part);
}

bool url_parse(const char *text, Url *url, Error *error) {
    *url = (Url){0};
    if (strlen(text) > MAX_URL_BYTES)
        return error_set(error, ERROR_INPUT, "an address has at most %d bytes", MAX_URL_BYTES);
    char port[sizeof "65535"] = "";
    CURLU *parts = curl_url();
    CURLUcode code = set_literally(parts, text);
    get_part(parts, CURLUPART_PORT, port, sizeof port);
    get_part(parts, CURLUPART_PATH, url->path, sizeof url->path);
    get_part(parts, CURLUPART_QUERY, url->query, sizeof url->query);
    curl_url_cleanup(parts);
    url->port = (int)strtol(port, NULL, 10);
    size_t path = strlen(url->path);
    if (path > 0 && url->path[path - 1] == '/')
        url->path[path - 1] = 0;

    // A ProxyCommand puts the host into a shell's command.
    bool is_ipv6 = *text == '[';
    const char *host = text + is_ipv6;
    size_t size = strspn(host, is_ipv6 ? "0123456789abcdefABCDEF:." : HOST_CHARACTERS);
    const char *rest = host + size + (is_ipv6 && host[size] == ']');
    bool is_host = size > 0 && size <= MAX_HOST_BYTES && *host != '-' && strchr(":/?", *rest);
    if (is_host && *rest == ':' && url->port == 0 && code != CURLUE_BAD_IPV6)
        return error_set(error, ERROR_INPUT, "the port must be a number from 1 to 65535");
    if (!is_host || code != CURLUE_OK)
        return error_set(error, ERROR_INPUT,
                         "expected a host: letters, digits and any of .-_, or an IPv6 address such "
                         "as [::1]");
    memcpy(url->host, host, size);
    return true;
}

bool url_next_setting(char **query, const char **name, const char **value) {
    char *setting = strtok_r(*query, "&", query);
    *name = strsep(&setting, "=");
    *value = setting;
    return *name != NULL;
}
