#include "cloud/deploy/compose/manifest.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"

ComposeName compose_project(const Experiment *experiment) {
    ComposeName name;
    snprintf(name.text, sizeof name.text, "flipfarm-%s", experiment->name);
    return name;
}

ComposeName compose_volume(const Experiment *experiment) {
    ComposeName name;
    snprintf(name.text, sizeof name.text, "flipfarm-%s_data", experiment->name);
    return name;
}

// Compose would replace $NAME in any value.
static cJSON *literal(const char *text) {
    Buffer doubled = {0};
    for (; *text; text++)
        buffer_printf(&doubled, "%c%s", *text, *text == '$' ? "$" : "");
    cJSON *item = cJSON_CreateString(buffer_text(&doubled));
    buffer_free(&doubled);
    return item;
}

static void append(cJSON *object, const char *key, const char *text) {
    cJSON *array = cJSON_GetObjectItemCaseSensitive(object, key);
    cJSON_AddItemToArray(array ? array : cJSON_AddArrayToObject(object, key), literal(text));
}

// Deletes `words`.
static void append_words(cJSON *object, const char *key, cJSON *words) {
    for (const cJSON *word = words->child; word; word = word->next)
        append(object, key, word->valuestring);
    cJSON_Delete(words);
}

// `up` waits for the first check of Redis and of the manager, so theirs come often.
static void add_health_check(cJSON *service, Role role) {
    static const char *const INTERVALS[ROLE_COUNT] = {"2s", "3s", "30s"};
    cJSON *check = cJSON_AddObjectToObject(service, "healthcheck");
    append(check, "test", "CMD");
    append_words(check, "test", experiment_health_check(role));
    cJSON_AddStringToObject(check, "interval", INTERVALS[role]);
    cJSON_AddStringToObject(check, "timeout", "30s");
    cJSON_AddStringToObject(check, "start_period", "60s");
    cJSON_AddNumberToObject(check, "retries", 5);
}

static void add_limits(cJSON *service, const Resources *resources) {
    if (resources->cpus > 0)
        cJSON_AddNumberToObject(service, "cpus", resources->cpus);
    if (resources->memory_bytes > 0)
        json_set_format(service, "mem_limit", "%llu", (unsigned long long)resources->memory_bytes);
    json_set_format(service, "user", "%d:%d", IMAGE_USER, IMAGE_USER);
    cJSON_AddTrueToObject(service, "read_only");
    append(service, "cap_drop", "ALL");
    append(service, "security_opt", "no-new-privileges:true");
}

static void add_service(cJSON *services, const Experiment *experiment, Role role,
                        const char *password) {
    cJSON *service = cJSON_AddObjectToObject(services, ROLE_NAMES[role]);
    cJSON_AddItemToObject(service, "image", literal(experiment_image(experiment, role)));
    append_words(service, "entrypoint",
                 experiment_command(experiment, role, ROLE_NAMES[ROLE_REDIS], false));
    cJSON *environment = cJSON_AddObjectToObject(service, "environment");
    cJSON_AddStringToObject(environment, "HOME", "/tmp");
    if (!password || *password)
        cJSON_AddItemToObject(environment, PASSWORD_VARIABLE,
                              password ? literal(password) : cJSON_CreateNull());
    // The manager and the workers exit with code 0 when the run is finished.
    cJSON_AddStringToObject(service, "restart",
                            role == ROLE_REDIS ? "unless-stopped" : "on-failure");
    cJSON_AddStringToObject(service, "stop_grace_period", "30s");
    append(service, "tmpfs", "/tmp:mode=1777");
    if (role == ROLE_MANAGER)
        append(service, "volumes", "data:" DATA_FOLDER);
    else
        append(service, "tmpfs", DATA_FOLDER ":mode=1777");
    if (role == ROLE_WORKER)
        cJSON_AddNumberToObject(service, "scale", experiment->workers);
    if (role != ROLE_REDIS && experiment_has_redis(experiment)) {
        cJSON *needs = cJSON_AddObjectToObject(service, "depends_on");
        cJSON_AddStringToObject(cJSON_AddObjectToObject(needs, ROLE_NAMES[ROLE_REDIS]), "condition",
                                "service_healthy");
    }
    add_health_check(service, role);
    add_limits(service, &experiment->resources[role]);
}

cJSON *compose_manifest(const Experiment *experiment, const char *password) {
    cJSON *manifest = cJSON_CreateObject();
    cJSON *services = cJSON_AddObjectToObject(manifest, "services");
    for (int role = 0; role < ROLE_COUNT; role++)
        if (role != ROLE_REDIS || experiment_has_redis(experiment))
            add_service(services, experiment, (Role)role, password);
    cJSON *volumes = cJSON_AddObjectToObject(manifest, "volumes");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(volumes, "data"), "name",
                            compose_volume(experiment).text);
    return manifest;
}

// The length of a character that JSON allows in a string but YAML refuses or takes for a line
// break, or else 0.
static size_t yaml_special(const unsigned char *at, unsigned *code) {
    if (at[0] == 0x7f) {
        *code = at[0];
        return 1;
    }
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) {
        *code = at[1];
        return 2;
    }
    if (at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9)) {
        *code = 0x2000U | (at[2] & 0x3fU);
        return 3;
    }
    return 0;
}

// YAML also refuses the tabs that cJSON indents with. Tabs within strings are escaped already.
void compose_manifest_print(const cJSON *manifest, Buffer *text) {
    char *json = cJSON_Print(manifest);
    if (!json)
        memory_exhausted();
    for (size_t i = 0; json[i];) {
        unsigned code;
        size_t length = yaml_special((const unsigned char *)json + i, &code);
        if (length > 0)
            buffer_printf(text, "\\u%04x", code);
        else if (json[i] == '\t')
            buffer_printf(text, "%s", i > 0 && json[i - 1] == ':' ? " " : "  ");
        else
            buffer_put(text, json + i, 1);
        i += MAX(length, 1);
    }
    buffer_printf(text, "\n");
    cJSON_free(json);
}

cJSON *compose_service(const cJSON *manifest, Role role) {
    return json_member(json_get(manifest, "services"), ROLE_NAMES[role]);
}
