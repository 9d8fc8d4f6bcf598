#include "cloud/ssh/config.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process/stderr_tail.h"
#include "cloud/ssh/openssh.h"

enum { DEFAULT_PORT = 22, ACCOUNT_BYTES = 1 << 14 };

void ssh_config_start_command(const SshOptions *options, const char *user, int port,
                              Buffer *command) {
    buffer_printf(command, "ssh -T");
    if (options->config)
        command_add(command, "-F%s", options->config);
    if (user)
        command_add(command, "-l%s", user);
    if (port)
        command_add(command, "-p%d", port);
}

bool ssh_config_parse(const char *alias, Buffer printed, SshConfig *config, Error *error) {
    for (size_t i = 0; i < printed.size; i++)
        if (printed.data[i] == '\n')
            printed.data[i] = 0;
    *config = (SshConfig){.alias = alias, .lines = printed};
    config->host = ssh_config_get(config, "hostname");
    config->user = ssh_config_get(config, "user");
    const char *port = ssh_config_get(config, "port");
    config->port = port ? (uint16_t)strtol(port, NULL, 10) : 0;
    return (config->host && config->user && config->port) ||
           error_set(error, ERROR_INPUT, "ssh -G named no host, user and port; is it OpenSSH's?");
}

static bool explain_failure(const OpensshResult *result, Error *error) {
    // CanonicalizeHostname looks the name up.
    bool may_pass = result->code < 0 || strstr(buffer_text(&result->errors), "not resolve");
    error_set(error, may_pass ? ERROR_SYSTEM : ERROR_INPUT, "ssh cannot read its configuration");
    stderr_tail_explain(&result->errors, error);
    return false;
}

bool ssh_config_read(Connection *connection, const SshOptions *options, const SshTarget *target,
                     const char *jumps, SshConfig *config, Error *error) {
    *config = (SshConfig){0};
    Buffer command = {0};
    ssh_config_start_command(options, target->user, target->port, &command);
    if (jumps)
        command_add(&command, "-J%s", jumps);
    buffer_printf(&command, " -G --");
    command_add(&command, "%s", target->host);
    OpensshResult result = {0};
    bool ok = openssh_run(connection, &command, NULL, &result, error);
    if (!ok && error->kind == ERROR_INPUT)
        error_set(error, ERROR_INPUT, "%s; install OpenSSH's client (the package openssh-client)",
                  error->message);
    ok = ok && (result.code == 0 || explain_failure(&result, error));
    if (ok) {
        ok = ssh_config_parse(target->host, result.output, config, error);
        result.output = (Buffer){0};
    }
    openssh_result_free(&result);
    buffer_free(&command);
    return ok;
}

SshConfig ssh_config_of_target(const SshTarget *target) {
    return (SshConfig){.alias = target->host,
                       .host = target->host,
                       .user = target->user,
                       .port = target->port ? target->port : DEFAULT_PORT};
}

void ssh_config_free(SshConfig *config) {
    buffer_free(&config->lines);
}

const char *ssh_config_next(const SshConfig *config, const char *keyword, const char *previous) {
    const char *start = buffer_text(&config->lines), *end = start + config->lines.size;
    size_t length = strlen(keyword);
    for (const char *at = previous ? strchr(previous, 0) + 1 : start; at < end;
         at += strlen(at) + 1)
        if (strncmp(at, keyword, length) == 0 && at[length] == ' ')
            return at + length + 1;
    return NULL;
}

const char *ssh_config_get(const SshConfig *config, const char *keyword) {
    const char *value = ssh_config_next(config, keyword, NULL);
    return value && strcmp(value, "none") != 0 ? value : NULL;
}

bool ssh_config_is(const SshConfig *config, const char *keyword, const char *value) {
    const char *set = ssh_config_next(config, keyword, NULL);
    return set && strcmp(set, value) == 0;
}

// Like ssh, this goes by the list of accounts and not by $HOME.
typedef struct {
    Path name, home;
} Account;

static Account account_find(void) {
    struct passwd entry, *found = NULL;
    char texts[ACCOUNT_BYTES];
    getpwuid_r(getuid(), &entry, texts, sizeof texts, &found);
    return found ? (Account){path_format("%s", entry.pw_name), path_format("%s", entry.pw_dir)}
                 : (Account){0};
}

static Path path_from_home(const char *text) {
    return strncmp(text, "~/", 2) == 0 ? path_format("%s%s", account_find().home.text, text + 1)
                                       : path_format("%s", text);
}

static bool names_a_file(const char *start, const char *end) {
    Path path = path_from_home(path_format("%.*s", (int)(end - start), start).text);
    return path_exists(path.text) && !path_is_folder(path.text);
}

// ssh prints the list without its quotes, so a space may also be within a path.
bool ssh_config_take_path(const char **list, Path *path) {
    const char *start = *list;
    if (!start || !*start)
        return false;
    const char *end = strchrnul(start, ' ');
    while (*end && end[1] != '/' && end[1] != '~' && !names_a_file(start, end) &&
           !names_a_file(end + 1, strchrnul(end + 1, ' ')))
        end = strchrnul(end + 1, ' ');
    *path = path_from_home(path_format("%.*s", (int)(end - start), start).text);
    *list = *end ? end + 1 : end;
    return true;
}

static const char *token_find(const SshToken *tokens, char letter) {
    while (tokens && tokens->letter && tokens->letter != letter)
        tokens++;
    return tokens ? tokens->value : NULL;
}

bool ssh_config_expand(const SshConfig *config, const char *text, const SshToken *more, Buffer *out,
                       Error *error) {
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, sizeof machine - 1);
    Path short_machine = path_format("%.*s", (int)strcspn(machine, "."), machine);
    Path port = path_format("%d", config->port), uid = path_format("%u", (unsigned)getuid());
    Account account = account_find();
    const char *key_alias = ssh_config_get(config, "hostkeyalias");
    const SshToken tokens[] = {
        {'%', "%"},
        {'h', config->host},
        {'n', config->alias},
        {'p', port.text},
        {'r', config->user},
        {'k', key_alias ? key_alias : config->alias},
        {'d', account.home.text},
        {'u', account.name.text},
        {'i', uid.text},
        {'l', machine},
        {'L', short_machine.text},
        {0},
    };
    for (const char *at = text; *at; at++) {
        if (*at != '%') {
            buffer_put(out, at, 1);
            continue;
        }
        const char *value = token_find(more, *++at);
        value = value ? value : token_find(tokens, *at);
        if (!value)
            return error_set(error, ERROR_INPUT,
                             "cannot fill in %%%.1s in the SSH configuration's '%.200s'", at, text);
        buffer_printf(out, "%s", value);
    }
    return true;
}

bool ssh_config_expand_path(const SshConfig *config, const char *text, Path *path, Error *error) {
    Buffer filled = {0}, whole = {0};
    bool ok = ssh_config_expand(config, text, NULL, &filled, error);
    const char *at = buffer_text(&filled), *open, *close;
    for (; ok && (open = strstr(at, "${")) && (close = strchr(open, '}')); at = close + 1) {
        Path name = path_format("%.*s", (int)(close - open - 2), open + 2);
        const char *value = getenv(name.text);
        buffer_printf(&whole, "%.*s%s", (int)(open - at), at, value ? value : "");
        ok =
            value || error_set(error, ERROR_INPUT,
                               "the SSH configuration uses ${%.100s}, which is not set", name.text);
    }
    buffer_printf(&whole, "%s", at);
    *path = path_from_home(buffer_text(&whole));
    buffer_free(&filled);
    buffer_free(&whole);
    return ok;
}
