#include "cloud/deploy/kubernetes/volume_access.h"

#include <sys/random.h>

#include "base/clock.h"
#include "base/json.h"
#include "cloud/deploy/kubernetes/kubectl.h"
#include "cloud/deploy/kubernetes/manifest.h"
#include "cloud/deploy/kubernetes/options.h"
#include "cloud/deploy/kubernetes/status.h"

#define POLL_SECONDS 0.5

static bool run_in(const Deployment *deployment, const char *pod, const char *script, FILE *input,
                   FILE *output, Error *error) {
    const char *const *words =
        WORDS("exec", pod, "--container", ROLE_NAMES[ROLE_MANAGER],
              input ? "--stdin=true" : "--stdin=false", "--", "sh", "-c", script);
    return kubectl_run(
        deployment, (ToolCall){.words = words, .input_file = input, .output_file = output}, error);
}

static bool explain_no_start(const Deployment *deployment, const cJSON *pod, Error *error) {
    Container container = {.role = ROLE_MANAGER};
    cJSON *events = status_warnings(deployment);
    status_of_pod(pod, events, &container);
    cJSON_Delete(events);
    return error_set(error, ERROR_SYSTEM,
                     "the pod that reaches the run's volume did not start within --pod-timeout: %s",
                     pod ? container.detail : "it was deleted");
}

static bool await_start(const Deployment *deployment, const char *name, Error *error) {
    const KubernetesOptions *options = deployment->options;
    double deadline = clock_seconds() + options->pod_timeout;
    cJSON *pod;
    while (kubectl_get(deployment, "pod", name, &pod, error)) {
        if (!json_is(pod, "status.phase", "Pending") || clock_seconds() > deadline) {
            bool ok =
                json_is(pod, "status.phase", "Running") || explain_no_start(deployment, pod, error);
            cJSON_Delete(pod);
            return ok;
        }
        cJSON_Delete(pod);
        clock_sleep(POLL_SECONDS);
    }
    return false;
}

static cJSON *stored_spec(const Deployment *deployment, Error *error) {
    cJSON *map;
    if (!kubectl_get(deployment, "configmap", manifest_name(deployment, PART_SHUTTLE).text, &map,
                     error))
        return NULL;
    cJSON *spec = cJSON_Parse(json_text(map, "data.spec"));
    cJSON_Delete(map);
    if (!spec) {
        error_set(error, ERROR_INPUT, "there is no data of %s; check --namespace and --context",
                  deployment->experiment->name);
    } else if (json_get(cJSON_GetArrayItem(json_get(spec, "volumes"), 0), "emptyDir")) {
        error_set(error, ERROR_INPUT,
                  "with --data-volume empty, the run exists only while its manager runs");
        cJSON_Delete(spec);
        return NULL;
    }
    return spec;
}

// Also after Ctrl-C. If it fails, the pod's own deadline ends it.
static void dismiss(const Deployment *deployment, const char *name) {
    Deployment unstoppable = *deployment;
    unstoppable.stop = NULL;
    const char *const *words =
        WORDS("delete", "pod", name, "--ignore-not-found", "--wait=false", "--request-timeout=10s");
    Error ignored;
    kubectl_run(&unstoppable, (ToolCall){.words = words, .log = deployment->log}, &ignored);
}

static bool run_in_shuttle(const Deployment *deployment, const char *script, FILE *input,
                           FILE *output, Error *error) {
    unsigned tag;
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return error_errno(error, "cannot name a pod");
    cJSON *spec = stored_spec(deployment, error);
    if (!spec)
        return false;
    char name[sizeof(Name) + 16];
    snprintf(name, sizeof name, "%s-%08x", manifest_name(deployment, PART_SHUTTLE).text, tag);
    cJSON *pod = manifest_object(deployment, "v1", "Pod", PART_SHUTTLE);
    json_set_text(pod, "metadata.name", name);
    json_set(pod, "spec", spec);
    log_line(deployment->log, "starting the pod %s to reach the run's volume", name);
    bool ok = kubectl_send(deployment, WORDS("create"), pod, error) &&
              await_start(deployment, name, error) &&
              run_in(deployment, name, script, input, output, error);
    dismiss(deployment, name);
    cJSON_Delete(pod);
    return ok;
}

bool volume_run_script(const Deployment *deployment, const char *script, FILE *input, FILE *output,
                       Error *error) {
    cJSON *pods;
    if (!kubectl_get(deployment, "pods",
                     manifest_selector(deployment, ROLE_NAMES[ROLE_MANAGER]).text, &pods, error))
        return false;
    const cJSON *manager = json_find(pods, "items", "status.phase", "Running");
    bool ok = manager ? run_in(deployment, json_text(manager, "metadata.name"), script, input,
                               output, error)
                      : run_in_shuttle(deployment, script, input, output, error);
    cJSON_Delete(pods);
    return ok;
}
