#include "cloud/ssh/session.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/ssh/keys.h"
#include "cloud/ssh/tcp.h"

enum { TICK_MILLISECONDS = 100, LEAST_PATIENCE_SECONDS = 20 };

double session_patience(const Session *session) {
    return MAX(session->lease_seconds, LEAST_PATIENCE_SECONDS);
}

bool session_fail(const Session *session, const char *what, Error *error) {
    const char *cause = ssh_get_error(session->ssh);
    // libssh gives a stale errno's text for a socket that closed or timed out.
    if (!*cause || strncmp(cause, "Socket error", strlen("Socket error")) == 0)
        cause = "the host closed it or stopped answering";
    return error_set(error, ERROR_SYSTEM, "%s: %s", what, cause);
}

bool session_wait(Session *session, double limit, Error *error) {
    bool reads = line_has_room(session->line);
    bool writes = ssh_get_poll_flags(session->ssh) & SSH_WRITE_PENDING;
    struct pollfd wait = {.fd = reads ? ssh_get_fd(session->ssh) : -1,
                          .events = writes ? POLLIN | POLLOUT : POLLIN};
    line_wait(session->line, &wait, 1, TICK_MILLISECONDS);
    if (wait.revents & POLLIN)
        session->heard = clock_seconds();
    if (line_is_cut(session->line))
        return error_set(error, ERROR_INTERRUPTED, "stopped");
    return clock_seconds() - session->heard < limit ||
           error_set(error, ERROR_SYSTEM, "the host has been silent for %g seconds", limit);
}

// libssh expands % in a path.
static Buffer escape_path(const char *path) {
    Buffer escaped = {0};
    for (; *path; path++)
        buffer_printf(&escaped, "%s%c", *path == '%' ? "%" : "", *path);
    return escaped;
}

static bool session_set(Session *session, enum ssh_options_e option, const void *value) {
    return !value || ssh_options_set(session->ssh, option, value) == SSH_OK;
}

static bool session_read_config(Session *session) {
    const char *path = session->options->config;
    if (!path)
        return session->target->host_keys || ssh_options_parse_config(session->ssh, NULL) == 0;
    Buffer escaped = escape_path(path);
    bool ok = ssh_options_parse_config(session->ssh, buffer_text(&escaped)) == 0;
    buffer_free(&escaped);
    return ok;
}

static bool session_choose_host_keys(Session *session) {
    Buffer text = {0};
    bool ok = true;
    if (session->target->host_keys) {
        host_keys_list_algorithms(session->target->host_keys, &text);
        ok = session_set(session, SSH_OPTIONS_HOSTKEYS, buffer_text(&text));
    } else if (session->options->known_hosts) {
        text = escape_path(session->options->known_hosts);
        ok = session_set(session, SSH_OPTIONS_KNOWNHOSTS, buffer_text(&text));
    }
    buffer_free(&text);
    return ok;
}

// A configuration overwrites what was set before it, so the target and the options come after. It
// may not turn off the check of host keys.
static bool session_configure(Session *session, Error *error) {
    const SshTarget *target = session->target;
    if (!session_set(session, SSH_OPTIONS_HOST, target->host))
        return error_set(
            error, ERROR_INPUT,
            "libssh refuses '%s' as a host's name; use its address, or an alias with no underscore",
            target->host);
    bool ok = session_set(session, SSH_OPTIONS_USER, target->user) &&
              session_read_config(session) &&
              session_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false}) &&
              session_set(session, SSH_OPTIONS_USER, target->user) &&
              session_set(session, SSH_OPTIONS_PORT, target->port ? &target->port : NULL) &&
              session_set(session, SSH_OPTIONS_STRICTHOSTKEYCHECK, &(int){1}) &&
              session_choose_host_keys(session);
    return ok || error_set(error, ERROR_INPUT, "cannot use the SSH configuration: %s",
                           ssh_get_error(session->ssh));
}

// libssh's own connecting tries one address only, blocks on the name, and sets no time limit.
static bool session_reach(Session *session, Error *error) {
    char *text = NULL;
    if (ssh_options_get(session->ssh, SSH_OPTIONS_PROXYCOMMAND, &text) == SSH_OK) {
        ssh_string_free_char(text);
        return true;
    }
    unsigned port;
    if (ssh_options_get(session->ssh, SSH_OPTIONS_HOST, &text) != SSH_OK)
        return session_fail(session, "cannot connect", error);
    ssh_options_get_port(session->ssh, &port);
    session->socket = tcp_connect(session->line, text, (int)port, session->lease_seconds, error);
    ssh_string_free_char(text);
    if (session->socket < 0)
        return false;
    session->lent_socket = fcntl(session->socket, F_DUPFD_CLOEXEC, 0);
    if (session->lent_socket < 0)
        return error_errno(error, "cannot connect");
    return session_set(session, SSH_OPTIONS_FD, &session->lent_socket) ||
           session_fail(session, "cannot connect", error);
}

static bool session_shake_hands(Session *session, Error *error) {
    ssh_set_blocking(session->ssh, 0);
    session->heard = clock_seconds();
    int code;
    while ((code = ssh_connect(session->ssh)) == SSH_AGAIN)
        if (!session_wait(session, session_patience(session), error))
            return false;
    return code == SSH_OK || session_fail(session, "cannot set up an SSH connection", error);
}

static bool session_check_host(Session *session, Error *error) {
    if (session->target->host_keys)
        return host_key_check_pinned(session->ssh, session->target->host_keys, error);
    pthread_mutex_lock(session->known_hosts_lock);
    bool ok = host_key_check_known(session->ssh, session->options->trust_new_hosts, error);
    pthread_mutex_unlock(session->known_hosts_lock);
    return ok;
}

// With no key, offers the agent's and then those of the configuration and the usual files.
static bool session_offer(Session *session, ssh_key key, Error *error) {
    int code;
    while ((code = key ? ssh_userauth_publickey(session->ssh, NULL, key)
                       : ssh_userauth_publickey_auto(session->ssh, NULL, "")) == SSH_AUTH_AGAIN)
        if (!session_wait(session, session_patience(session), error))
            return false;
    if (code == SSH_AUTH_SUCCESS)
        return true;
    bool too_many = strstr(ssh_get_error(session->ssh), "Too many authentication failures");
    if (!too_many && (code == SSH_AUTH_ERROR || !ssh_is_connected(session->ssh)))
        return session_fail(session, "the connection broke while logging in", error);
    char *user = NULL;
    ssh_options_get(session->ssh, SSH_OPTIONS_USER, &user);
    error_set(
        error, ERROR_INPUT,
        "the host refused %s for the user %s; check the user and the host's authorized_keys%s",
        key ? "the key" : "every key", user ? user : "",
        key ? "" : ", and name a key with --ssh-key or give it to ssh-add");
    ssh_string_free_char(user);
    return false;
}

static bool session_log_in(Session *session, Error *error) {
    const SshTarget *target = session->target;
    const char *path = target->key_file ? target->key_file : session->options->key_file;
    if (!target->private_key && !path)
        return session_offer(session, NULL, error);
    ssh_key key = private_key_load(target->private_key, path, error);
    bool ok = key && session_offer(session, key, error);
    ssh_key_free(key);
    return ok;
}

bool session_open(Session *session, Error *error) {
    session->socket = session->lent_socket = -1;
    session->ssh = ssh_new();
    if (!session->ssh)
        return error_set(error, ERROR_SYSTEM, "cannot start libssh");
    if (!session_configure(session, error) || !session_reach(session, error) ||
        !session_shake_hands(session, error))
        return false;
    if (session_check_host(session, error) && session_log_in(session, error))
        return true;
    if (session->target->keep_trying)
        error->kind = ERROR_SYSTEM;
    return false;
}

static bool is_same_socket(int a, int b) {
    struct stat first, second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void session_close(Session *session) {
    if (session->ssh)
        ssh_disconnect(session->ssh);
    ssh_free(session->ssh);
    // Whether libssh closes a socket that it was given depends on its version and on how the
    // connection ended. If it did, the number may already be another thread's.
    if (is_same_socket(session->socket, session->lent_socket))
        close(session->lent_socket);
    if (session->socket >= 0)
        close(session->socket);
}
