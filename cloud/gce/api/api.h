// Calls to Google Cloud's APIs, with tokens and retries. An Api is for one thread at a time.
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "cloud/gce/api/credentials.h"

#define GCE_ENDPOINT "https://compute.googleapis.com/compute/v1"

// The texts must outlast the Api. Each may be NULL.
typedef struct {
    const char *endpoint; // else FLIPFARM_GCE_ENDPOINT, else Google's
    CredentialSource credentials;
    double patience; // seconds for which a failing call is tried again
} ApiSetup;

// Beside an endpoint that is not Google's, the other services are at /v1 in place of /compute/v1.
typedef enum { SERVICE_COMPUTE, SERVICE_BILLING, SERVICE_PROJECTS, SERVICE_IAM } Service;

typedef struct {
    Service service;
    const char *method;
    Buffer path;       // with its query; follows the service's base
    const cJSON *body; // borrowed; may be NULL
    bool slow;         // the server may hold it for two minutes
    bool once;         // it has a quota, so the caller says when to try again

    cJSON *reply; // NULL if it failed
    long status;  // of the last attempt; 0 without a reply
    char reason[64];
    Error error;
    bool unsure; // an attempt may have taken effect although no reply said so
} ApiCall;

void api_call_free(ApiCall *call);
bool api_call_found_disabled(const ApiCall *call); // its API is not enabled in the project

typedef struct Api Api;

// Reaches no network.
Api *api_open(const ApiSetup *setup, Log log, Error *error);
void api_close(Api *api); // accepts NULL
Log api_log(const Api *api);
const Credentials *api_credentials(const Api *api);

// Appends the checked endpoint, with no slash at its end.
bool api_endpoint(const ApiSetup *setup, Buffer *url, Error *error);

// Sends the calls side by side until each has a reply or an error. Each must be safe to repeat.
// `stop` may be NULL, here and wherever it is passed on to here.
void api_send(Api *api, ApiCall *calls, size_t count, const atomic_bool *stop);

// Sends one call and frees it. The caller deletes the reply, which is NULL after a failure.
cJSON *api_ask(Api *api, ApiCall call, const atomic_bool *stop, Error *error);

// Visits each page of a list, and frees the call. Its path must have a query.
typedef void (*PageVisitor)(void *context, const cJSON *page);
bool api_each_page(Api *api, ApiCall call, PageVisitor visit, void *context,
                   const atomic_bool *stop, Error *error);
