#include "cloud/gce/api/credentials.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process/process.h"
#include "base/text_file.h"
#include "cloud/gce/api/jwt.h"
#include "cloud/url.h"

#define DEFAULT_TOKEN_URI "https://oauth2.googleapis.com/token"
#define METADATA_SERVER "http://metadata.google.internal"
#define METADATA_TOKEN_PATH "/computeMetadata/v1/instance/service-accounts/default/token"

// VMs, prices, and what `cloud check` reads of the project and of the manager's account.
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"

enum {
    MAX_FILE_BYTES = 1 << 16,
    MAX_TOKEN_BYTES = 1 << 14,
    ASSERTION_SECONDS = 3600,
    EARLY_SECONDS = 300,         // a token is replaced this long before its end
    COMMAND_TOKEN_SECONDS = 180, // a command does not say how long its token lasts
    TIMEOUT_SECONDS = 30,
};

struct Credentials {
    CredentialSource source;
    Path path; // of the file, or the URL of the metadata server's token
    cJSON *file;
    Buffer token, assertion;
    double refresh_at; // on clock_date(), which runs on while the machine sleeps
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool find_file(const char *given, Path *path, Error *error) {
    given = given ? given : variable("GOOGLE_APPLICATION_CREDENTIALS");
    if (given) {
        *path = path_format("%s", given);
        return true;
    }
    const char *gcloud = variable("CLOUDSDK_CONFIG");
    const char *folder = gcloud ? gcloud : variable("HOME");
    *path = path_format("%s%s/application_default_credentials.json", folder ? folder : "",
                        gcloud ? "" : "/.config/gcloud");
    return path_exists(path->text) ||
           error_set(error, ERROR_INPUT,
                     "no Google credentials: give --credentials FILE or --token-command COMMAND, "
                     "set GOOGLE_APPLICATION_CREDENTIALS, or run 'gcloud auth application-default "
                     "login'");
}

static bool read_file(Credentials *credentials, Error *error) {
    TextFile *file = text_file_open(credentials->path.text, credentials->source.encoding, error);
    if (!file)
        return false;
    Buffer text = {0};
    char *line;
    bool ok;
    while ((ok = text_file_next(file, &line, error)) && line && text.size <= MAX_FILE_BYTES)
        buffer_printf(&text, "%s\n", line);
    if (ok && text.size <= MAX_FILE_BYTES)
        credentials->file = json_parse_object(&text);
    text_file_close(file);
    buffer_free(&text);
    return ok && (credentials->file ||
                  error_set(error, ERROR_INPUT,
                            "%s is not a credentials file: expected a JSON object of up to %d KiB",
                            credentials->path.text, MAX_FILE_BYTES >> 10));
}

static bool is_header_word(const char *text) {
    for (; *text; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

static bool is_service_account(const cJSON *file) {
    return json_is(file, "type", "service_account");
}

static const char *token_uri(const cJSON *file) {
    const char *uri = json_text(file, "token_uri");
    return *uri ? uri : DEFAULT_TOKEN_URI;
}

static bool require(const cJSON *file, const char *key, Error *error) {
    return *json_text(file, key) ||
           error_set(error, ERROR_INPUT, "\"%s\" is missing; get a new credentials file", key);
}

static bool sign_assertion(Credentials *credentials, Error *error) {
    const cJSON *file = credentials->file;
    double now = (double)time(NULL);
    cJSON *claims = cJSON_CreateObject();
    json_set_text(claims, "iss", json_text(file, "client_email"));
    json_set_text(claims, "scope", SCOPE);
    json_set_text(claims, "aud", token_uri(file));
    cJSON_AddNumberToObject(claims, "iat", now);
    cJSON_AddNumberToObject(claims, "exp", now + ASSERTION_SECONDS);
    buffer_clear(&credentials->assertion);
    bool ok = jwt_sign(claims, json_text(file, "private_key"), json_text(file, "private_key_id"),
                       &credentials->assertion, error);
    cJSON_Delete(claims);
    return ok;
}

static bool check_file(Credentials *credentials, Error *error) {
    const cJSON *file = credentials->file;
    if (!require(file, "type", error))
        return false;
    if (!is_service_account(file) && !json_is(file, "type", "authorized_user"))
        return error_set(
            error, ERROR_INPUT,
            "credentials of type '%.60s' are not supported; use a service_account or "
            "authorized_user file, or --token-command 'gcloud auth print-access-token'",
            json_text(file, "type"));
    if (!url_check(token_uri(file), error))
        return error_prefix(error, "token_uri");
    if (!is_header_word(credentials_quota_project(credentials)))
        return error_set(error, ERROR_INPUT, "quota_project_id is not a project's id");
    if (is_service_account(file))
        return require(file, "client_email", error) && require(file, "private_key", error) &&
               sign_assertion(credentials, error);
    return require(file, "client_id", error) && require(file, "client_secret", error) &&
           require(file, "refresh_token", error);
}

static bool load_file(Credentials *credentials, Error *error) {
    return read_file(credentials, error) &&
           (check_file(credentials, error) || error_prefix(error, "%s", credentials->path.text));
}

// A new login rewrites the file. True if it now holds other credentials, which are then in use.
static bool reload_file(Credentials *credentials) {
    cJSON *before = credentials->file;
    credentials->file = NULL;
    bool is_new =
        load_file(credentials, &(Error){0}) && !cJSON_Compare(before, credentials->file, true);
    cJSON_Delete(is_new ? before : credentials->file);
    credentials->file = is_new ? credentials->file : before;
    return is_new;
}

const char *credentials_metadata_server(const CredentialSource *source, Error *error) {
    const char *url =
        source->metadata_server ? source->metadata_server : variable("FLIPFARM_METADATA_SERVER");
    if (!url)
        return METADATA_SERVER;
    if (url_check_form(url, error))
        return url;
    error_prefix(error, "%s",
                 source->metadata_server ? "--metadata-server" : "FLIPFARM_METADATA_SERVER");
    return NULL;
}

static bool find_metadata_server(Credentials *credentials, Error *error) {
    const char *url = credentials_metadata_server(&credentials->source, error);
    if (url)
        credentials->path = path_format("%.*s" METADATA_TOKEN_PATH, (int)url_base_length(url), url);
    return url != NULL;
}

Credentials *credentials_open(const CredentialSource *source, Error *error) {
    if ((source->path != NULL) + (source->command != NULL) + source->attached_account > 1) {
        error_set(error, ERROR_INPUT,
                  "give only one of --credentials, --token-command and --attached-account");
        return NULL;
    }
    Credentials *credentials = memory_new(1, sizeof *credentials);
    credentials->source = *source;
    if (!source->path && !variable("GOOGLE_APPLICATION_CREDENTIALS"))
        credentials->source.encoding = NULL; // gcloud writes its own file in UTF-8
    if (source->attached_account
            ? find_metadata_server(credentials, error)
            : source->command || (find_file(source->path, &credentials->path, error) &&
                                  load_file(credentials, error)))
        return credentials;
    credentials_close(credentials);
    return NULL;
}

void credentials_close(Credentials *credentials) {
    if (!credentials)
        return;
    cJSON_Delete(credentials->file);
    buffer_free(&credentials->token);
    buffer_free(&credentials->assertion);
    free(credentials);
}

static bool keep_token(Credentials *credentials, const char *token, double seconds) {
    if (!*token || strlen(token) > MAX_TOKEN_BYTES || !is_header_word(token))
        return false;
    buffer_clear(&credentials->token);
    buffer_printf(&credentials->token, "%s", token);
    credentials->refresh_at = clock_date() + seconds;
    return true;
}

static const char *trim(Buffer *text) {
    while (text->size > 0 && text->data[text->size - 1] <= ' ')
        text->data[--text->size] = 0;
    return buffer_text(text) + strspn(buffer_text(text), " \t\r\n");
}

// Neither of the command's outputs is quoted, since either may hold a secret.
static bool run_command(Credentials *credentials, const atomic_bool *stop, Error *error) {
    Process *process = process_start(credentials->source.command, error);
    if (!process)
        return error_prefix(error, "--token-command");
    Wait wait = {.deadline = clock_seconds() + TIMEOUT_SECONDS, .stop = stop};
    Buffer output = {0};
    Buffer end = {0};
    ProcessStatus status = PROCESS_OK;
    while (status == PROCESS_OK && output.size <= MAX_TOKEN_BYTES)
        status = process_read(process, &output, wait);
    if (status == PROCESS_CLOSED)
        process_describe_end(process, &end);
    else
        buffer_printf(&end, "%s", status == PROCESS_OK ? "printed too much" : "did not finish");
    bool ok = strcmp(buffer_text(&end), "exited with code 0") == 0 &&
              keep_token(credentials, trim(&output), COMMAND_TOKEN_SECONDS);
    if (!ok)
        error_set(error, ERROR_INPUT,
                  "--token-command gave no token (it %s); run it yourself, and see that it prints "
                  "an access token and nothing else",
                  buffer_text(&end));
    process_close(process, 0);
    buffer_free(&output);
    buffer_free(&end);
    return ok;
}

static bool write_form(Credentials *credentials, Buffer *form, Error *error) {
    if (is_service_account(credentials->file)) {
        if (!sign_assertion(credentials, error))
            return false;
        buffer_printf(form, "assertion=%s&grant_type=", buffer_text(&credentials->assertion));
        url_escape(form, "urn:ietf:params:oauth:grant-type:jwt-bearer");
        return true;
    }
    static const char *const keys[] = {"client_id", "client_secret", "refresh_token"};
    buffer_printf(form, "grant_type=refresh_token");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        buffer_printf(form, "&%s=", keys[i]);
        url_escape(form, json_text(credentials->file, keys[i]));
    }
    return true;
}

static TokenStatus explain_refusal(const Credentials *credentials, const HttpRequest *request,
                                   const cJSON *reply, Error *error) {
    const char *uri = request->url;
    if (request->status == 0) {
        error_set(error, ERROR_SYSTEM, "no token from %s: %s", uri, request->failure);
        return request->hopeless ? TOKEN_FAILED : TOKEN_TRY_AGAIN;
    }
    if (request->status == 200 || request->status == 429 || request->status >= 500) {
        error_set(error, ERROR_SYSTEM, "no token from %s: HTTP %ld", uri, request->status);
        return TOKEN_TRY_AGAIN;
    }
    if (credentials->source.attached_account) {
        error_set(error, ERROR_SYSTEM,
                  "no token from %s: HTTP %ld; --attached-account needs a VM that has a service "
                  "account",
                  uri, request->status);
        return TOKEN_FAILED;
    }
    Buffer cause = {0};
    buffer_printf(&cause, "%s: %s", json_text(reply, "error"),
                  json_text(reply, "error_description"));
    credentials_redact(credentials, &cause);
    error_set(error, ERROR_SYSTEM,
              "%s refused the credentials in %s (HTTP %ld, %.300s); check this machine's clock, "
              "then %s; a running command reads the file again",
              uri, credentials->path.text, request->status, buffer_text(&cause),
              is_service_account(credentials->file)
                  ? "put a new key there"
                  : "log in again with 'gcloud auth application-default login'");
    buffer_free(&cause);
    return TOKEN_FAILED;
}

// Sets `revoked` if the grant is no longer valid.
static TokenStatus ask_for_token(Credentials *credentials, Http *http, HttpRequest request,
                                 bool *revoked, const atomic_bool *stop, Error *error) {
    request.timeout = TIMEOUT_SECONDS;
    http_send(http, &request, 1, stop);
    cJSON *reply = json_parse_object(&request.reply);
    const cJSON *expiry = json_get(reply, "expires_in");
    double life = cJSON_IsNumber(expiry) ? cJSON_GetNumberValue(expiry) : COMMAND_TOKEN_SECONDS;
    bool ok = request.status == 200 && keep_token(credentials, json_text(reply, "access_token"),
                                                  life - MIN(EARLY_SECONDS, life / 2));
    TokenStatus status = ok ? TOKEN_READY : explain_refusal(credentials, &request, reply, error);
    *revoked = !ok && json_is(reply, "error", "invalid_grant");
    cJSON_Delete(reply);
    buffer_free(&request.reply);
    return status;
}

static TokenStatus exchange(Credentials *credentials, Http *http, bool *revoked,
                            const atomic_bool *stop, Error *error) {
    Buffer form = {0};
    if (!write_form(credentials, &form, error))
        return TOKEN_FAILED;
    HttpRequest request = {
        .method = "POST", .url = token_uri(credentials->file), .body = buffer_text(&form)};
    TokenStatus status = ask_for_token(credentials, http, request, revoked, stop, error);
    buffer_free(&form);
    return status;
}

TokenStatus credentials_refresh(Credentials *credentials, Http *http, const atomic_bool *stop,
                                Error *error) {
    if (clock_date() < credentials->refresh_at)
        return TOKEN_READY;
    if (credentials->source.command)
        return run_command(credentials, stop, error) ? TOKEN_READY : TOKEN_FAILED;
    bool revoked = false;
    if (credentials->source.attached_account) {
        HttpRequest request = {.method = "GET",
                               .url = credentials->path.text,
                               .headers = {"Metadata-Flavor: Google"},
                               .direct = true};
        return ask_for_token(credentials, http, request, &revoked, stop, error);
    }
    TokenStatus status = exchange(credentials, http, &revoked, stop, error);
    return revoked && reload_file(credentials) ? exchange(credentials, http, &revoked, stop, error)
                                               : status;
}

void credentials_expire(Credentials *credentials) {
    credentials->refresh_at = 0;
}

const char *credentials_token(const Credentials *credentials) {
    return buffer_text(&credentials->token);
}

const char *credentials_quota_project(const Credentials *credentials) {
    return json_text(credentials->file, "quota_project_id");
}

const char *credentials_account(const Credentials *credentials) {
    return json_text(credentials->file, "client_email");
}

void credentials_redact(const Credentials *credentials, Buffer *text) {
    const char *secrets[] = {credentials_token(credentials), buffer_text(&credentials->assertion),
                             json_text(credentials->file, "client_secret"),
                             json_text(credentials->file, "refresh_token")};
    for (size_t i = 0; i < COUNT_OF(secrets) && text->size > 0; i++) {
        size_t length = strlen(secrets[i]);
        for (char *at = (char *)text->data; length && (at = strstr(at, secrets[i])); at += length)
            memset(at, '*', length);
    }
}
