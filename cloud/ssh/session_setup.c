#include "cloud/ssh/session_setup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/ssh/host_check.h"
#include "cloud/ssh/login.h"
#include "cloud/ssh/tcp.h"

static bool session_set(Session *session, enum ssh_options_e option, const void *value) {
    return !value || ssh_options_set(session->ssh, option, value) == SSH_OK;
}

// Pinned keys stand for a host that we made, of which the user's usual files know nothing.
static bool session_read_config(Session *session, Error *error) {
    const SshTarget *target = session->target;
    if (!target->host_keys || session->options->config)
        return ssh_config_read(session->connection, session->options, target, NULL,
                               &session->config, error);
    session->config = ssh_config_of_target(target);
    return true;
}

// libssh keeps those of each list that it has, and fails if that leaves none.
static bool session_limit_algorithms(Session *session, Error *error) {
    static const struct {
        const char *keyword;
        enum ssh_options_e option;
    } LISTS[] = {
        {"kexalgorithms", SSH_OPTIONS_KEY_EXCHANGE},
        {"ciphers", SSH_OPTIONS_CIPHERS_C_S},
        {"ciphers", SSH_OPTIONS_CIPHERS_S_C},
        {"macs", SSH_OPTIONS_HMAC_C_S},
        {"macs", SSH_OPTIONS_HMAC_S_C},
        {"pubkeyacceptedalgorithms", SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES},
        {"compression", SSH_OPTIONS_COMPRESSION},
    };
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        const char *list = ssh_config_get(&session->config, LISTS[i].keyword);
        if (!session_set(session, LISTS[i].option, list))
            return error_set(
                error, ERROR_INPUT,
                "libssh has none of the SSH configuration's %s (%.300s); allow another",
                LISTS[i].keyword, list);
    }
    return true;
}

static bool session_choose_host_keys(Session *session, const KnownHosts *known, Error *error) {
    Buffer list = {0};
    if (session->target->host_keys)
        host_keys_list_algorithms(session->target->host_keys, &list);
    else
        known_hosts_list_algorithms(known, &list);
    bool ok = session_set(session, SSH_OPTIONS_HOSTKEYS, buffer_text(&list));
    buffer_free(&list);
    return ok || error_set(error, ERROR_INPUT,
                           "libssh has none of the allowed host key algorithms; add one that is no "
                           "certificate, such as ssh-ed25519, to HostKeyAlgorithms");
}

static bool session_limit_keys(Session *session) {
    const SshConfig *config = &session->config;
    const char *rekey = ssh_config_get(config, "rekeylimit");
    char *rest = "";
    uint64_t bytes = rekey ? strtoull(rekey, &rest, 10) : 0;
    uint32_t seconds = (uint32_t)strtoul(rest, NULL, 10);
    bool ok = session_set(session, SSH_OPTIONS_REKEY_DATA, &bytes) &&
              session_set(session, SSH_OPTIONS_REKEY_TIME, &seconds);
#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 10, 0)
    const char *size = ssh_config_get(config, "requiredrsasize");
    const char *agent = ssh_config_get(config, "identityagent");
    if (agent && (*agent == '$' || strcmp(agent, "SSH_AUTH_SOCK") == 0))
        agent = getenv(agent + (*agent == '$'));
    int bits = size ? (int)strtol(size, NULL, 10) : 0;
    ok = ok && session_set(session, SSH_OPTIONS_RSA_MIN_SIZE, &bits) &&
         session_set(session, SSH_OPTIONS_IDENTITY_AGENT, agent && *agent ? agent : NULL);
#endif
    return ok;
}

// libssh reads no file of settings and makes no connection, so the host's name is nothing to it.
static bool session_configure(Session *session, KnownHosts *known, Error *error) {
    if (!session_read_config(session, error) ||
        !(session->target->host_keys || known_hosts_read(known, NULL, error)) ||
        !session_limit_algorithms(session, error) ||
        !session_choose_host_keys(session, known, error))
        return false;
    bool ok = session_set(session, SSH_OPTIONS_PROCESS_CONFIG, &(bool){false}) &&
              session_set(session, SSH_OPTIONS_HOST, "host") &&
              session_set(session, SSH_OPTIONS_USER, session->config.user) &&
              session_limit_keys(session);
    return ok || error_set(error, ERROR_INPUT, "cannot use the SSH configuration: %s",
                           ssh_get_error(session->ssh));
}

static int session_connect_directly(const Session *session, Error *error) {
    const SshConfig *config = &session->config;
    TcpRoute route = {.host = config->host,
                      .port = config->port,
                      .family = ssh_config_is(config, "addressfamily", "inet")    ? AF_INET
                                : ssh_config_is(config, "addressfamily", "inet6") ? AF_INET6
                                                                                  : AF_UNSPEC,
                      .source = ssh_config_get(config, "bindaddress"),
                      .interface = ssh_config_get(config, "bindinterface")};
    return tcp_connect(session->connection, &route, session->lease_seconds, error);
}

// libssh's own connecting tries one address only, blocks on the name, and sets no time limit.
static bool session_reach(Session *session, Error *error) {
    Proxy *proxy = &session->proxy;
    if (!proxy_start(proxy, session->connection, session->options, &session->config, error))
        return false;
    if (proxy->running)
        session->socket = fcntl(proxy->child.output, F_DUPFD_CLOEXEC, 0);
    else if ((session->socket = session_connect_directly(session, error)) < 0)
        return false;
    if (session->socket >= 0)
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
        if (!session_wait(session, session_timeout(session), error))
            break;
    if (code == SSH_OK)
        return true;
    if (code != SSH_AGAIN)
        session_fail(session, "cannot set up an SSH connection", error);
    proxy_explain(&session->proxy, error);
    return false;
}

static bool session_check_host(Session *session, KnownHosts *known, Error *error) {
    const char *pinned = session->target->host_keys;
    HostKey key = {0};
    bool ok = host_key_read(session->ssh, &key, error) &&
              (pinned ? host_key_check_pinned(&key, pinned, error)
                      : host_check(known, &key, session->known_hosts_lock, error));
    host_key_free(&key);
    session->heard = clock_seconds(); // the time that this took is not the host's silence
    return ok;
}

static bool session_enter(Session *session, KnownHosts *known, Error *error) {
    if (!session_configure(session, known, error) || !session_reach(session, error) ||
        !session_shake_hands(session, error))
        return false;
    if (session_check_host(session, known, error) && session_log_in(session, error))
        return true;
    if (session->target->keep_trying)
        error->kind = ERROR_SYSTEM;
    return false;
}

static bool session_start(Session *session, KnownHosts *known, Error *error) {
    session->socket = session->lent_socket = -1;
    session->proxy = (Proxy){0};
    session->config = (SshConfig){0};
    session->ssh = ssh_new();
    return session->ssh ? session_enter(session, known, error)
                        : error_set(error, ERROR_SYSTEM, "cannot start libssh");
}

bool session_open(Session *session, Error *error) {
    KnownHosts known = {
        .connection = session->connection, .options = session->options, .config = &session->config};
    Error before = *error;
    bool ok = session_start(session, &known, error);
    if (!ok && *known.wanted.type) {
        session_close(session);
        *error = before;
        ok = session_start(session, &known, error);
    }
    known_hosts_free(&known);
    return ok;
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
    proxy_end(&session->proxy);
    ssh_config_free(&session->config);
}
