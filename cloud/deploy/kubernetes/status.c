#include "cloud/deploy/kubernetes/status.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "cloud/deploy/kubernetes/kubectl.h"
#include "cloud/deploy/kubernetes/manifest.h"

enum { QUOTED_BYTES = 240 };

static void set_state(Container *container, const char *state) {
    snprintf(container->state, sizeof container->state, "%s", state);
}

// Adds a clause. Messages come from containers and the cluster, so they are kept to one plain line.
static void explain(Container *container, const char *text) {
    size_t used = strlen(container->detail);
    if (*text)
        snprintf(container->detail + used, sizeof container->detail - used, "%s%s",
                 used ? "; " : "", text);
    for (char *at = container->detail; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    for (used = strlen(container->detail); used && container->detail[used - 1] == ' '; used--)
        container->detail[used - 1] = '\0';
}

const cJSON *status_condition(const cJSON *object, const char *type) {
    const cJSON *condition = json_find(object, "status.conditions", "type", type);
    return json_is(condition, "status", "True") ? condition : NULL;
}

cJSON *status_warnings(const Deployment *deployment) {
    cJSON *events;
    Error ignored;
    kubectl_get(deployment, "events", "--field-selector=type=Warning", &events, &ignored);
    return events;
}

static const cJSON *first_item(const cJSON *list) {
    return cJSON_GetArrayItem(json_get(list, "items"), 0);
}

static const char *last_warning(const cJSON *events, const cJSON *object) {
    const cJSON *last = NULL;
    for (const cJSON *event = first_item(events); event; event = event->next)
        if (json_is(event, "involvedObject.uid", json_text(object, "metadata.uid")) &&
            strcmp(json_text(event, "lastTimestamp"), json_text(last, "lastTimestamp")) >= 0)
            last = event;
    return json_text(last, "message");
}

static void explain_exit(Container *container, const cJSON *end) {
    if (!end)
        return;
    char text[96];
    if (json_is(end, "reason", "OOMKilled"))
        snprintf(text, sizeof text, "it ran out of memory: raise --%s-memory",
                 ROLE_NAMES[container->role]);
    else
        snprintf(text, sizeof text, "it exited with code %d", json_int(end, "exitCode"));
    explain(container, text);
    // The message is the end of its log, and the cause comes last.
    const char *message = json_text(end, "message");
    explain(container, message + strlen(message) - MIN(strlen(message), (size_t)QUOTED_BYTES));
}

static void explain_wait(Container *container, const cJSON *pod, const cJSON *waiting,
                         const cJSON *events) {
    const cJSON *scheduled = json_find(pod, "status.conditions", "type", "PodScheduled");
    const char *message = json_text(waiting, "message");
    if (json_is(scheduled, "status", "False")) {
        explain(container, "no node can take it");
        message = json_text(scheduled, "message");
    } else if (strstr(json_text(waiting, "reason"), "Image")) {
        explain(container, "its image cannot be pulled: check --image, --push and --pull-secret");
    } else if (waiting) {
        explain(container, json_text(waiting, "reason"));
    } else {
        explain(container, json_get(pod, "spec.nodeName") ? "waiting for its node to start it"
                                                          : "waiting for a node");
    }
    explain(container, *message ? message : last_warning(events, pod));
}

void status_of_pod(const cJSON *pod, const cJSON *events, Container *container) {
    const cJSON *status =
        json_find(pod, "status.containerStatuses", "name",
                  json_text(cJSON_GetArrayItem(json_get(pod, "spec.containers"), 0), "name"));
    const cJSON *ended = json_get(status, "state.terminated");
    const cJSON *earlier = json_get(status, "lastState.terminated");
    snprintf(container->name, sizeof container->name, "%s", json_text(pod, "metadata.name"));
    container->restarts = json_int(status, "restartCount");
    if (json_get(pod, "metadata.deletionTimestamp")) {
        set_state(container, "stopping");
    } else if (json_is(pod, "status.phase", "Succeeded")) {
        set_state(container, "finished");
    } else if (json_is(pod, "status.phase", "Failed")) {
        set_state(container, "failed");
        explain(container, json_text(pod, "status.message"));
        explain_exit(container, ended);
    } else if (ended || json_is(status, "state.waiting.reason", "CrashLoopBackOff")) {
        set_state(container, "crashing");
        explain_exit(container, ended ? ended : earlier);
    } else if (json_get(status, "state.running")) {
        set_state(container, "running");
        explain(container, cJSON_IsTrue(json_get(status, "ready")) ? "healthy" : "not ready");
        if (earlier)
            explain(container, "restarted");
        explain_exit(container, earlier);
    } else {
        set_state(container, "pending");
        explain_wait(container, pod, json_get(status, "state.waiting"), events);
    }
}

typedef struct {
    const Deployment *deployment;
    const cJSON *objects, *events; // Lists
    ContainerList *containers;
} Survey;

static bool is_pod_of(const cJSON *object, Role role) {
    const cJSON *part =
        cJSON_GetObjectItemCaseSensitive(json_get(object, "metadata.labels"), PART_LABEL);
    return json_is(object, "kind", "Pod") && cJSON_IsString(part) &&
           strcmp(part->valuestring, ROLE_NAMES[role]) == 0;
}

static const cJSON *find_part(const Survey *survey, const char *part) {
    return json_find(survey->objects, "items", "metadata.name",
                     manifest_name(survey->deployment, part).text);
}

static Container *add_row(const Survey *survey, Role role, const cJSON *object) {
    Container *container = containers_add(survey->containers);
    container->role = role;
    snprintf(container->name, sizeof container->name, "%s", json_text(object, "metadata.name"));
    return container;
}

// Pods that a quota or a security profile refuses never exist, so their Deployment gets a row.
static void list_replicas(const Survey *survey, Role role) {
    const cJSON *owner = find_part(survey, ROLE_NAMES[role]);
    int missing = json_int(owner, "spec.replicas");
    for (const cJSON *pod = first_item(survey->objects); pod; pod = pod->next)
        if (is_pod_of(pod, role)) {
            status_of_pod(pod, survey->events, add_row(survey, role, pod));
            missing--;
        }
    if (missing <= 0)
        return;
    Container *container = add_row(survey, role, owner);
    set_state(container, "pending");
    snprintf(container->detail, sizeof container->detail, "%d of %d pods not created yet", missing,
             json_int(owner, "spec.replicas"));
    explain(container, json_text(status_condition(owner, "ReplicaFailure"), "message"));
}

// Among the manager's pods that have failed, or among the others.
static const cJSON *newest_manager(const Survey *survey, bool failed) {
    const cJSON *newest = NULL;
    for (const cJSON *pod = first_item(survey->objects); pod; pod = pod->next)
        if (is_pod_of(pod, ROLE_MANAGER) && json_is(pod, "status.phase", "Failed") == failed &&
            strcmp(json_text(pod, "metadata.creationTimestamp"),
                   json_text(newest, "metadata.creationTimestamp")) >= 0)
            newest = pod;
    return newest;
}

static void list_manager(const Survey *survey) {
    const cJSON *job = find_part(survey, ROLE_NAMES[ROLE_MANAGER]);
    if (!job)
        return;
    const cJSON *live = newest_manager(survey, false);
    const cJSON *pod = live ? live : newest_manager(survey, true);
    Container *container = add_row(survey, ROLE_MANAGER, job);
    if (pod)
        status_of_pod(pod, survey->events, container);
    container->restarts = json_int(job, "status.failed");
    if (status_condition(job, "Complete")) {
        set_state(container, "finished");
    } else if (status_condition(job, "Failed")) {
        set_state(container, "failed");
        container->restarts = MAX(container->restarts - 1, 0);
        explain(container, "it is not tried again until the next up");
    } else if (!pod) {
        set_state(container, "pending");
        explain(container, "its pod is not created yet");
        explain(container, last_warning(survey->events, job));
    } else if (!live) {
        set_state(container, "crashing");
    } else if (json_is(pod, "status.phase", "Pending")) {
        const cJSON *claim = find_part(survey, PART_DATA);
        if (json_is(claim, "status.phase", "Pending")) {
            explain(container, "its claim has no volume yet (see --storage-class)");
            explain(container, last_warning(survey->events, claim));
        }
    }
}

bool status_list(const Deployment *deployment, ContainerList *containers, Error *error) {
    cJSON *objects;
    if (!kubectl_get(deployment, "pods,deployments,jobs,persistentvolumeclaims",
                     manifest_selector(deployment, NULL).text, &objects, error))
        return false;
    cJSON *events = objects ? status_warnings(deployment) : NULL;
    Survey survey = {deployment, objects, events, containers};
    list_replicas(&survey, ROLE_REDIS);
    list_manager(&survey);
    list_replicas(&survey, ROLE_WORKER);
    cJSON_Delete(events);
    cJSON_Delete(objects);
    return true;
}
