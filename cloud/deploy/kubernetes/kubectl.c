#include "cloud/deploy/kubernetes/kubectl.h"

#include <string.h>

#include "base/memory.h"
#include "cloud/deploy/kubernetes/options.h"

bool kubectl_run(const Deployment *deployment, ToolCall call, Error *error) {
    const KubernetesOptions *options = deployment->options;
    const char *prefix[6] = {"kubectl"};
    size_t count = 1;
    if (options->context) {
        prefix[count++] = "--context";
        prefix[count++] = options->context;
    }
    if (options->namespace) {
        prefix[count++] = "--namespace";
        prefix[count++] = options->namespace;
    }
    call.prefix = prefix;
    call.stop = deployment->stop;
    return tool_run(&call, error);
}

// The other lines of standard error are quoted by the error.
static void pass_warning(void *log, const char *line) {
    if (strncmp(line, "Warning:", strlen("Warning:")) == 0)
        log_line(*(Log *)log, "%s", line);
}

bool kubectl_send(const Deployment *deployment, const char *const *words, const cJSON *object,
                  Error *error) {
    TextList all = {0};
    for (; *words; words++)
        text_list_add(&all, *words);
    text_list_add(&all, "--validate=strict");
    text_list_add(&all, "--filename=-");
    text_list_add(&all, NULL);
    Log log = deployment->log;
    char *text = cJSON_PrintUnformatted(object);
    bool ok = kubectl_run(
        deployment, (ToolCall){.words = all.items, .input = text, .log = {pass_warning, &log}},
        error);
    free(text);
    free(all.items);
    return ok;
}

bool kubectl_get(const Deployment *deployment, const char *kinds, const char *which, cJSON **found,
                 Error *error) {
    Buffer output = {0};
    const char *const *words = WORDS("get", kinds, which, "--ignore-not-found", "--output=json");
    bool ok = kubectl_run(deployment, (ToolCall){.words = words, .output = &output}, error);
    *found = ok ? cJSON_Parse(buffer_text(&output)) : NULL;
    if (ok && output.size > 0 && !*found)
        ok = error_set(error, ERROR_SYSTEM, "kubectl get %s did not print JSON", kinds);
    buffer_free(&output);
    return ok;
}

bool kubectl_delete(const Deployment *deployment, const char *kinds, const char *which,
                    Error *error) {
    const KubernetesOptions *options = deployment->options;
    char timeout[48];
    snprintf(timeout, sizeof timeout, "--timeout=%.0fs", options->pod_timeout);
    const char *const *words =
        WORDS("delete", kinds, which, "--ignore-not-found", "--cascade=foreground", timeout);
    return kubectl_run(deployment, (ToolCall){.words = words}, error);
}
