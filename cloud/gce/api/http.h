// HTTP on libcurl: requests side by side, with time-outs, capped replies and no redirects.
#pragma once

#include <stdatomic.h>

#include "base/bytes.h"

enum { MAX_REPLY_BYTES = 16 << 20, MAX_HEADERS = 3 };

typedef struct {
    const char *method, *url;
    const char *headers[MAX_HEADERS]; // whole lines, or NULL
    const char *body;                 // may be NULL
    double timeout;                   // seconds
    bool direct;                      // past any proxy, as every request to this machine goes

    long status; // 0 if no whole reply came, and `failure` then says why
    Buffer reply;
    char failure[256];
    bool sent;     // the server may have seen the request
    bool hopeless; // a failure that trying again will not mend
} HttpRequest;

// Keeps connections open. For one thread at a time.
typedef struct Http Http;

Http *http_open(void);
void http_close(Http *http);

// Fills in the result of each request; the caller frees the replies. `stop` may be NULL.
void http_send(Http *http, HttpRequest *requests, size_t count, const atomic_bool *stop);

// Whether it is http or https, with no login or query. The error does not quote it.
bool url_check_form(const char *url, Error *error);

size_t url_base_length(const char *url); // without any slashes at its end

// Whether a secret may be sent there: https, or http to this machine.
bool url_check(const char *url, Error *error);
