#include "cli/deploy/ssh_target.h"

#include <string.h>

#include "base/memory.h"
#include "cli/deploy/description.h"
#include "cloud/deploy/host/manager_host.h"
#include "cloud/deploy/host/worker_access.h"
#include "cloud/ssh/address.h"

#define SSH_PREFIX "ssh://"

// It points into itself, so it must stay in its place.
typedef struct {
    const Call *call;
    const SshDeployOptions *options;
    cJSON *place;
    SshAddress address;
    ManagerHost host;
    HostStatus status;
    cJSON *description; // "train"; "workers", the host's threads; "hosts" as typed; "urls"
} HostVisit;

static const char *without_prefix(const char *address) {
    return address + (strncmp(address, SSH_PREFIX, strlen(SSH_PREFIX)) ? 0 : strlen(SSH_PREFIX));
}

// Use leave_host() whatever the result.
static bool visit_host(HostVisit *visit, const Deployment *deployment, bool must_exist,
                       Error *error) {
    const Call *call = deployment->options;
    const SshDeployOptions *options = call->settings;
    const char *name = deployment->experiment->name;
    *visit = (HostVisit){
        call, options, .place = options->host ? cJSON_CreateObject() : place_recall("ssh", name),
        .host = {{&options->ssh, &visit->address.target, deployment->stop}, name, deployment->log}};
    if (options->host)
        json_set_text(visit->place, "host", without_prefix(options->host));
    if (!visit->place)
        return error_set(error, ERROR_INPUT,
                         "this machine does not know where %s is; give --host [USER@]HOST[:PORT]",
                         name);
    if (!ssh_address_parse(json_text(visit->place, "host"), &visit->address, error))
        return error_prefix(error, "--host");
    if (strchr(json_text(visit->place, "host"), '?'))
        return error_set(error, ERROR_INPUT,
                         "--host takes no parameters; --workers N sets its threads");
    if (!ssh_options_check(&options->ssh, error) ||
        !manager_host_status(&visit->host, &visit->status, error))
        return false;
    return !must_exist || *visit->status.program ||
           error_set(error, ERROR_INPUT,
                     "%s has no experiment '%s'; `flipfarm deploy ssh up %s` makes one",
                     visit->address.target.host, name, name);
}

static void leave_host(HostVisit *visit) {
    host_status_free(&visit->status);
    cJSON_Delete(visit->place);
    cJSON_Delete(visit->description);
}

static bool add_host(void *hosts, const char *address, Error *error) {
    SshAddress parsed;
    if (!ssh_address_parse(address, &parsed, error))
        return false;
    json_add_text(hosts, NULL, address);
    return true;
}

static bool describe(const Call *call, cJSON *description, Error *error) {
    const SshDeployOptions *options = call->settings;
    if (call_given(call, "workers"))
        json_set_int(description, "workers", options->deploy.experiment.workers);
    const TextList *workers = &call->common.workers, *files = &options->ssh.hosts_files;
    if (workers->count + files->count == 0)
        return true;
    cJSON *hosts = cJSON_CreateArray();
    json_put(description, "hosts", hosts);
    for (size_t i = 0; i < workers->count; i++) {
        if (without_prefix(workers->items[i]) == workers->items[i])
            return error_set(error, ERROR_INPUT,
                             "--worker: a deployed manager takes only ssh:// workers; --workers N "
                             "sets the threads of its own host");
        if (!add_host(hosts, without_prefix(workers->items[i]), error))
            return error_prefix(error, "--worker");
    }
    for (size_t i = 0; i < files->count; i++)
        if (!ssh_hosts_visit(files->items[i], call->common.encoding, add_host, hosts, error))
            return error_prefix(error, "--hosts");
    return true;
}

static bool check_workers(const cJSON *description, Error *error) {
    return !json_get(description, "workers") || json_int(description, "workers") > 0 ||
           json_first(description, "hosts") ||
           error_set(error, ERROR_INPUT,
                     "with no threads on its host, the manager needs --worker or --hosts; `down` "
                     "stops it");
}

static bool render(const Deployment *deployment, Buffer *manifest, Error *error) {
    cJSON *description = description_new(deployment->options, NULL);
    bool ok = describe(deployment->options, description, error);
    description_print(description, manifest);
    return ok;
}

// A key that stays behind is of no use once the manager's host has forgotten its other half.
static void revoke_hosts(const HostVisit *visit, const cJSON *granted, const cJSON *kept) {
    const cJSON *old = json_first(granted, "hosts");
    for (Error error; old; old = old->next)
        if (cJSON_IsString(old) && !json_lists(kept, "hosts", old->valuestring) &&
            !worker_access_revoke(&visit->options->ssh, old->valuestring, visit->status.key,
                                  visit->call->stop, &error))
            log_line(visit->host.log,
                     "%s; take the line that ends in flipfarm-%s out of its ~/.ssh/authorized_keys",
                     error.message, visit->host.name);
}

static bool grant_hosts(const HostVisit *visit, Buffer *known_hosts, Error *error) {
    cJSON *urls = cJSON_CreateArray();
    json_put(visit->description, "urls", urls);
    bool ok = true;
    for (const cJSON *it = json_first(visit->description, "hosts"); ok && it; it = it->next) {
        Buffer url = {0};
        ok = worker_access_grant(&visit->options->ssh, cJSON_IsString(it) ? it->valuestring : "",
                                 visit->status.key, &url, known_hosts, visit->call->stop, error);
        json_add_text(urls, NULL, buffer_text(&url));
        buffer_free(&url);
    }
    return ok;
}

// With no worker at all, `train` plays on every core of the host.
static bool configure_and_start(const HostVisit *visit, Error *error) {
    cJSON *train = cJSON_Duplicate(json_get(visit->description, "train"), true);
    cJSON *workers = cJSON_AddArrayToObject(train, "worker");
    for (const cJSON *url = json_first(visit->description, "urls"); url; url = url->next)
        json_add(workers, NULL, cJSON_Duplicate(url, true));
    if (workers->child) {
        json_set_text(train, "ssh-key", "key");
        json_set_text(train, "known-hosts", "known_hosts");
        json_set_text(train, "ssh-config", "/dev/null");
    }
    int threads = json_int(visit->description, "workers");
    if (threads > 0)
        json_add_text(workers, NULL, path_format("threads:%d", threads).text);
    bool ok = manager_host_put(&visit->host, "description.json", visit->description, error) &&
              manager_host_put(&visit->host, "train.json", train, error) &&
              manager_host_start(&visit->host, "any", error);
    cJSON_Delete(train);
    return ok;
}

static bool deploy(HostVisit *visit, FILE *seed, Error *error) {
    bool has_hosts = json_first(visit->description, "hosts");
    if (!manager_host_prepare(&visit->host, has_hosts, &visit->status, error))
        return false;
    place_remember("ssh", visit->host.name, visit->place, visit->host.log);
    const cJSON *before = visit->status.description;
    Buffer known_hosts = {0};
    bool ok = grant_hosts(visit, &known_hosts, error) &&
              manager_host_install(&visit->host, &visit->status, seed,
                                   json_get(visit->description, "train"), error);
    revoke_hosts(visit, ok ? before : visit->description, ok ? visit->description : before);
    ok = ok &&
         manager_host_run(&visit->host, WORDS("put", "known_hosts", buffer_text(&known_hosts)),
                          (RemoteCall){0}, error) &&
         configure_and_start(visit, error);
    buffer_free(&known_hosts);
    return ok;
}

static bool up(const Deployment *deployment, Error *error) {
    HostVisit visit;
    bool ok = visit_host(&visit, deployment, false, error);
    if (ok) {
        visit.description = description_new(visit.call, visit.status.description);
        ok = describe(visit.call, visit.description, error) &&
             check_workers(visit.description, error);
    }
    FILE *seed = deployment->seed;
    ok = ok && manager_host_offer_seed(&visit.host, &visit.status, &seed, error) &&
         (seed || description_check_run(visit.description, visit.status.run, error));
    bool is_as_asked = ok && host_is_training(&visit.status) &&
                       !call_given(visit.call, "worker-program") &&
                       cJSON_Compare(visit.description, visit.status.description, true);
    ok = ok && (is_as_asked || deploy(&visit, seed, error));
    leave_host(&visit);
    return ok;
}

static bool status(const Deployment *deployment, ContainerList *containers, Error *error) {
    HostVisit visit;
    bool ok = visit_host(&visit, deployment, true, error);
    if (ok) {
        host_status_report(&visit.status, containers, deployment->report);
        snprintf(containers->items[0].name, sizeof containers->items[0].name, "%s",
                 visit.address.target.host);
    }
    leave_host(&visit);
    return ok;
}

static bool scale(const Deployment *deployment, int workers, Error *error) {
    HostVisit visit;
    bool ok = visit_host(&visit, deployment, true, error);
    if (ok && !(host_is_training(&visit.status) && json_get(visit.status.description, "train")))
        ok = error_set(error, ERROR_INPUT, "%s is not running; `up %s --workers %d` starts it",
                       visit.host.name, visit.host.name, workers);
    if (ok) {
        visit.description = cJSON_Duplicate(visit.status.description, true);
        json_set_int(visit.description, "workers", workers);
        ok = check_workers(visit.description, error) &&
             manager_host_run(&visit.host, WORDS("stop"), (RemoteCall){0}, error) &&
             configure_and_start(&visit, error);
    }
    leave_host(&visit);
    return ok;
}

static bool run_action(const Deployment *deployment, const char *const *words, FILE *out,
                       Error *error) {
    HostVisit visit;
    bool ok = visit_host(&visit, deployment, true, error) &&
              manager_host_run(&visit.host, words, (RemoteCall){.output_file = out}, error);
    leave_host(&visit);
    return ok;
}

static bool logs(const Deployment *deployment, Role role, FILE *out, Error *error) {
    (void)role;
    return run_action(deployment, WORDS("logs", deployment->follow ? "follow" : "all"), out, error);
}

static bool fetch(const Deployment *deployment, FILE *archive, Error *error) {
    return run_action(deployment, WORDS("pack"), archive, error);
}

static bool down(const Deployment *deployment, Error *error) {
    HostVisit visit;
    bool ok = visit_host(&visit, deployment, false, error) &&
              manager_host_run(&visit.host, WORDS("down"), (RemoteCall){0}, error);
    if (ok)
        revoke_hosts(&visit, visit.status.description, NULL);
    if (ok && deployment->delete_data) {
        ok = manager_host_run(&visit.host, WORDS("remove"), (RemoteCall){0}, error);
        if (ok)
            place_forget("ssh", visit.host.name);
    }
    leave_host(&visit);
    return ok;
}

const DeployTarget SSH_TARGET = {render, up, status, scale, logs, fetch, down, .is_host = true};
