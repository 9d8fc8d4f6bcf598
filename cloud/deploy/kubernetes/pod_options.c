#include "cloud/deploy/kubernetes/pod_options.h"

#include <string.h>

#include "base/json.h"
#include "base/memory.h"

cJSON *pod_container(const cJSON *spec) {
    return cJSON_GetArrayItem(json_get(spec, "containers"), 0);
}

cJSON *pod_literal(const char *text) {
    Buffer escaped = {0};
    for (; *text; text++)
        buffer_put(&escaped, *text == '$' ? "$$" : text, *text == '$' ? 2 : 1);
    cJSON *literal = cJSON_CreateString(buffer_text(&escaped));
    buffer_free(&escaped);
    return literal;
}

cJSON *pod_add_variable(cJSON *spec, const char *name) {
    cJSON *container = pod_container(spec);
    cJSON *older = json_find(container, "env", "name", name);
    cJSON_Delete(cJSON_DetachItemViaPointer(json_get(container, "env"), older));
    cJSON *variable = json_append(container, "env");
    json_set_text(variable, "name", name);
    return variable;
}

// What follows "PREFIX:", or NULL.
static const char *after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] == ':' ? text + length + 1 : NULL;
}

static bool set_nfs(cJSON *volume, const char *address) {
    const char *colon = strstr(address, ":/");
    if (!colon || colon == address)
        return false;
    char *server = memory_copy_text(address);
    server[colon - address] = '\0';
    json_set_text(volume, "nfs.server", server);
    json_set_text(volume, "nfs.path", colon + 1);
    free(server);
    return true;
}

static bool set_source(cJSON *volume, const char *source) {
    const char *claim = after(source, "claim"), *secret = after(source, "secret");
    const char *host = after(source, "host"), *nfs = after(source, "nfs");
    if (strcmp(source, "empty") == 0) {
        json_object(volume, "emptyDir");
    } else if (claim && *claim) {
        json_set_text(volume, "persistentVolumeClaim.claimName", claim);
    } else if (secret && *secret) {
        json_set_text(volume, "secret.secretName", secret);
    } else if (host && *host == '/') {
        json_set_text(volume, "hostPath.path", host);
        // A folder that the kubelet made would belong to root.
        json_set_text(volume, "hostPath.type", "Directory");
    } else {
        return nfs && set_nfs(volume, nfs);
    }
    return true;
}

bool pod_mount(cJSON *spec, const char *folder, const char *source, Error *error) {
    if (*folder != '/')
        return error_set(error, ERROR_INPUT, "the folder must start with /");
    if (json_find(pod_container(spec), "volumeMounts", "mountPath", folder))
        return error_set(error, ERROR_INPUT,
                         "that folder already has a volume (--data-volume sets the run's)");
    char name[32];
    snprintf(name, sizeof name, "volume-%d", cJSON_GetArraySize(json_get(spec, "volumes")));
    cJSON *mount = json_append(pod_container(spec), "volumeMounts");
    json_set_text(mount, "name", name);
    json_set_text(mount, "mountPath", folder);
    cJSON *volume = json_append(spec, "volumes");
    json_set_text(volume, "name", name);
    return set_source(volume, source) ||
           error_set(error, ERROR_INPUT,
                     "expected claim:NAME, nfs:SERVER:/PATH, host:/PATH, secret:NAME or empty");
}

// An option's value without its role, cut at the first '='. Without one, `value` is NULL.
typedef struct {
    char *key, *value;
} Pair;

static bool add_volume(cJSON *spec, Pair pair, Error *error) {
    return pod_mount(spec, pair.key, pair.value, error);
}

static bool add_variable(cJSON *spec, Pair pair, Error *error) {
    if (strcmp(pair.key, PASSWORD_VARIABLE) == 0)
        return error_set(error, ERROR_INPUT,
                         "a password would show in manifests; use --redis-password-file");
    json_set(pod_add_variable(spec, pair.key), "value", pod_literal(pair.value));
    return true;
}

static char *cut(char *text, char separator) {
    char *at = strchr(text, separator);
    if (!at)
        return NULL;
    *at = '\0';
    return at + 1;
}

static bool add_toleration(cJSON *spec, Pair pair, Error *error) {
    const char *effect = cut(pair.value ? pair.value : pair.key, ':');
    if (effect && strcmp(effect, "NoSchedule") != 0 && strcmp(effect, "PreferNoSchedule") != 0 &&
        strcmp(effect, "NoExecute") != 0)
        return error_set(error, ERROR_INPUT,
                         "the effect must be NoSchedule, PreferNoSchedule or NoExecute");
    cJSON *toleration = json_append(spec, "tolerations");
    json_set_text(toleration, "key", pair.key);
    json_set_text(toleration, "operator", pair.value ? "Equal" : "Exists");
    if (pair.value)
        json_set_text(toleration, "value", pair.value);
    if (effect)
        json_set_text(toleration, "effect", effect);
    return true;
}

typedef enum { VALUE_NEEDED, VALUE_ALLOWED, VALUE_REFUSED } ValueRule;

// Without `add`, a pair joins the object at `path`, and a bare name the array there, as `key`.
typedef struct {
    const char *option;
    bool (*add)(cJSON *spec, Pair pair, Error *error);
    const char *path, *key;
    ValueRule value;
    bool in_container;
} Rule;

static const Rule RULES[] = {
    {"volume", .add = add_volume},
    {"env", .add = add_variable},
    {"toleration", .add = add_toleration, .value = VALUE_ALLOWED},
    {"request", .path = "resources.requests", .in_container = true},
    {"limit", .path = "resources.limits", .in_container = true},
    {"node-selector", .path = "nodeSelector"},
    {"secret", .path = "envFrom", .key = "secretRef.name", .value = VALUE_REFUSED,
     .in_container = true},
    {"pull-secret", .path = "imagePullSecrets", .key = "name", .value = VALUE_REFUSED},
};

static bool apply_pair(cJSON *spec, const Rule *rule, Pair pair, Error *error) {
    bool unknown_role = rule->value != VALUE_ALLOWED && strchr(pair.key, ':');
    if (!*pair.key || unknown_role || rule->value == (pair.value ? VALUE_REFUSED : VALUE_NEEDED))
        return error_set(error, ERROR_INPUT, "expected [redis:|manager:|worker:]%s",
                         option_find(KUBERNETES_OPTIONS, rule->option)->value);
    if (rule->add)
        return rule->add(spec, pair, error);
    cJSON *parent = rule->in_container ? pod_container(spec) : spec;
    if (rule->key)
        json_set_text(json_append(parent, rule->path), rule->key, pair.key);
    else
        json_put(json_object(parent, rule->path), pair.key, cJSON_CreateString(pair.value));
    return true;
}

static bool apply_item(cJSON *spec, const Rule *rule, const char *item, Error *error) {
    char *key = memory_copy_text(item);
    bool ok = apply_pair(spec, rule, (Pair){key, cut(key, '=')}, error);
    // The value is left out, since a variable's may be a password.
    if (!ok)
        error_prefix(error, "--%s '%.200s'", rule->option, key);
    free(key);
    return ok;
}

static bool is_for_all(const char *item) {
    for (int role = 0; role < ROLE_COUNT; role++)
        if (after(item, ROLE_NAMES[role]))
            return false;
    return true;
}

// A role's own items come last, so that they override those for every role.
static bool apply_list(cJSON *spec, Role role, const Rule *rule, const TextList *list,
                       Error *error) {
    for (size_t i = 0; i < list->count; i++)
        if (is_for_all(list->items[i]) && !apply_item(spec, rule, list->items[i], error))
            return false;
    for (size_t i = 0; i < list->count; i++) {
        const char *own = after(list->items[i], ROLE_NAMES[role]);
        if (own && !apply_item(spec, rule, own, error))
            return false;
    }
    return true;
}

bool pod_apply_options(cJSON *spec, Role role, const KubernetesOptions *options, Error *error) {
    for (const Rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
        const void *list =
            (const char *)options + option_find(KUBERNETES_OPTIONS, rule->option)->offset;
        if (!apply_list(spec, role, rule, list, error))
            return false;
    }
    return true;
}
