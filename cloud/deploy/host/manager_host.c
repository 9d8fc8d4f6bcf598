#include "cloud/deploy/host/manager_host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/process/words.h"
#include "cloud/deploy/host/bundle.h"

static const char SCRIPT[] = {
#include "cloud/deploy/host/manager.sh.inc"
};

// The lines have been cut apart.
static const char *value_of(const HostStatus *status, const char *key) {
    size_t length = strlen(key);
    for (const char *line = buffer_text(&status->printed); line < status->text;
         line += strlen(line) + 1)
        if (strncmp(line, key, length) == 0 && line[length] == ' ')
            return line + length + 1;
    return "";
}

void host_status_parse(HostStatus *status, Buffer printed) {
    static const char TEXT[] = "\ntext\n";
    host_status_free(status);
    buffer_printf(&printed, "%s", strstr(buffer_text(&printed), TEXT) ? "" : TEXT);
    char *lines = (char *)printed.data, *mark = strstr(lines, TEXT);
    *status = (HostStatus){printed, .text = mark ? mark + strlen(TEXT) : strchr(lines, 0)};
    for (char *at = lines; at < status->text; at++)
        *at = *at == '\n' ? 0 : *at;
    status->system = value_of(status, "system");
    status->program = value_of(status, "program/hash");
    status->state = value_of(status, "state");
    status->hook = value_of(status, "hook");
    status->key = value_of(status, "key.pub");
    status->error = value_of(status, "error");
    status->restarts = (uint16_t)strtol(value_of(status, "restarts"), NULL, 10);
    status->is_active = *value_of(status, "active");
    status->retires = *value_of(status, "retires");
    status->description = json_parse_text(value_of(status, "description.json"));
    status->run = json_parse_text(value_of(status, "run"));
}

void host_status_free(HostStatus *status) {
    buffer_free(&status->printed);
    cJSON_Delete(status->description);
    cJSON_Delete(status->run);
    *status = (HostStatus){0};
}

bool host_is_training(const HostStatus *status) {
    return status->is_active && strcmp(status->state, "running") == 0;
}

void host_status_report(const HostStatus *status, ContainerList *containers, DeployReport *report) {
    json_add(report->json, "run",
             status->run ? cJSON_Duplicate(status->run, true) : cJSON_CreateNull());
    if (*status->text)
        buffer_printf(&report->text, "\n%s", status->text);
    const char *state = status->state, *detail = "";
    if (!*state || (strcmp(state, "running") == 0 && !status->is_active))
        state = "stopped";
    if (strcmp(state, "stopped") == 0)
        detail = "`up` starts it";
    else if (strcmp(state, "failed") == 0 || (host_is_training(status) && status->restarts > 0 &&
                                              json_is(status->run, "state", "not running")))
        detail = status->error;
    else if (host_is_training(status) && strcmp(status->hook, "none") == 0)
        detail =
            "repeat `up` after a reboot, since the host has neither cron nor lingering systemd "
            "users";
    Container *manager = containers_add(containers);
    manager->role = ROLE_MANAGER;
    manager->restarts = status->restarts;
    snprintf(manager->state, sizeof manager->state, "%s", state);
    snprintf(manager->detail, sizeof manager->detail, "%s", detail);
}

bool manager_host_run(const ManagerHost *host, const char *const *words, RemoteCall call,
                      Error *error) {
    Buffer script = {0};
    buffer_printf(&script, "set -- ");
    words_quote(&script, host->name);
    for (; *words; words++) {
        buffer_printf(&script, " ");
        words_quote(&script, *words);
    }
    buffer_printf(&script, "\n%s", SCRIPT);
    call.script = buffer_text(&script);
    bool ok = remote_run(&host->remote, &call, error) ||
              error_prefix(error, "%s", host->remote.target->host);
    buffer_free(&script);
    return ok;
}

static bool run_for_status(const ManagerHost *host, const char *const *words, HostStatus *status,
                           Error *error) {
    Buffer printed = {0};
    bool ok = manager_host_run(host, words, (RemoteCall){.output = &printed}, error);
    host_status_parse(status, printed);
    return ok;
}

bool manager_host_status(const ManagerHost *host, HostStatus *status, Error *error) {
    return run_for_status(host, WORDS("status"), status, error);
}

bool manager_host_prepare(const ManagerHost *host, bool with_key, HostStatus *status,
                          Error *error) {
    struct utsname here;
    uname(&here);
    if (strcmp(status->system, path_format("Linux %s", here.machine).text) != 0)
        return error_set(error, ERROR_INPUT,
                         "%s runs %.80s, and the manager is this very program, for Linux %s; name "
                         "a host of that kind, or deploy from a machine like the host",
                         host->remote.target->host, status->system, here.machine);
    return run_for_status(host, WORDS("prepare", with_key ? "yes" : "no"), status, error);
}

static bool upload(const ManagerHost *host, const Bundle *bundle, Error *error) {
    log_line(host->log, "uploading flipfarm to %s", host->remote.target->host);
    FILE *archive = bundle_pack(bundle, SCRIPT, host->remote.stop, error);
    bool ok = archive && manager_host_run(host, WORDS("install", hash_text(bundle->hash).text),
                                          (RemoteCall){.input = archive}, error);
    if (archive)
        fclose(archive);
    return ok;
}

bool manager_host_offer_seed(const ManagerHost *host, const HostStatus *status, FILE **seed,
                             Error *error) {
    FILE *offered = *seed;
    if (!offered || !host_is_training(status))
        return true;
    *seed = NULL;
    return manager_host_run(host, WORDS("seed"), (RemoteCall){.input = offered}, error);
}

bool manager_host_install(const ManagerHost *host, const HostStatus *status, FILE *seed,
                          cJSON *train, Error *error) {
    Bundle bundle = {0};
    TextList workers = host->remote.options->programs;
    cJSON *paths = cJSON_CreateArray();
    for (size_t i = 0; i < workers.count; i++) {
        Path name = path_format("worker-%zu", i);
        bundle_add(&bundle, name.text, workers.items[i]);
        json_add_text(paths, NULL, path_format("program/%s", name.text).text);
    }
    json_put(train, "worker-program", paths);
    if (status->is_active)
        log_line(host->log, "stopping the manager");
    bool ok = bundle_gather(&bundle, SCRIPT, error) &&
              manager_host_run(host, WORDS("stop"), (RemoteCall){0}, error) &&
              (strcmp(status->program, hash_text(bundle.hash).text) == 0 ||
               upload(host, &bundle, error)) &&
              (!seed || manager_host_run(host, WORDS("seed"), (RemoteCall){.input = seed}, error));
    free(bundle.files);
    return ok;
}

bool manager_host_put(const ManagerHost *host, const char *file, const cJSON *object,
                      Error *error) {
    char *text = cJSON_PrintUnformatted(object);
    bool ok = manager_host_run(host, WORDS("put", file, text), (RemoteCall){0}, error);
    cJSON_free(text);
    return ok;
}

bool manager_host_start(const ManagerHost *host, const char *hook, Error *error) {
    log_line(host->log, "starting the manager, and waiting for its first worker");
    HostStatus status = {0};
    bool ok = run_for_status(host, WORDS("start", hook), &status, error);
    if (ok && strcmp(status.state, "finished") != 0 &&
        (!host_is_training(&status) || status.restarts > 0)) {
        manager_host_run(host, WORDS("stop"), (RemoteCall){0}, error);
        ok = error_set(error, ERROR_SYSTEM, "the manager failed: %s",
                       *status.error ? status.error : "`logs` shows what it printed");
    }
    host_status_free(&status);
    return ok;
}

void manager_host_put_boot_script(const char *name, const char *user, Buffer *script) {
    buffer_printf(script,
                  "#!/bin/sh\n"
                  "setsid setpriv --reuid=%s --regid=\"$(id -g %s)\" --init-groups --reset-env \\\n"
                  "    sh -c 'exec sh \"$HOME/.local/share/flipfarm/deploy/$0/program/manager.sh\" "
                  "\"$0\" supervise' %s \\\n"
                  "    </dev/null >/dev/null 2>&1 &\n",
                  user, user, name);
}
