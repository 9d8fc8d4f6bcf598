#include "cloud/ssh/login.h"

#include <string.h>

#include "cloud/ssh/keys.h"

typedef struct {
    Session *session;
    Error *error;
    bool accepted, failed;
} Login;

// With no key, offers the agent's. Does nothing once the login is decided.
static void offer(Login *login, ssh_key key) {
    Session *session = login->session;
    if (login->accepted || login->failed)
        return;
    int code;
    while ((code = key ? ssh_userauth_publickey(session->ssh, NULL, key)
                       : ssh_userauth_agent(session->ssh, NULL)) == SSH_AUTH_AGAIN) {
        login->failed = !session_wait(session, session_timeout(session), login->error);
        if (login->failed)
            return;
    }
    login->accepted = code == SSH_AUTH_SUCCESS;
    // An agent that cannot sign is no reason to stop.
    bool broke = !ssh_is_connected(session->ssh) || (key && code == SSH_AUTH_ERROR);
    if (!login->accepted && broke &&
        !strstr(ssh_get_error(session->ssh), "Too many authentication failures"))
        login->failed =
            !session_fail(session, "the connection broke while logging in", login->error);
}

static void offer_certified(Login *login, const char *key_path, const char *certificate_path) {
    Error ignored;
    ssh_key certificate = NULL;
    if (ssh_pki_import_cert_file(certificate_path, &certificate) != SSH_OK)
        return;
    ssh_key key = private_key_load(NULL, key_path, &ignored);
    if (key && ssh_pki_copy_cert_to_privkey(certificate, key) == SSH_OK)
        offer(login, key);
    ssh_key_free(key);
    ssh_key_free(certificate);
}

// The key, and then the key with each certificate. False if it cannot be loaded.
static bool offer_file(Login *login, const char *path, Error *error) {
    const SshConfig *config = &login->session->config;
    ssh_key key = private_key_load(NULL, path, error);
    if (!key)
        return false;
    offer(login, key);
    ssh_key_free(key);
    offer_certified(login, path, path_format("%s-cert.pub", path).text);
    Path certificate;
    for (const char *name = NULL; (name = ssh_config_next(config, "certificatefile", name));)
        if (ssh_config_expand_path(config, name, &certificate, error))
            offer_certified(login, path, certificate.text);
    return true;
}

// libssh cannot pick among the agent's keys. So under IdentitiesOnly the agent comes last, and only
// if a named key is of no use without it.
static void offer_configured(Login *login) {
    const SshConfig *config = &login->session->config;
    bool has_agent = !ssh_config_is(config, "identityagent", "none");
    bool only_named = ssh_config_is(config, "identitiesonly", "yes"), needs_agent = false;
    if (has_agent && !only_named)
        offer(login, NULL);
    Path path;
    Error ignored;
    for (const char *name = NULL; (name = ssh_config_next(config, "identityfile", name));)
        if (!login->accepted && ssh_config_expand_path(config, name, &path, &ignored) &&
            !offer_file(login, path.text, &ignored))
            needs_agent |=
                path_exists(path.text) || path_exists(path_format("%s.pub", path.text).text);
    if (has_agent && only_named && needs_agent)
        offer(login, NULL);
}

bool session_log_in(Session *session, Error *error) {
    const SshTarget *target = session->target;
    const char *path = target->key_file ? target->key_file : session->options->key_file;
    Login login = {.session = session, .error = error};
    Error unloaded;
    if (target->private_key) {
        ssh_key key = private_key_load(target->private_key, NULL, error);
        login.failed = !key;
        offer(&login, key);
        ssh_key_free(key);
    } else if (path && !offer_file(&login, path, &unloaded)) {
        *error = unloaded;
        return false;
    } else if (!path) {
        if (ssh_config_is(&session->config, "pubkeyauthentication", "false"))
            return error_set(error, ERROR_INPUT,
                             "its configuration says 'PubkeyAuthentication no', and only keys are "
                             "used; name one with --ssh-key");
        offer_configured(&login);
    }
    if (login.accepted || login.failed)
        return login.accepted;
    bool named = target->private_key || path;
    return error_set(
        error, ERROR_INPUT,
        "the host refused %s for the user %s; check the user and the host's authorized_keys%s",
        named ? "the key" : "every key", session->config.user,
        named ? "" : ", and name a key with --ssh-key or give it to ssh-add");
}
