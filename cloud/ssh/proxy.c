#include "cloud/ssh/proxy.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process/stderr_tail.h"
#include "cloud/ssh/openssh.h"

// Each jump quotes the command of the one before it, so commands grow quickly.
enum { MAX_JUMPS = 6, READ_BYTES = 1 << 16 };

typedef struct {
    Connection *connection;
    const SshOptions *options;
    int jumps;
} Route;

// For a value in which ssh fills in tokens.
static void put_literally(Buffer *value, const char *text) {
    for (; *text; text++)
        buffer_printf(value, "%s%c", *text == '%' ? "%" : "", *text);
}

// One of the arguments of a line of configuration.
static void put_argument(Buffer *value, const char *text, bool has_tokens) {
    buffer_printf(value, " \"");
    for (; *text; text++) {
        const char *escape = strchr("\"\\", *text) ? "\\" : *text == '%' && !has_tokens ? "%" : "";
        buffer_printf(value, "%s%c", escape, *text);
    }
    buffer_printf(value, "\"");
}

static void add_setting(Buffer *command, const char *keyword, Buffer *value) {
    command_add(command, "-o%s %s", keyword, buffer_text(value));
    buffer_free(value);
}

// Naming any key drops the usual files, so those are named too.
static void add_key(Buffer *command, const char *key_file, const SshConfig *config) {
    Buffer value = {0};
    put_argument(&value, key_file, false);
    add_setting(command, "IdentityFile", &value);
    for (const char *path = NULL; (path = ssh_config_next(config, "identityfile", path));) {
        put_argument(&value, path, true);
        add_setting(command, "IdentityFile", &value);
    }
}

static void add_known_hosts(Buffer *command, const char *first, const char *others) {
    Buffer value = {0};
    put_argument(&value, first, false);
    for (Path path; ssh_config_take_path(&others, &path);)
        put_argument(&value, path.text, false);
    add_setting(command, "UserKnownHostsFile", &value);
}

static bool compose_proxy(Route route, const SshConfig *config, Buffer *command, Error *error);

// ssh would not hand our options on to its own jumps, so it gets each as a ProxyCommand.
// NOLINTNEXTLINE(misc-no-recursion): MAX_JUMPS bounds it
static bool compose_ssh(Route route, const SshConfig *config, Buffer *command, Error *error) {
    const SshOptions *options = route.options;
    ssh_config_start_command(options, config->user, config->port, command);
    buffer_printf(command, " -oBatchMode=yes -oLogLevel=ERROR -oStrictHostKeyChecking=%s",
                  route.jumps > 0 && options->trust_new_hosts ? "accept-new" : "yes");
    if (options->key_file)
        add_key(command, options->key_file, config);
    // A jump host may be known from either file; the host itself, only from ours.
    if (options->known_hosts)
        add_known_hosts(command, options->known_hosts,
                        route.jumps > 0 ? ssh_config_get(config, "userknownhostsfile") : NULL);
    if (!ssh_config_get(config, "proxyjump"))
        return true;
    Buffer proxy = {0}, value = {0};
    bool ok = compose_proxy(route, config, &proxy, error);
    put_literally(&value, buffer_text(&proxy));
    add_setting(command, "ProxyCommand", &value);
    buffer_free(&proxy);
    return ok;
}

// [USER@]HOST[:PORT], as ssh prints the last jump; an address is in brackets.
static SshTarget parse_jump(char *text) {
    SshTarget jump = {0};
    char *at = strrchr(text, '@');
    if (at) {
        *at = 0;
        jump.user = text;
        text = at + 1;
    }
    jump.host = text + (*text == '[');
    char *end = strchrnul(text, *text == '[' ? ']' : ':'), *port = strchr(end, ':');
    jump.port = port ? (uint16_t)strtol(port + 1, NULL, 10) : 0;
    *end = 0;
    return jump;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_JUMPS bounds it
static bool compose_jump(Route route, const SshConfig *config, char *jumps, Buffer *command,
                         Error *error) {
    if (++route.jumps > MAX_JUMPS)
        return error_set(error, ERROR_INPUT,
                         "ProxyJump leads through more than %d hosts, or in a circle; give the "
                         "first jump host the line 'ProxyJump none'",
                         MAX_JUMPS);
    char *comma = strrchr(jumps, ',');
    if (comma)
        *comma = 0;
    SshTarget jump = parse_jump(comma ? comma + 1 : jumps);
    SshConfig its;
    bool ok = ssh_config_read(route.connection, route.options, &jump, comma ? jumps : NULL, &its,
                              error) &&
              compose_ssh(route, &its, command, error);
    command_add(command, "-W[%s]:%d", config->host, config->port);
    buffer_printf(command, " --");
    command_add(command, "%s", jump.host);
    ssh_config_free(&its);
    return ok;
}

// Appends a shell's command, or nothing for a direct connection.
// NOLINTNEXTLINE(misc-no-recursion): MAX_JUMPS bounds it
static bool compose_proxy(Route route, const SshConfig *config, Buffer *command, Error *error) {
    const char *given = ssh_config_get(config, "proxycommand");
    if (given && ssh_config_is(config, "proxyusefdpass", "yes"))
        return error_set(error, ERROR_INPUT,
                         "ProxyUseFdpass is not supported; use a ProxyCommand that carries the "
                         "connection on its input and output");
    if (given)
        return ssh_config_expand(config, given, NULL, command, error);
    given = ssh_config_get(config, "proxyjump");
    if (!given || !*given)
        return true;
    Buffer jumps = {0};
    bool ok = ssh_config_expand(config, given, NULL, &jumps, error) &&
              compose_jump(route, config, (char *)jumps.data, command, error);
    buffer_free(&jumps);
    return ok;
}

bool proxy_compose_ssh(Connection *connection, const SshOptions *options, const SshConfig *config,
                       Buffer *command, Error *error) {
    return compose_ssh((Route){connection, options, 0}, config, command, error);
}

bool proxy_start(Proxy *proxy, Connection *connection, const SshOptions *options,
                 const SshConfig *config, Error *error) {
    Buffer command = {0};
    buffer_printf(&command, "exec ");
    size_t bare = command.size;
    bool ok = compose_proxy((Route){connection, options, 0}, config, &command, error);
    if (ok && command.size > bare) {
        char *shell = getenv("SHELL");
        char *argv[] = {shell && *shell ? shell : "/bin/sh", "-c", (char *)command.data, NULL};
        ok = proxy->running = child_start_on_socket(&proxy->child, argv, error);
        proxy->jumps = !ssh_config_get(config, "proxycommand");
    }
    buffer_free(&command);
    return ok;
}

void proxy_listen(Proxy *proxy) {
    uint8_t bytes[READ_BYTES];
    ssize_t size = proxy->running ? read(proxy->child.errors, bytes, sizeof bytes) : 0;
    if (size > 0)
        stderr_tail_add(&proxy->errors, bytes, (size_t)size);
}

void proxy_explain(Proxy *proxy, Error *error) {
    if (!proxy->running || error->kind == ERROR_INTERRUPTED)
        return;
    proxy_listen(proxy);
    error_set(error, openssh_tells_of_refusal(&proxy->errors) ? ERROR_INPUT : error->kind,
              "%s, by way of its %s", error->message, proxy->jumps ? "ProxyJump" : "ProxyCommand");
    stderr_tail_explain(&proxy->errors, error);
    if (proxy->jumps && strstr(buffer_text(&proxy->errors), "host key is known for"))
        error_set(error, error->kind, "%s Add --trust-new-hosts to record the jump host's key",
                  error->message);
}

void proxy_end(Proxy *proxy) {
    if (proxy->running)
        child_end(&proxy->child);
    buffer_free(&proxy->errors);
}
