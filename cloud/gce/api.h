// Calls to the Compute Engine API, with tokens and retries. An Api is for one thread at a time.
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "base/log.h"

#define GCE_ENDPOINT "https://compute.googleapis.com/compute/v1"

// The texts must outlast the Api. Each may be NULL.
typedef struct {
    const char *endpoint; // else FLIPFARM_GCE_ENDPOINT, else Google's
    const char *credentials, *token_command;
    const char *encoding; // of the credentials
    double patience;      // seconds for which a failing call is tried again
} ApiSetup;

typedef struct {
    const char *method;
    Buffer path;       // with its query; follows the endpoint
    const cJSON *body; // borrowed; may be NULL
    bool slow;         // the server may hold it for two minutes

    cJSON *reply; // NULL if it failed
    long status;  // of the last attempt; 0 without a reply
    char reason[64];
    Error error;
    bool unsure; // an attempt may have taken effect although no reply said so
} ApiCall;

void api_call_free(ApiCall *call);

typedef struct Api Api;

// Reaches no network.
Api *api_open(const ApiSetup *setup, Log log, Error *error);
void api_close(Api *api); // accepts NULL
Log api_log(const Api *api);

// Appends the checked endpoint, with no slash at its end.
bool api_endpoint(const ApiSetup *setup, Buffer *url, Error *error);

// Sends the calls side by side until each has a reply or an error. Each must be safe to repeat.
// `stop` may be NULL, here and wherever it is passed on to here.
void api_send(Api *api, ApiCall *calls, size_t count, const atomic_bool *stop);

// What to do about an error with this reason or code, starting with "; ", or else "".
const char *api_advice(const char *reason);
