#include "cloud/gce/credentials.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process/process.h"
#include "base/text_file.h"
#include "cloud/gce/jwt.h"
#include "cloud/url.h"

#define DEFAULT_TOKEN_URI "https://oauth2.googleapis.com/token"
#define COMPUTE_SCOPE "https://www.googleapis.com/auth/compute"

enum {
    MAX_FILE_BYTES = 1 << 16,
    MAX_TOKEN_BYTES = 1 << 14,
    ASSERTION_SECONDS = 3600,
    EARLY_SECONDS = 300,         // a token is replaced this long before its end
    COMMAND_TOKEN_SECONDS = 180, // a command does not say how long its token lasts
    TIMEOUT_SECONDS = 30,
};

struct Credentials {
    const char *command;
    Path path;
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

static bool read_file(Credentials *credentials, const char *encoding, Error *error) {
    TextFile *file = text_file_open(credentials->path.text, encoding, error);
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
    json_set_text(claims, "scope", COMPUTE_SCOPE);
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

Credentials *credentials_open(const char *path, const char *encoding, const char *command,
                              Error *error) {
    if (path && command) {
        error_set(error, ERROR_INPUT, "give --credentials or --token-command, not both");
        return NULL;
    }
    Credentials *credentials = memory_new(1, sizeof *credentials);
    credentials->command = command;
    if (!path && !variable("GOOGLE_APPLICATION_CREDENTIALS"))
        encoding = NULL; // gcloud writes its own file in UTF-8
    if (command ||
        (find_file(path, &credentials->path, error) && read_file(credentials, encoding, error) &&
         (check_file(credentials, error) || error_prefix(error, "%s", credentials->path.text))))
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
    Process *process = process_start(credentials->command, error);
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
    const char *uri = token_uri(credentials->file);
    if (request->status == 0) {
        error_set(error, ERROR_SYSTEM, "no token from %s: %s", uri, request->failure);
        return request->hopeless ? TOKEN_FAILED : TOKEN_TRY_AGAIN;
    }
    if (request->status == 200 || request->status == 429 || request->status >= 500) {
        error_set(error, ERROR_SYSTEM, "no token from %s: HTTP %ld", uri, request->status);
        return TOKEN_TRY_AGAIN;
    }
    Buffer cause = {0};
    buffer_printf(&cause, "%s: %s", json_text(reply, "error"),
                  json_text(reply, "error_description"));
    credentials_redact(credentials, &cause);
    error_set(error, ERROR_SYSTEM,
              "%s refused the credentials in %s (HTTP %ld, %.300s); check this machine's clock, "
              "then get a new key or log in again",
              uri, credentials->path.text, request->status, buffer_text(&cause));
    buffer_free(&cause);
    return TOKEN_FAILED;
}

static TokenStatus exchange(Credentials *credentials, Http *http, const atomic_bool *stop,
                            Error *error) {
    Buffer form = {0};
    if (!write_form(credentials, &form, error))
        return TOKEN_FAILED;
    HttpRequest request = {.method = "POST",
                           .url = token_uri(credentials->file),
                           .body = buffer_text(&form),
                           .timeout = TIMEOUT_SECONDS};
    http_send(http, &request, 1, stop);
    cJSON *reply = json_parse_object(&request.reply);
    const cJSON *expiry = json_get(reply, "expires_in");
    double life = cJSON_IsNumber(expiry) ? cJSON_GetNumberValue(expiry) : COMMAND_TOKEN_SECONDS;
    bool ok = request.status == 200 && keep_token(credentials, json_text(reply, "access_token"),
                                                  life - MIN(EARLY_SECONDS, life / 2));
    TokenStatus status = ok ? TOKEN_READY : explain_refusal(credentials, &request, reply, error);
    cJSON_Delete(reply);
    buffer_free(&request.reply);
    buffer_free(&form);
    return status;
}

TokenStatus credentials_refresh(Credentials *credentials, Http *http, const atomic_bool *stop,
                                Error *error) {
    if (clock_date() < credentials->refresh_at)
        return TOKEN_READY;
    if (credentials->command)
        return run_command(credentials, stop, error) ? TOKEN_READY : TOKEN_FAILED;
    return exchange(credentials, http, stop, error);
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
