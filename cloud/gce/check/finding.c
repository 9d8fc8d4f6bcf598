#include "cloud/gce/check/finding.h"

#include <stdarg.h>
#include <string.h>

#include "cloud/gce/api/advice.h"

#define FORMAT_INTO(path, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((path).text, sizeof(path).text, format, arguments);                              \
        va_end(arguments);                                                                         \
    } while (0)

void check_note(const Check *check, const char *name, CheckState state, const char *format, ...) {
    static const char *const STATES[] = {"ok", "failed", "unknown"};
    Path detail;
    FORMAT_INTO(detail, format);
    cJSON *finding = cJSON_CreateObject();
    json_add_text(finding, "name", name);
    json_add_text(finding, "state", STATES[state]);
    json_add_text(finding, "detail", detail.text);
    cJSON_AddArrayToObject(finding, "fix");
    json_add(check->findings, NULL, finding);
}

void check_fix(const Check *check, const char *format, ...) {
    Path command;
    FORMAT_INTO(command, format);
    cJSON *latest = cJSON_GetArrayItem(check->findings, cJSON_GetArraySize(check->findings) - 1);
    json_add_text(json_get(latest, "fix"), NULL, command.text);
}

void check_fix_gcloud(const Check *check, const char *format, ...) {
    Path words;
    FORMAT_INTO(words, format);
    check_fix(check, "gcloud %s --project=%s", words.text, check->scope->project);
}

Path check_member(const Check *check) {
    const char *account = credentials_account(api_credentials(check->api));
    bool is_plain =
        *account && !account[strspn(account, "abcdefghijklmnopqrstuvwxyz0123456789-_.@")];
    return is_plain ? path_format("serviceAccount:%s", account)
                    : path_format("\"user:$(gcloud config get-value account)\"");
}

void check_fix_role(const Check *check, const char *role) {
    check_fix(
        check,
        "gcloud projects add-iam-policy-binding %s --member=%s --role=roles/%s --condition=None",
        check->scope->project, check_member(check).text, role);
}

ApiCall check_call(const Check *check, const char *format, ...) {
    Path rest;
    FORMAT_INTO(rest, format);
    ApiCall call = {.method = "GET"};
    buffer_printf(&call.path, "/projects/%s%s", check->scope->project, rest.text);
    return call;
}

cJSON *check_ask(const Check *check, const char *name, ApiCall call, bool *missing) {
    static const char *const APIS[] = {[SERVICE_COMPUTE] = "compute",
                                       [SERVICE_BILLING] = "cloudbilling",
                                       [SERVICE_PROJECTS] = "cloudresourcemanager",
                                       [SERVICE_IAM] = "iam"};
    api_send(check->api, &call, 1, check->stop);
    buffer_free(&call.path);
    if (missing)
        *missing = call.status == 404;
    if (call.reply || (missing && *missing))
        return call.reply;
    check_note(check, name, CHECK_UNKNOWN, "%s", check_cause(&call.error).text);
    if (api_call_found_disabled(&call))
        check_fix_gcloud(check, "services enable %s.googleapis.com", APIS[call.service]);
    else if (call.status == 403)
        check_fix_role(check,
                       call.service == SERVICE_COMPUTE ? "compute.instanceAdmin.v1" : "viewer");
    return NULL;
}

Path check_cause(const Error *error) {
    Path cause = path_format("%s", error->message);
    char *advice = strstr(cause.text, refusal_advice(cause.text));
    if (advice > cause.text)
        *advice = 0;
    return cause;
}
