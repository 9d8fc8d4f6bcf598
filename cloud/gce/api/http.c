#include "cloud/gce/api/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

enum { MAX_AT_ONCE = 32, CONNECT_SECONDS = 15, TICK_MILLISECONDS = 50 };

struct Http {
    CURLM *multi;
};

typedef struct {
    CURL *easy;
    struct curl_slist *headers;
} Transfer;

Http *http_open(void) {
    Http *http = memory_new(1, sizeof *http);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        http->multi = curl_multi_init();
    if (!http->multi)
        memory_exhausted();
    return http;
}

void http_close(Http *http) {
    curl_multi_cleanup(http->multi);
    curl_global_cleanup();
    free(http);
}

static bool host_is_loopback(const char *host) {
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

// Asks libcurl's own parser, so that the host that is judged is the host that is reached.
static bool url_inspect(const char *url, bool *loopback) {
    CURLU *parts = curl_url();
    char *host = NULL;
    bool ok = curl_url_set(parts, CURLUPART_URL, url, CURLU_DISALLOW_USER) == CURLUE_OK &&
              curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    *loopback = ok && host_is_loopback(host);
    curl_free(host);
    curl_url_cleanup(parts);
    return ok;
}

static bool is_secure(const char *url) {
    return strncasecmp(url, "https://", strlen("https://")) == 0;
}

bool url_check_form(const char *url, Error *error) {
    bool loopback;
    bool plain = strncasecmp(url, "http://", strlen("http://")) == 0;
    return ((plain || is_secure(url)) && !strpbrk(url, "?#") && url_inspect(url, &loopback)) ||
           error_set(error, ERROR_INPUT,
                     "expected https://HOST/PATH, with no user name, password or query");
}

size_t url_base_length(const char *url) {
    size_t length = strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;
    return length;
}

bool url_check(const char *url, Error *error) {
    bool loopback;
    return url_check_form(url, error) &&
           (is_secure(url) || (url_inspect(url, &loopback) && loopback) ||
            error_set(
                error, ERROR_INPUT,
                "plain http would expose credentials, so it is for loopback only; use https"));
}

static size_t take_reply(char *data, size_t size, size_t count, void *context) {
    Buffer *reply = context;
    if (reply->size + size * count > MAX_REPLY_BYTES)
        return 0;
    buffer_put(reply, data, size * count);
    return size * count;
}

static Transfer transfer_start(Http *http, HttpRequest *request) {
    CURL *easy = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    if (!easy || !headers)
        memory_exhausted();
    for (size_t i = 0; i < MAX_HEADERS; i++)
        if (request->headers[i])
            headers = curl_slist_append(headers, request->headers[i]);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "POST") == 0)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "flipfarm/" FLIPFARM_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(request->timeout * 1000));
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &request->reply);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    bool loopback;
    if (request->direct || (url_inspect(request->url, &loopback) && loopback))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_multi_add_handle(http->multi, easy);
    return (Transfer){easy, headers};
}

static void record_result(CURL *easy, CURLcode code) {
    char *context;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &context);
    HttpRequest *request = (void *)context;
    if (code == CURLE_OK)
        curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &request->status);
    request->hopeless = code == CURLE_WRITE_ERROR || code == CURLE_PEER_FAILED_VERIFICATION ||
                        code == CURLE_SSL_CACERT_BADFILE;
    if (code == CURLE_WRITE_ERROR)
        snprintf(request->failure, sizeof request->failure, "the reply is larger than %d MiB",
                 MAX_REPLY_BYTES >> 20);
    else
        snprintf(request->failure, sizeof request->failure, "%s", curl_easy_strerror(code));
}

static void transfer_end(Http *http, Transfer transfer, HttpRequest *request) {
    long bytes = 0;
    curl_easy_getinfo(transfer.easy, CURLINFO_REQUEST_SIZE, &bytes);
    request->sent = bytes > 0;
    curl_multi_remove_handle(http->multi, transfer.easy);
    curl_easy_cleanup(transfer.easy);
    curl_slist_free_all(transfer.headers);
}

static void send_together(Http *http, HttpRequest *requests, size_t count,
                          const atomic_bool *stop) {
    Transfer transfers[MAX_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        transfers[i] = transfer_start(http, &requests[i]);
    int running;
    while (!(stop && *stop) && curl_multi_perform(http->multi, &running) == CURLM_OK && running > 0)
        curl_multi_poll(http->multi, NULL, 0, TICK_MILLISECONDS, NULL);
    int left;
    for (CURLMsg *message; (message = curl_multi_info_read(http->multi, &left));)
        record_result(message->easy_handle, message->data.result);
    for (size_t i = 0; i < count; i++)
        transfer_end(http, transfers[i], &requests[i]);
}

void http_send(Http *http, HttpRequest *requests, size_t count, const atomic_bool *stop) {
    for (size_t i = 0; i < count; i++)
        snprintf(requests[i].failure, sizeof requests[i].failure, "stopped");
    for (size_t first = 0; first < count; first += MAX_AT_ONCE)
        send_together(http, requests + first, MIN(count - first, MAX_AT_ONCE), stop);
}
