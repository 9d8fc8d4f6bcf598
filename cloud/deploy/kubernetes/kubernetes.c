#include "cloud/deploy/kubernetes/kubernetes.h"

#include "base/json.h"
#include "cloud/deploy/kubernetes/kubectl.h"
#include "cloud/deploy/kubernetes/manifest.h"
#include "cloud/deploy/kubernetes/status.h"
#include "cloud/deploy/kubernetes/up.h"
#include "cloud/deploy/kubernetes/volume_access.h"

static bool render(const Deployment *deployment, Buffer *text, Error *error) {
    Manifest manifest;
    bool ok = manifest_build(deployment, &manifest, error);
    if (ok)
        manifest_format(&manifest, text);
    manifest_free(&manifest);
    return ok;
}

static bool count_objects(const Deployment *deployment, const char *kinds, Role role, int *count,
                          Error *error) {
    cJSON *list;
    if (!kubectl_get(deployment, kinds, manifest_selector(deployment, ROLE_NAMES[role]).text, &list,
                     error))
        return false;
    *count = cJSON_GetArraySize(json_get(list, "items"));
    cJSON_Delete(list);
    return *count > 0 ||
           error_set(error, ERROR_INPUT,
                     "%s has no %s %s; bring it up first, or check --namespace and --context",
                     deployment->experiment->name, ROLE_NAMES[role], kinds);
}

static bool scale(const Deployment *deployment, int workers, Error *error) {
    char replicas[32];
    snprintf(replicas, sizeof replicas, "--replicas=%d", workers);
    Name name = manifest_name(deployment, ROLE_NAMES[ROLE_WORKER]);
    int count;
    return count_objects(deployment, "deployment", ROLE_WORKER, &count, error) &&
           kubectl_run(deployment,
                       (ToolCall){.words = WORDS("scale", "deployment", name.text, replicas)},
                       error);
}

static bool logs(const Deployment *deployment, Role role, FILE *out, Error *error) {
    int pods;
    if (!count_objects(deployment, "pods", role, &pods, error))
        return false;
    char streams[48];
    snprintf(streams, sizeof streams, "--max-log-requests=%d", 2 * pods);
    Name selector = manifest_selector(deployment, ROLE_NAMES[role]);
    // With a selector, kubectl would show only ten lines, and stop at a pod that has not started.
    const char *const *words = WORDS("logs", selector.text, "--tail=-1", "--ignore-errors", streams,
                                     pods > 1 ? "--prefix=true" : "--prefix=false",
                                     deployment->follow ? "--follow=true" : "--follow=false");
    return kubectl_run(
        deployment, (ToolCall){.words = words, .output_file = out, .log = deployment->log}, error);
}

static bool fetch(const Deployment *deployment, FILE *archive, Error *error) {
    return volume_run_script(deployment, PACK_SCRIPT, NULL, archive, error);
}

// Only what carries the experiment's labels is deleted, so never a user's own claim or Secret.
static bool down(const Deployment *deployment, Error *error) {
    Name all = manifest_selector(deployment, NULL);
    return kubectl_delete(deployment, "jobs,deployments,services", all.text, error) &&
           kubectl_delete(deployment,
                          deployment->delete_data ? "pods,secrets,configmaps,persistentvolumeclaims"
                                                  : "pods",
                          all.text, error);
}

const DeployTarget KUBERNETES_TARGET = {
    .render = render,
    .up = kubernetes_up,
    .status = status_list,
    .scale = scale,
    .logs = logs,
    .fetch = fetch,
    .down = down,
};
