#include "cloud/deploy/host/worker_access.h"

#include <string.h>

#include "base/process/words.h"
#include "cloud/ssh/address.h"
#include "cloud/ssh/scripts/remote.h"

enum { USUAL_PORT = 22 };

static const char GRANT[] = "umask 077; file=$HOME/.ssh/authorized_keys\n"
                            "mkdir -p \"$HOME/.ssh\" && touch \"$file\" || exit 1\n"
                            "grep -qxF \"$line\" \"$file\" && exit\n"
                            "[ -z \"$(tail -c 1 \"$file\")\" ] || echo >>\"$file\"\n"
                            "printf '%s\\n' \"$line\" >>\"$file\" && sync \"$file\"\n";

// The file is replaced in one step, since half of it could lock the user out.
static const char REVOKE[] = "file=$(readlink -f \"$HOME/.ssh/authorized_keys\") && grep -qxF "
                             "\"$line\" \"$file\" || exit 0\n"
                             "new=$(mktemp \"$file.XXXXXX\") || exit 1\n"
                             "trap 'rm -f \"$new\"' EXIT\n"
                             "cp -p \"$file\" \"$new\" || exit 1\n"
                             "LC_ALL=C grep -avxF \"$line\" \"$file\" >\"$new\"\n"
                             "[ $? -le 1 ] && sync \"$new\" && mv -f \"$new\" \"$file\"\n";

static bool run_on_worker(const SshOptions *options, const char *text, const char *key,
                          const char *body, RemoteIdentity *identity, const atomic_bool *stop,
                          Error *error) {
    static const char KIND[] = "ssh-ed25519 ";
    if (strncmp(key, KIND, strlen(KIND)) != 0)
        return error_set(error, ERROR_SYSTEM, "the manager's host has no key for its workers");
    Buffer script = {0};
    buffer_printf(&script, "line='restrict '");
    words_quote(&script, key);
    buffer_printf(&script, "\n%s", body);
    SshAddress address;
    bool ok = ssh_address_parse(text, &address, error) &&
              remote_run(&(RemoteHost){options, &address.target, stop},
                         &(RemoteCall){buffer_text(&script), .identity = identity}, error);
    buffer_free(&script);
    return ok || error_prefix(error, "the worker ssh://%s", text);
}

bool worker_access_grant(const SshOptions *options, const char *address, const char *key,
                         Buffer *url, Buffer *known_hosts, const atomic_bool *stop, Error *error) {
    RemoteIdentity it = {0};
    if (!run_on_worker(options, address, key, GRANT, &it, stop, error))
        return false;
    bool is_ipv6 = strchr(it.host, ':');
    buffer_printf(url, "ssh://%s@%s%s%s:%d%s", it.user, is_ipv6 ? "[" : "", it.host,
                  is_ipv6 ? "]" : "", it.port, strchrnul(address, '?'));
    if (it.port == USUAL_PORT)
        buffer_printf(known_hosts, "%s %s\n", it.host, it.key.text);
    else
        buffer_printf(known_hosts, "[%s]:%d %s\n", it.host, it.port, it.key.text);
    return true;
}

bool worker_access_revoke(const SshOptions *options, const char *address, const char *key,
                          const atomic_bool *stop, Error *error) {
    return run_on_worker(options, address, key, REVOKE, NULL, stop, error);
}
