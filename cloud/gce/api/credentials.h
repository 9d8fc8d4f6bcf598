// Access tokens, from a service account's file, gcloud's user file, a command, or the account that
// is attached to this VM. No error quotes a secret.
#pragma once

#include "cloud/gce/api/http.h"

// With no path, command or attached account: GOOGLE_APPLICATION_CREDENTIALS, or else gcloud's
// application default file. Each text may be NULL.
typedef struct {
    const char *path, *encoding;
    const char *command;
    bool attached_account;       // only then is a metadata server asked
    const char *metadata_server; // else FLIPFARM_METADATA_SERVER, else Google's
} CredentialSource;

// Checks the address that `metadata_server` stands for, and returns it; NULL if it is wrong.
const char *credentials_metadata_server(const CredentialSource *source, Error *error);

typedef struct Credentials Credentials;

// Reaches no network. The texts must outlast the result.
Credentials *credentials_open(const CredentialSource *source, Error *error);
void credentials_close(Credentials *credentials); // accepts NULL

typedef enum { TOKEN_READY, TOKEN_TRY_AGAIN, TOKEN_FAILED } TokenStatus;

// Gets a new token unless the present one has some time left.
TokenStatus credentials_refresh(Credentials *credentials, Http *http, const atomic_bool *stop,
                                Error *error);
void credentials_expire(Credentials *credentials);

const char *credentials_token(const Credentials *credentials);
const char *credentials_quota_project(const Credentials *credentials); // may be empty
const char *credentials_account(const Credentials *credentials); // a key file's address, or empty

// Blanks out our secrets, in case a server has echoed one. Use it before the text is cut short.
void credentials_redact(const Credentials *credentials, Buffer *text);
