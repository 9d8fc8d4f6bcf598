// `flipfarm clean`: remove cached weights and uploaded worker programs.
#include "cloud/ssh/scripts/clean.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/args/command.h"
#include "cli/output/json.h"
#include "cloud/ssh/address.h"

static const char PREFIX[] = "ssh://";

typedef struct {
    const Call *call;
    cJSON *hosts;
    int failures;
} Cleaning;

static void report(Cleaning *cleaning, const char *name, Removed removed, const Error *failure) {
    cJSON *host = cJSON_CreateObject();
    json_add_text(host, "name", name);
    json_add_count(host, "files", removed.files);
    json_add_count(host, "bytes", removed.bytes);
    json_add_text(host, "error", failure ? failure->message : NULL);
    json_add(cleaning->hosts, NULL, host);
    cleaning->failures += failure != NULL;
    if (failure)
        log_line(console_log(cleaning->call->console), "%s: %s", name, failure->message);
    else if (!cleaning->call->common.json)
        console_print(stdout, "%s: removed %" PRIu64 " file%s, %.1f MiB\n", name, removed.files,
                      removed.files == 1 ? "" : "s", (double)removed.bytes / (1 << 20));
}

static bool add_address(void *addresses, const char *text, Error *error) {
    SshAddress address;
    if (!ssh_address_parse(text, &address, error))
        return false;
    text_list_add(addresses, memory_copy_text(text));
    return true;
}

static bool list_addresses(const Call *call, TextList *addresses, Error *error) {
    for (size_t i = 0; i < call->common.workers.count; i++) {
        const char *name = call->common.workers.items[i];
        if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
            return error_set(error, ERROR_INPUT,
                             "--worker: only ssh:// hosts can be cleaned from here; for another "
                             "kind, run flipfarm clean where the worker ran");
        if (!add_address(addresses, name + strlen(PREFIX), error))
            return error_prefix(error, "--worker");
    }
    const SshOptions *options = call->settings;
    for (size_t i = 0; i < options->hosts_files.count; i++)
        if (!ssh_hosts_visit(options->hosts_files.items[i], call->common.encoding, add_address,
                             addresses, error))
            return error_prefix(error, "--hosts");
    return true;
}

// A host that fails does not stop the others.
static bool clean_hosts(Cleaning *cleaning, TextList addresses, Error *error) {
    const Call *call = cleaning->call;
    if (!ssh_options_check(call->settings, error))
        return false;
    for (size_t i = 0; i < addresses.count && !*call->stop; i++) {
        SshAddress address;
        Removed removed = {0};
        Error failure;
        bool ok = ssh_address_parse(addresses.items[i], &address, &failure) &&
                  clean_host(&(RemoteHost){call->settings, &address.target, call->stop}, &removed,
                             &failure);
        report(cleaning, path_format("%s%s", PREFIX, addresses.items[i]).text, removed,
               ok ? NULL : &failure);
    }
    return true;
}

static bool clean_all(Cleaning *cleaning, Error *error) {
    TextList addresses = {0};
    bool ok = list_addresses(cleaning->call, &addresses, error);
    if (ok && addresses.count > 0) {
        ok = clean_hosts(cleaning, addresses, error);
    } else if (ok) {
        Removed removed = {0};
        bool cleaned = clean_here(cleaning->call->stop, &removed, error);
        report(cleaning, "this machine", removed, cleaned ? NULL : error);
    }
    for (size_t i = 0; i < addresses.count; i++)
        free((char *)addresses.items[i]);
    free(addresses.items);
    return ok;
}

static bool run(const Call *call, Error *error) {
    Cleaning cleaning = {call, .hosts = cJSON_CreateArray()};
    cJSON *result = cJSON_CreateObject();
    json_add(result, "hosts", cleaning.hosts);
    bool ok = clean_all(&cleaning, error);
    if (ok && call->common.json)
        json_print(result);
    else
        cJSON_Delete(result);
    if (*call->stop)
        return error_set(error, ERROR_INTERRUPTED, "stopped; run the command again to finish");
    return ok && (cleaning.failures == 0 ||
                  error_set(error, ERROR_SYSTEM, "%d of the hosts could not be cleaned",
                            cleaning.failures));
}

const Command clean_command = {
    .name = "clean",
    .summary = "Remove cached weights and uploaded worker programs",
    .details =
        "Cleans this machine, or with --worker or --hosts those SSH hosts instead. Runs and weight "
        "files are not touched, and whatever a worker needs later is sent again.",
    .ignores = "worker-program size seed evaluator",
    .settings_size = sizeof(SshOptions),
    .groups = {{.table = SSH_OPTIONS}},
    .examples =
        {
            {"clean", "This machine"},
            {"clean --worker ssh://box1 --worker ssh://box2", "Two hosts"},
        },
    .run = run,
};
