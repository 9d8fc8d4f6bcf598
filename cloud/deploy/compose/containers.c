#include "cloud/deploy/compose/containers.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cloud/deploy/compose/manifest.h"

enum { ATTEMPTS = 3, EXIT_STOPPED = 130 };

static void describe_state(const cJSON *state, Container *container) {
    const char *status = json_text(state, "Status");
    int code = json_int(state, "ExitCode");
    const char *word = status;
    if (strcmp(status, "running") == 0) {
        snprintf(container->detail, sizeof container->detail, "%s",
                 json_text(state, "Health.Status"));
    } else if (code != 0 && code != EXIT_STOPPED) {
        word = "failed";
        const char *cause = cJSON_IsTrue(json_get(state, "OOMKilled")) ? "out of memory"
                                                                       : json_text(state, "Error");
        snprintf(container->detail, sizeof container->detail, "exit code %d%s; %s", code,
                 strcmp(status, "restarting") == 0 ? ", restarting" : "",
                 *cause ? cause : "see its logs");
    } else if (strcmp(status, "exited") == 0) {
        word = code == 0 && container->role != ROLE_REDIS ? "finished" : "stopped";
    } else if (strcmp(status, "created") == 0) {
        word = "pending";
    }
    snprintf(container->state, sizeof container->state, "%s", word);
}

static void add_container(const cJSON *facts, ContainerList *list) {
    const char *service = cJSON_GetStringValue(
        json_member(json_get(facts, "Config.Labels"), "com.docker.compose.service"));
    const char *name = json_text(facts, "Name");
    for (int role = 0; role < ROLE_COUNT; role++) {
        if (!service || strcmp(service, ROLE_NAMES[role]) != 0)
            continue;
        Container *container = containers_add(list);
        container->role = (Role)role;
        container->restarts = json_int(facts, "RestartCount");
        snprintf(container->name, sizeof container->name, "%s", name + strspn(name, "/"));
        describe_state(json_get(facts, "State"), container);
    }
}

static bool inspect(const Deployment *deployment, Buffer *json, Error *error) {
    Buffer filter = {0};
    Buffer ids = {0};
    buffer_printf(&filter, "label=com.docker.compose.project=%s",
                  compose_project(deployment->experiment).text);
    bool ok = tool_run(&(ToolCall){.words = WORDS("docker", "ps", "--all", "--quiet", "--filter",
                                                  buffer_text(&filter)),
                                   .output = &ids,
                                   .stop = deployment->stop},
                       error);
    if (ok && ids.size > 0) {
        TextList words = {0};
        char *rest = NULL;
        for (char *id = strtok_r((char *)ids.data, "\n", &rest); id;
             id = strtok_r(NULL, "\n", &rest))
            text_list_add(&words, id);
        text_list_add(&words, NULL);
        ok = tool_run(&(ToolCall){WORDS("docker", "container", "inspect"), words.items,
                                  .output = json, .stop = deployment->stop},
                      error);
        free(words.items);
    }
    buffer_free(&filter);
    buffer_free(&ids);
    return ok;
}

static int compare_containers(const void *first, const void *second) {
    const Container *one = first, *other = second;
    return one->role != other->role ? (int)one->role - (int)other->role
                                    : strverscmp(one->name, other->name);
}

bool compose_containers(const Deployment *deployment, ContainerList *list, Error *error) {
    Buffer json = {0};
    bool ok = false;
    // A container may be removed between the listing and the inspection.
    for (int attempt = 0; !ok && attempt < ATTEMPTS; attempt++) {
        buffer_clear(&json);
        ok = inspect(deployment, &json, error);
    }
    cJSON *all = ok ? cJSON_Parse(buffer_text(&json)) : NULL;
    if (ok && json.size > 0 && !cJSON_IsArray(all))
        ok = error_set(error, ERROR_SYSTEM, "`docker container inspect` printed no JSON list");
    for (const cJSON *facts = ok && all ? all->child : NULL; facts; facts = facts->next)
        add_container(facts, list);
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_containers);
    cJSON_Delete(all);
    buffer_free(&json);
    return ok;
}
