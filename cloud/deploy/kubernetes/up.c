#include "cloud/deploy/kubernetes/up.h"

#include <openssl/evp.h>

#include "base/json.h"
#include "base/memory.h"
#include "cloud/deploy/kubernetes/kubectl.h"
#include "cloud/deploy/kubernetes/manifest.h"
#include "cloud/deploy/kubernetes/options.h"
#include "cloud/deploy/kubernetes/status.h"
#include "cloud/deploy/kubernetes/volume_access.h"

#define SECRET_ORIGIN "metadata.annotations.flipfarm/origin"
#define SECRET_ID "spec.template.metadata.annotations.flipfarm/password-id"
#define CLAIM_SIZE "spec.resources.requests.storage"

static bool get_part(const Deployment *deployment, const char *kind, const char *part,
                     cJSON **found, Error *error) {
    return kubectl_get(deployment, kind, manifest_name(deployment, part).text, found, error);
}

// The server judges everything before anything changes. A Job's pod cannot be edited, so the new
// Job is tried under another name.
static bool rehearse(const Deployment *deployment, const Manifest *manifest, Error *error) {
    cJSON *list = cJSON_Duplicate(manifest->services, true);
    cJSON *job = cJSON_Duplicate(manifest->job, true);
    json_set_text(job, "metadata.name", manifest_name(deployment, "rehearsal").text);
    cJSON_AddItemToArray(json_get(list, "items"), job);
    Deployment quiet = *deployment;
    quiet.log = (Log){0};
    bool ok = kubectl_send(&quiet, WORDS("apply", "--dry-run=server"), list, error);
    cJSON_Delete(list);
    return ok || error_prefix(error, "nothing was changed");
}

// Of an existing claim only the size can change, and it does only on request.
static bool keep_claim(const Deployment *deployment, const cJSON *claim, Error *error) {
    const KubernetesOptions *options = deployment->options;
    cJSON *old;
    if (!get_part(deployment, "persistentvolumeclaim", PART_DATA, &old, error))
        return false;
    bool ok = true;
    if (!old) {
        ok = kubectl_send(deployment, WORDS("create"), claim, error);
    } else if (options->storage_class &&
               !json_is(old, "spec.storageClassName", options->storage_class)) {
        ok = error_set(error, ERROR_INPUT,
                       "--storage-class: the run's claim already has the class '%s'; leave the "
                       "option out, or use another name",
                       json_text(old, "spec.storageClassName"));
    } else if (options->storage && !json_is(old, CLAIM_SIZE, options->storage)) {
        json_set_text(old, CLAIM_SIZE, options->storage);
        ok = kubectl_send(deployment, WORDS("replace"), old, error) ||
             error_prefix(error, "--storage: a claim can only grow, once it has a volume and if "
                                 "its class allows it");
    }
    cJSON_Delete(old);
    return ok;
}

static cJSON *secret_of(const Deployment *deployment, const Buffer *password) {
    char *encoded = memory_new(password->size / 3 + 2, 4);
    EVP_EncodeBlock((unsigned char *)encoded, password->data, (int)password->size);
    cJSON *secret = manifest_object(deployment, "v1", "Secret", PART_PASSWORD);
    json_set_text(secret, SECRET_ORIGIN,
                  experiment_has_redis(deployment->experiment) ? "generated" : "file");
    json_set_text(secret, "data.password", encoded);
    free(encoded);
    return secret;
}

static bool still_serves(const cJSON *old, const cJSON *secret) {
    return json_is(old, SECRET_ORIGIN, json_text(secret, SECRET_ORIGIN)) &&
           (json_is(old, SECRET_ORIGIN, "generated") ||
            json_is(old, "data.password", json_text(secret, "data.password")));
}

// Pods read the password when they start. They name its Secret's id, so a new one replaces them.
static void stamp_pods(Manifest *manifest, const cJSON *secret) {
    const char *id = json_text(secret, "metadata.uid");
    json_set_text(manifest->job, SECRET_ID, id);
    for (cJSON *item = json_get(manifest->services, "items")->child; item; item = item->next)
        if (json_is(item, "kind", "Deployment"))
            json_set_text(item, SECRET_ID, id);
}

// Not `apply`, which would copy the password into an annotation.
static bool keep_password(const Deployment *deployment, Manifest *manifest, const Buffer *password,
                          Error *error) {
    Name name = manifest_name(deployment, PART_PASSWORD);
    if (password->size == 0)
        return kubectl_delete(deployment, "secret", name.text, error);
    cJSON *secret = secret_of(deployment, password);
    cJSON *stored;
    bool ok = kubectl_get(deployment, "secret", name.text, &stored, error);
    if (ok && !still_serves(stored, secret)) {
        ok = !stored || kubectl_delete(deployment, "secret", name.text, error);
        cJSON_Delete(stored);
        stored = NULL;
        ok = ok && kubectl_send(deployment, WORDS("create"), secret, error) &&
             kubectl_get(deployment, "secret", name.text, &stored, error);
    }
    stamp_pods(manifest, stored);
    cJSON_Delete(stored);
    cJSON_Delete(secret);
    return ok;
}

// An unchanged Job stays, running or finished. Otherwise the old manager is gone before the new
// one starts, since a run takes only one.
static bool start_manager(const Deployment *deployment, const cJSON *job, Error *error) {
    cJSON *old;
    if (!get_part(deployment, "job", ROLE_NAMES[ROLE_MANAGER], &old, error))
        return false;
    bool stays = json_is(old, JOB_HASH, json_text(job, JOB_HASH)) &&
                 json_is(old, SECRET_ID, json_text(job, SECRET_ID)) &&
                 !status_condition(old, "Failed") && !json_get(old, "metadata.deletionTimestamp");
    bool ok =
        stays ||
        ((!old || kubectl_delete(deployment, "job", json_text(job, "metadata.name"), error)) &&
         kubectl_send(deployment, WORDS("create"), job, error));
    cJSON_Delete(old);
    return ok;
}

static bool prepare_data(const Deployment *deployment, const Manifest *manifest, Error *error) {
    return (!manifest->claim || keep_claim(deployment, manifest->claim, error)) &&
           kubectl_send(deployment, WORDS("apply"), manifest->shuttle, error) &&
           (!deployment->seed ||
            volume_run_script(deployment, SEED_SCRIPT, deployment->seed, NULL, error));
}

static bool drop_unused_redis(const Deployment *deployment, Error *error) {
    return experiment_has_redis(deployment->experiment) ||
           kubectl_delete(deployment, "deployments,services",
                          manifest_selector(deployment, ROLE_NAMES[ROLE_REDIS]).text, error);
}

static void store(cJSON *map, const char *path, const cJSON *object) {
    char *text = cJSON_PrintUnformatted(object);
    json_set_text(map, path, text);
    free(text);
}

static bool remember(const Deployment *deployment, const Manifest *manifest, Error *error) {
    cJSON *map = manifest_object(deployment, "v1", "ConfigMap", PART_DESCRIPTION);
    store(map, "data.services", manifest->services);
    store(map, "data.job", manifest->job);
    bool ok = kubectl_send(deployment, WORDS("apply"), map, error);
    cJSON_Delete(map);
    return ok;
}

// Workers that are still there keep the number that `scale` gave them.
static bool up_as_before(const Deployment *deployment, const cJSON *map, Error *error) {
    cJSON *services = cJSON_Parse(json_text(map, "data.services"));
    cJSON *job = cJSON_Parse(json_text(map, "data.job"));
    cJSON *workers = json_find(services, "items", "metadata.name",
                               manifest_name(deployment, ROLE_NAMES[ROLE_WORKER]).text);
    cJSON *live = NULL;
    bool ok = (workers && job) ||
              error_set(error, ERROR_INPUT, "the ConfigMap %s is damaged; give the options again",
                        json_text(map, "metadata.name"));
    ok = ok && get_part(deployment, "deployment", ROLE_NAMES[ROLE_WORKER], &live, error);
    if (live)
        json_set_int(workers, "spec.replicas", json_int(live, "spec.replicas"));
    ok = ok && kubectl_send(deployment, WORDS("apply"), services, error) &&
         start_manager(deployment, job, error);
    cJSON_Delete(live);
    cJSON_Delete(job);
    cJSON_Delete(services);
    return ok;
}

static bool up_as_described(const Deployment *deployment, Error *error) {
    Manifest manifest;
    Buffer password = {0};
    bool ok =
        manifest_build(deployment, &manifest, error) &&
        experiment_password(deployment->experiment, &password, error) &&
        rehearse(deployment, &manifest, error) && prepare_data(deployment, &manifest, error) &&
        keep_password(deployment, &manifest, &password, error) &&
        remember(deployment, &manifest, error) &&
        kubectl_send(deployment, WORDS("apply"), manifest.services, error) &&
        start_manager(deployment, manifest.job, error) && drop_unused_redis(deployment, error);
    buffer_free(&password);
    manifest_free(&manifest);
    return ok;
}

bool kubernetes_up(const Deployment *deployment, Error *error) {
    cJSON *map = NULL;
    if (!deployment->described && !get_part(deployment, "configmap", PART_DESCRIPTION, &map, error))
        return false;
    bool ok = map ? up_as_before(deployment, map, error) : up_as_described(deployment, error);
    cJSON_Delete(map);
    return ok;
}
