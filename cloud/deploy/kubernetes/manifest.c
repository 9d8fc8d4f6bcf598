#include "cloud/deploy/kubernetes/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/json.h"
#include "cloud/deploy/kubernetes/options.h"
#include "cloud/deploy/kubernetes/pod_options.h"

#define NAME_LABEL "app.kubernetes.io/name"
#define INSTANCE_LABEL "app.kubernetes.io/instance"

enum { MANAGER_RETRIES = 20, EXIT_BAD_INPUT = 2, SHUTTLE_SECONDS = 6 * 3600 };

Name manifest_name(const Deployment *deployment, const char *part) {
    Name name;
    snprintf(name.text, sizeof name.text, "flipfarm-%s-%s", deployment->experiment->name, part);
    return name;
}

Name manifest_selector(const Deployment *deployment, const char *part) {
    Name name;
    snprintf(name.text, sizeof name.text,
             "--selector=" NAME_LABEL "=flipfarm," INSTANCE_LABEL "=%s%s%s",
             deployment->experiment->name, part ? "," PART_LABEL "=" : "", part ? part : "");
    return name;
}

static cJSON *labels_of(const Deployment *deployment, const char *part) {
    cJSON *labels = cJSON_CreateObject();
    cJSON_AddStringToObject(labels, NAME_LABEL, "flipfarm");
    cJSON_AddStringToObject(labels, INSTANCE_LABEL, deployment->experiment->name);
    cJSON_AddStringToObject(labels, PART_LABEL, part);
    return labels;
}

static cJSON *object_of(const char *version, const char *kind) {
    cJSON *object = cJSON_CreateObject();
    json_set_text(object, "apiVersion", version);
    json_set_text(object, "kind", kind);
    return object;
}

cJSON *manifest_object(const Deployment *deployment, const char *version, const char *kind,
                       const char *part) {
    const KubernetesOptions *options = deployment->options;
    cJSON *object = object_of(version, kind);
    json_set_text(object, "metadata.name", manifest_name(deployment, part).text);
    if (options->namespace)
        json_set_text(object, "metadata.namespace", options->namespace);
    json_set(object, "metadata.labels", labels_of(deployment, part));
    return object;
}

static cJSON *array_of(const char *text) {
    return cJSON_CreateStringArray(&text, 1);
}

// What the "restricted" pod-security profile asks, and a read-only root.
static void restrict_pod(cJSON *spec) {
    json_set_bool(spec, "automountServiceAccountToken", false);
    json_set_bool(spec, "enableServiceLinks", false);
    cJSON *security = json_object(spec, "securityContext");
    json_set_bool(security, "runAsNonRoot", true);
    json_set_int(security, "runAsUser", IMAGE_USER);
    json_set_int(security, "runAsGroup", IMAGE_USER);
    json_set_int(security, "fsGroup", IMAGE_USER);
    json_set_text(security, "fsGroupChangePolicy", "OnRootMismatch");
    json_set_text(security, "seccompProfile.type", "RuntimeDefault");
    security = json_object(pod_container(spec), "securityContext");
    json_set_bool(security, "allowPrivilegeEscalation", false);
    json_set_bool(security, "readOnlyRootFilesystem", true);
    json_set(security, "capabilities.drop", array_of("ALL"));
}

static void set_command(cJSON *container, const Deployment *deployment, Role role) {
    Name redis = manifest_name(deployment, ROLE_NAMES[ROLE_REDIS]);
    // A Deployment restarts whatever exits, so workers wait when the run has ended.
    cJSON *words = experiment_command(deployment->experiment, role, redis.text, true);
    cJSON *command = cJSON_AddArrayToObject(container, "command");
    for (const cJSON *word = words->child; word; word = word->next)
        cJSON_AddItemToArray(command, pod_literal(word->valuestring));
    cJSON_Delete(words);
}

static void add_password(cJSON *spec, const Deployment *deployment, const char *variable) {
    cJSON *source = json_object(pod_add_variable(spec, variable), "valueFrom.secretKeyRef");
    json_set_text(source, "name", manifest_name(deployment, PART_PASSWORD).text);
    json_set_text(source, "key", "password");
}

static void add_probe(cJSON *container, const char *kind, Role role) {
    cJSON *probe = json_object(container, kind);
    json_set(probe, "exec.command", experiment_health_check(role));
    json_set_int(probe, "periodSeconds", role == ROLE_REDIS ? 5 : 30);
    json_set_int(probe, "timeoutSeconds", role == ROLE_REDIS ? 5 : 20);
    json_set_int(probe, "failureThreshold", 6);
}

static void set_limits(cJSON *container, const Resources *resources) {
    char amount[32];
    snprintf(amount, sizeof amount, "%.0fm", resources->cpus * 1000);
    if (resources->cpus > 0)
        json_set_text(container, "resources.limits.cpu", amount);
    snprintf(amount, sizeof amount, "%" PRIu64 "Mi", resources->memory_bytes >> 20);
    if (resources->memory_bytes > 0)
        json_set_text(container, "resources.limits.memory", amount);
}

// Kubernetes takes a limit for the request too, so a default goes only where there is neither.
static void set_default_resources(cJSON *container, Role role) {
    static const char *const KINDS[] = {"cpu", "memory"};
    static const char *const AMOUNTS[ROLE_COUNT][2] = {
        [ROLE_REDIS] = {"100m", "256Mi"},
        [ROLE_MANAGER] = {"1", "1Gi"},
        [ROLE_WORKER] = {"1", "256Mi"},
    };
    cJSON *requests = json_object(container, "resources.requests");
    const cJSON *limits = json_get(container, "resources.limits");
    for (int i = 0; i < 2; i++)
        if (!json_get(requests, KINDS[i]) && !json_get(limits, KINDS[i]))
            json_set_text(requests, KINDS[i], AMOUNTS[role][i]);
    // Without a limit, each worker would start a thread for every core of its node.
    if (role == ROLE_WORKER && !json_get(limits, "cpu"))
        json_set_text(container, "resources.limits.cpu", json_text(requests, "cpu"));
}

static bool mount_data(cJSON *spec, const Deployment *deployment, Role role, Error *error) {
    const KubernetesOptions *options = deployment->options;
    const char *source = role == ROLE_MANAGER ? options->data_volume : "empty";
    char claim[sizeof(Name) + sizeof "claim:"];
    snprintf(claim, sizeof claim, "claim:%s", manifest_name(deployment, PART_DATA).text);
    if (source && strncmp(source, "secret:", strlen("secret:")) == 0)
        return error_set(error, ERROR_INPUT, "--data-volume: a Secret cannot be written to");
    return pod_mount(spec, DATA_FOLDER, source ? source : claim, error) ||
           error_prefix(error, "--data-volume");
}

static bool add_pod(cJSON *workload, const Deployment *deployment, Role role, Error *error) {
    const Experiment *experiment = deployment->experiment;
    json_set(workload, "spec.template.metadata.labels", labels_of(deployment, ROLE_NAMES[role]));
    cJSON *spec = json_object(workload, "spec.template.spec");
    cJSON *container = json_append(spec, "containers");
    json_set_text(container, "name", ROLE_NAMES[role]);
    json_set_text(container, "image", experiment_image(experiment, role));
    set_command(container, deployment, role);
    json_set_text(container, "workingDir", DATA_FOLDER);
    json_set_text(container, "terminationMessagePolicy", "FallbackToLogsOnError");
    json_set_text(pod_add_variable(spec, "HOME"), "value", "/tmp");
    const char *inherited = getenv(PASSWORD_VARIABLE);
    if (experiment_has_redis(experiment) || experiment->redis_password_file.path ||
        (inherited && *inherited))
        add_password(spec, deployment, PASSWORD_VARIABLE);
    add_probe(container, "readinessProbe", role);
    if (role == ROLE_REDIS) {
        add_password(spec, deployment, REDIS_CLI_PASSWORD_VARIABLE);
        add_probe(container, "livenessProbe", role);
    }
    restrict_pod(spec);
    set_limits(container, &experiment->resources[role]);
    if (!mount_data(spec, deployment, role, error) || !pod_mount(spec, "/tmp", "empty", error) ||
        !pod_apply_options(spec, role, deployment->options, error))
        return false;
    set_default_resources(container, role);
    return true;
}

static bool add_deployment(cJSON *items, const Deployment *deployment, Role role, Error *error) {
    cJSON *object = manifest_object(deployment, "apps/v1", "Deployment", ROLE_NAMES[role]);
    cJSON_AddItemToArray(items, object);
    json_set_int(object, "spec.replicas", role == ROLE_REDIS ? 1 : deployment->experiment->workers);
    json_set(object, "spec.selector.matchLabels", labels_of(deployment, ROLE_NAMES[role]));
    // Two servers behind one Service would split the pool.
    if (role == ROLE_REDIS)
        json_set_text(object, "spec.strategy.type", "Recreate");
    return add_pod(object, deployment, role, error);
}

static bool add_redis(cJSON *items, const Deployment *deployment, Error *error) {
    cJSON *service = manifest_object(deployment, "v1", "Service", ROLE_NAMES[ROLE_REDIS]);
    cJSON_AddItemToArray(items, service);
    json_set(service, "spec.selector", labels_of(deployment, ROLE_NAMES[ROLE_REDIS]));
    cJSON *port = json_append(service, "spec.ports");
    json_set_text(port, "name", "redis");
    json_set_int(port, "port", REDIS_PORT);
    return add_deployment(items, deployment, ROLE_REDIS, error);
}

// An eviction costs no retry, and wrong settings are not tried again.
static void set_retries(cJSON *job) {
    json_set_int(job, "spec.backoffLimit", MANAGER_RETRIES);
    json_set_text(job, "spec.template.spec.restartPolicy", "Never");
    cJSON *rule = json_append(job, "spec.podFailurePolicy.rules");
    json_set_text(rule, "action", "Ignore");
    cJSON *condition = json_append(rule, "onPodConditions");
    json_set_text(condition, "type", "DisruptionTarget");
    json_set_text(condition, "status", "True");
    rule = json_append(job, "spec.podFailurePolicy.rules");
    json_set_text(rule, "action", "FailJob");
    json_set_text(rule, "onExitCodes.operator", "In");
    json_set(rule, "onExitCodes.values", cJSON_CreateIntArray((const int[]){EXIT_BAD_INPUT}, 1));
}

static void stamp_job(cJSON *job) {
    char *text = cJSON_PrintUnformatted(json_get(job, "spec"));
    json_set_text(job, JOB_HASH, hash_text(hash_of(text, strlen(text))).text);
    free(text);
}

static cJSON *claim_of(const Deployment *deployment) {
    const KubernetesOptions *options = deployment->options;
    cJSON *claim = manifest_object(deployment, "v1", "PersistentVolumeClaim", PART_DATA);
    json_set(claim, "spec.accessModes", array_of("ReadWriteOnce"));
    json_set_text(claim, "spec.resources.requests.storage",
                  options->storage ? options->storage : "10Gi");
    if (options->storage_class)
        json_set_text(claim, "spec.storageClassName", options->storage_class);
    return claim;
}

// The manager's pod, asleep. It ends by itself if nobody is left to delete it.
static cJSON *shuttle_of(const Deployment *deployment, const cJSON *job) {
    cJSON *spec = cJSON_Duplicate(json_get(job, "spec.template.spec"), true);
    cJSON *container = pod_container(spec);
    cJSON_DeleteItemFromObjectCaseSensitive(container, "readinessProbe");
    cJSON_DeleteItemFromObjectCaseSensitive(container, "envFrom");
    cJSON_DeleteItemFromObjectCaseSensitive(container, "env");
    json_set_text(pod_add_variable(spec, "HOME"), "value", "/tmp");
    json_set(container, "command", cJSON_CreateStringArray(WORDS("sleep", "infinity"), 2));
    json_set_text(container, "resources.requests.cpu", "10m");
    json_set_int(spec, "activeDeadlineSeconds", SHUTTLE_SECONDS);
    json_set_int(spec, "terminationGracePeriodSeconds", 1);
    char *text = cJSON_PrintUnformatted(spec);
    cJSON *map = manifest_object(deployment, "v1", "ConfigMap", PART_SHUTTLE);
    json_set_text(map, "data.spec", text);
    free(text);
    cJSON_Delete(spec);
    return map;
}

bool manifest_build(const Deployment *deployment, Manifest *manifest, Error *error) {
    const KubernetesOptions *options = deployment->options;
    *manifest = (Manifest){
        .claim = options->data_volume ? NULL : claim_of(deployment),
        .services = object_of("v1", "List"),
        .job = manifest_object(deployment, "batch/v1", "Job", ROLE_NAMES[ROLE_MANAGER]),
    };
    if (options->data_volume && (options->storage || options->storage_class))
        return error_set(error, ERROR_INPUT,
                         "--storage and --storage-class describe the experiment's own claim, which "
                         "--data-volume replaces");
    cJSON *items = cJSON_AddArrayToObject(manifest->services, "items");
    if ((experiment_has_redis(deployment->experiment) && !add_redis(items, deployment, error)) ||
        !add_deployment(items, deployment, ROLE_WORKER, error) ||
        !add_pod(manifest->job, deployment, ROLE_MANAGER, error))
        return false;
    set_retries(manifest->job);
    stamp_job(manifest->job);
    manifest->shuttle = shuttle_of(deployment, manifest->job);
    return true;
}

void manifest_free(Manifest *manifest) {
    cJSON_Delete(manifest->claim);
    cJSON_Delete(manifest->shuttle);
    cJSON_Delete(manifest->services);
    cJSON_Delete(manifest->job);
}

void manifest_format(const Manifest *manifest, Buffer *text) {
    cJSON *list = cJSON_Duplicate(manifest->services, true);
    cJSON *items = json_get(list, "items");
    if (manifest->claim)
        cJSON_AddItemToArray(items, cJSON_Duplicate(manifest->claim, true));
    cJSON_AddItemToArray(items, cJSON_Duplicate(manifest->job, true));
    cJSON_AddItemToArray(items, cJSON_Duplicate(manifest->shuttle, true));
    char *printed = cJSON_Print(list);
    buffer_printf(text, "%s\n", printed);
    free(printed);
    cJSON_Delete(list);
}
