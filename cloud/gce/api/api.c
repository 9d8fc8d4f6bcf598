#include "cloud/gce/api/api.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "cloud/gce/api/advice.h"
#include "cloud/url.h"

#define FIRST_PAUSE 0.25
#define LONGEST_PAUSE 16.0

enum {
    CALL_SECONDS = 30,
    SLOW_CALL_SECONDS = 150,
    FIRST_CONTACT_ATTEMPTS = 4, // an address that was never reached is most likely wrong
    MAX_PAGES = 2000,
};

static const struct {
    const char *name, *base;
} SERVICES[] = {
    [SERVICE_COMPUTE] = {"Compute Engine", GCE_ENDPOINT},
    [SERVICE_BILLING] = {"Cloud Billing", "https://cloudbilling.googleapis.com/v1"},
    [SERVICE_PROJECTS] = {"Resource Manager", "https://cloudresourcemanager.googleapis.com/v1"},
    [SERVICE_IAM] = {"IAM", "https://iam.googleapis.com/v1"},
};

struct Api {
    Buffer endpoint;
    Credentials *credentials;
    Http *http;
    Log log;
    double patience;
    Random jitter;
    bool reached;
};

typedef struct {
    ApiCall *call;
    Buffer url;
    char *body;
    bool was_unauthorized;
} Pending;

void api_call_free(ApiCall *call) {
    buffer_free(&call->path);
    cJSON_Delete(call->reply);
}

bool api_call_found_disabled(const ApiCall *call) {
    return strcmp(call->reason, "accessNotConfigured") == 0 ||
           strcmp(call->reason, "SERVICE_DISABLED") == 0;
}

bool api_endpoint(const ApiSetup *setup, Buffer *url, Error *error) {
    const char *endpoint = setup->endpoint ? setup->endpoint : getenv("FLIPFARM_GCE_ENDPOINT");
    if (!endpoint || !*endpoint)
        endpoint = GCE_ENDPOINT;
    if (!url_check(endpoint, error))
        return error_prefix(error, "%s", setup->endpoint ? "--endpoint" : "FLIPFARM_GCE_ENDPOINT");
    buffer_put(url, endpoint, url_base_length(endpoint));
    return true;
}

Api *api_open(const ApiSetup *setup, Log log, Error *error) {
    Api *api = memory_new(1, sizeof *api);
    *api = (Api){.http = http_open(), .log = log, .patience = setup->patience};
    api->jitter.state = (uint64_t)(clock_seconds() * 1e9);
    if (api_endpoint(setup, &api->endpoint, error))
        api->credentials = credentials_open(&setup->credentials, error);
    if (api->credentials)
        return api;
    api_close(api);
    return NULL;
}

void api_close(Api *api) {
    if (!api)
        return;
    credentials_close(api->credentials);
    http_close(api->http);
    buffer_free(&api->endpoint);
    free(api);
}

Log api_log(const Api *api) {
    return api->log;
}

const Credentials *api_credentials(const Api *api) {
    return api->credentials;
}

static void put_base(const Api *api, Service service, Buffer *url) {
    static const char COMPUTE_PATH[] = "/compute/v1";
    const char *endpoint = buffer_text(&api->endpoint);
    const char *path = strstr(endpoint, COMPUTE_PATH);
    if (service == SERVICE_COMPUTE)
        buffer_printf(url, "%s", endpoint);
    else if (strcmp(endpoint, GCE_ENDPOINT) == 0)
        buffer_printf(url, "%s", SERVICES[service].base);
    else
        buffer_printf(url, "%.*s/v1", (int)(path ? (size_t)(path - endpoint) : strlen(endpoint)),
                      endpoint);
}

// Compute Engine gives it in the first way, and the newer services in the others.
static const char *reason_of(const cJSON *failure) {
    const char *reason = json_text(json_first(failure, "errors"), "reason");
    for (const cJSON *it = json_first(failure, "details"); it && !*reason; it = it->next)
        reason = json_text(it, "reason");
    return *reason ? reason : json_text(failure, "status");
}

static void record_refusal(const Api *api, ApiCall *call, const cJSON *reply) {
    const cJSON *failure = json_get(reply, "error");
    Buffer text = {0};
    buffer_printf(&text, "%s", reason_of(failure));
    snprintf(call->reason, sizeof call->reason, "%s", buffer_text(&text));
    buffer_printf(&text, "%s%s", text.size ? ": " : "",
                  failure ? json_text(failure, "message") : "the reply is not the API's JSON");
    credentials_redact(api->credentials, &text);
    error_set(&call->error, ERROR_SYSTEM, "%s answered HTTP %ld, %.500s%s",
              SERVICES[call->service].name, call->status, buffer_text(&text),
              call->status == 401 ? "; check the credentials" : refusal_advice(buffer_text(&text)));
    buffer_free(&text);
}

static bool is_passing(const ApiCall *call) {
    return call->status == 429 || call->status >= 500 ||
           strcmp(call->reason, "rateLimitExceeded") == 0 ||
           strcmp(call->reason, "userRateLimitExceeded") == 0 ||
           strcmp(call->reason, "resourceNotReady") == 0;
}

// Returns whether the call should be sent again.
static bool take_reply(Api *api, Pending *pending, const HttpRequest *request) {
    ApiCall *call = pending->call;
    call->status = request->status;
    call->reason[0] = 0;
    api->reached |= request->sent;
    if (request->status == 0) {
        call->unsure |= request->sent;
        error_set(&call->error, ERROR_SYSTEM, "no reply from %.*s: %s",
                  (int)(pending->url.size - call->path.size), buffer_text(&pending->url),
                  request->failure);
        return !request->hopeless && !call->once;
    }
    cJSON *reply = json_parse_object(&request->reply);
    bool accepted = request->status / 100 == 2;
    if (accepted && reply) {
        call->reply = reply;
        return false;
    }
    record_refusal(api, call, reply);
    cJSON_Delete(reply);
    call->unsure |= accepted || request->status >= 500;
    if (request->status == 401 && !pending->was_unauthorized) {
        pending->was_unauthorized = true;
        credentials_expire(api->credentials);
        return true;
    }
    return !call->once && (accepted || is_passing(call));
}

static void send_requests(Api *api, const Pending *pending, HttpRequest *requests, size_t count,
                          const atomic_bool *stop) {
    Buffer bearer = {0};
    Buffer payer = {0};
    buffer_printf(&bearer, "Authorization: Bearer %s", credentials_token(api->credentials));
    const char *project = credentials_quota_project(api->credentials);
    buffer_printf(&payer, "x-goog-user-project: %s", project);
    for (size_t i = 0; i < count; i++)
        requests[i] = (HttpRequest){
            .method = pending[i].call->method,
            .url = buffer_text(&pending[i].url),
            .headers = {buffer_text(&bearer), "Content-Type: application/json",
                        *project ? buffer_text(&payer) : NULL},
            .body = pending[i].body,
            .timeout = pending[i].call->slow ? SLOW_CALL_SECONDS : CALL_SECONDS,
        };
    http_send(api->http, requests, count, stop);
    buffer_free(&bearer);
    buffer_free(&payer);
}

// One attempt at each call. Moves those that need another to the front and returns their number.
static size_t attempt(Api *api, Pending *pending, size_t count, const atomic_bool *stop) {
    Error error;
    TokenStatus token = credentials_refresh(api->credentials, api->http, stop, &error);
    if (token != TOKEN_READY) {
        for (size_t i = 0; i < count; i++) {
            pending[i].call->error = error;
            pending[i].call->status = 0;
        }
        return token == TOKEN_TRY_AGAIN ? count : 0;
    }
    HttpRequest *requests = memory_new(count, sizeof *requests);
    send_requests(api, pending, requests, count, stop);
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (take_reply(api, &pending[i], &requests[i])) {
            Pending again = pending[i];
            pending[i] = pending[left];
            pending[left++] = again;
        }
        buffer_free(&requests[i].reply);
    }
    free(requests);
    return left;
}

static void persist(Api *api, Pending *pending, size_t count, const atomic_bool *stop) {
    double pause = FIRST_PAUSE;
    double deadline = 0;
    for (int attempts = 1; (count = attempt(api, pending, count, stop)) > 0; attempts++) {
        if (attempts == 1)
            deadline = clock_seconds() + api->patience;
        else if (clock_seconds() >= deadline ||
                 (!api->reached && attempts == FIRST_CONTACT_ATTEMPTS))
            return;
        if (attempts > 1 && !(stop && *stop))
            log_line(api->log, "%s; trying again", pending[0].call->error.message);
        if (!pause_unless_stopped(pause * (1 + random_unit(&api->jitter)) / 2, stop))
            return;
        pause = MIN(2 * pause, LONGEST_PAUSE);
    }
}

void api_send(Api *api, ApiCall *calls, size_t count, const atomic_bool *stop) {
    if (count == 0)
        return;
    Pending *pending = memory_new(count, sizeof *pending);
    for (size_t i = 0; i < count; i++) {
        pending[i].call = &calls[i];
        pending[i].body = calls[i].body ? cJSON_PrintUnformatted(calls[i].body) : NULL;
        put_base(api, calls[i].service, &pending[i].url);
        buffer_printf(&pending[i].url, "%s", buffer_text(&calls[i].path));
    }
    persist(api, pending, count, stop);
    for (size_t i = 0; i < count; i++) {
        if (!calls[i].reply && stop && *stop)
            error_set(&calls[i].error, ERROR_INTERRUPTED, "stopped");
        cJSON_free(pending[i].body);
        buffer_free(&pending[i].url);
    }
    free(pending);
}

cJSON *api_ask(Api *api, ApiCall call, const atomic_bool *stop, Error *error) {
    api_send(api, &call, 1, stop);
    if (!call.reply)
        *error = call.error;
    buffer_free(&call.path);
    return call.reply;
}

bool api_each_page(Api *api, ApiCall call, PageVisitor visit, void *context,
                   const atomic_bool *stop, Error *error) {
    cJSON *page = NULL;
    int pages = 0;
    do {
        ApiCall next = {.service = call.service, .method = call.method};
        buffer_printf(&next.path, "%s%s", buffer_text(&call.path), page ? "&pageToken=" : "");
        url_escape(&next.path, json_text(page, "nextPageToken"));
        cJSON_Delete(page);
        if ((page = api_ask(api, next, stop, error)))
            visit(context, page);
    } while (*json_text(page, "nextPageToken") && ++pages < MAX_PAGES);
    bool ok =
        page && (pages < MAX_PAGES ||
                 error_set(error, ERROR_SYSTEM, "the list has more than %d pages", MAX_PAGES));
    cJSON_Delete(page);
    api_call_free(&call);
    return ok;
}
