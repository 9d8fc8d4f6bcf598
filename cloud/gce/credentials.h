// Access tokens, from a service account's file, gcloud's user file or a command. Never from a
// metadata server. No error quotes a secret.
#pragma once

#include "cloud/gce/http.h"

typedef struct Credentials Credentials;

// With neither path nor command: GOOGLE_APPLICATION_CREDENTIALS, or else gcloud's application
// default file. Reaches no network. The texts must outlast the result.
Credentials *credentials_open(const char *path, const char *encoding, const char *command,
                              Error *error);
void credentials_close(Credentials *credentials); // accepts NULL

typedef enum { TOKEN_READY, TOKEN_TRY_AGAIN, TOKEN_FAILED } TokenStatus;

// Gets a new token unless the present one has some time left.
TokenStatus credentials_refresh(Credentials *credentials, Http *http, const atomic_bool *stop,
                                Error *error);
void credentials_expire(Credentials *credentials);

const char *credentials_token(const Credentials *credentials);
const char *credentials_quota_project(const Credentials *credentials); // may be empty

// Blanks out our secrets, in case a server has echoed one. Use it before the text is cut short.
void credentials_redact(const Credentials *credentials, Buffer *text);
