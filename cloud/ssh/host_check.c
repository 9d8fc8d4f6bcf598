#include "cloud/ssh/host_check.h"

#include <string.h>

#include "base/process/stderr_tail.h"
#include "base/process/words.h"
#include "cloud/ssh/host_probe.h"
#include "cloud/ssh/openssh.h"

static const char KRL_MAGIC[] = "SSHKRL\n";

// What the files say of the key; each is the first such line, or NULL.
typedef struct {
    const KnownKey *same, *revoked, *other, *authority;
} Listing;

static Listing listing_of(const KnownHosts *known, const HostKey *key) {
    Listing listing = {0};
    const KnownKey *same_at_any_port = NULL;
    for (size_t i = known->count; i-- > 0;) {
        const KnownKey *line = &known->keys[i];
        bool same = strcmp(line->fingerprint, key->fingerprint) == 0;
        if (line->mark == MARK_AUTHORITY)
            listing.authority = line;
        else if (line->mark == MARK_REVOKED)
            listing.revoked = same ? line : listing.revoked;
        else if (line->any_port)
            same_at_any_port = same ? line : same_at_any_port;
        else if (same)
            listing.same = line;
        else
            listing.other = line;
    }
    if (!listing.same && !listing.other)
        listing.same = same_at_any_port;
    return listing;
}

static bool refuse_revoked(const HostKey *key, const char *file, Error *error) {
    return error_set(error, ERROR_INPUT,
                     "its host key (%s %s) is revoked in %s, so it may be stolen; the host needs a "
                     "new key",
                     key->type, key->fingerprint, file ? file : "what KnownHostsCommand prints");
}

static bool check_krl(Connection *connection, const char *path, const HostKey *key, Error *error) {
    Buffer command = {0}, input = {0};
    buffer_printf(&command, "ssh-keygen -Q");
    command_add(&command, "-f%s", path);
    buffer_printf(&command, " /dev/stdin");
    buffer_printf(&input, "%s %s\n", key->type, key->base64);
    OpensshResult result = {0};
    bool ok = openssh_run(connection, &command, &input, &result, error);
    if (ok && strstr(buffer_text(&result.output), "REVOKED")) {
        ok = refuse_revoked(key, path, error);
    } else if (ok && result.code != 0) {
        ok = error_set(error, ERROR_INPUT, "ssh-keygen cannot read the RevokedHostKeys %s", path);
        stderr_tail_explain(&result.errors, error);
    }
    openssh_result_free(&result);
    buffer_free(&command);
    buffer_free(&input);
    return ok;
}

// The file lists public keys, or is a key revocation list of ssh-keygen.
static bool check_revoked_host_keys(const KnownHosts *known, const HostKey *key, Error *error) {
    const char *path = ssh_config_get(known->config, "revokedhostkeys");
    if (!path)
        return true;
    Buffer file = {0};
    bool ok =
        file_read(path, MAX_OPENSSH_BYTES, &file, error) || error_prefix(error, "RevokedHostKeys");
    if (ok && strcmp(buffer_text(&file), KRL_MAGIC) == 0)
        ok = check_krl(known->connection, path, key, error);
    else if (ok && strstr(buffer_text(&file), key->base64))
        ok = refuse_revoked(key, path, error);
    buffer_free(&file);
    return ok;
}

// These may revoke a certificate or its authority, of which libssh sees nothing.
static bool may_revoke_certificate(const KnownHosts *known) {
    for (size_t i = 0; i < known->count; i++)
        if (known->keys[i].mark == MARK_REVOKED)
            return true;
    return ssh_config_get(known->config, "revokedhostkeys") ||
           ssh_config_get(known->config, "knownhostscommand");
}

static bool check_confirmed(const KeyName *confirmed, const HostKey *key, Error *error) {
    return strcmp(confirmed->fingerprint, key->fingerprint) == 0 ||
           error_set(error, ERROR_INPUT,
                     "its host key (%s %s) is not the one that ssh confirmed (%s %s), so this may "
                     "be another machine",
                     key->type, key->fingerprint, confirmed->type, confirmed->fingerprint);
}

static bool refuse_changed(const KnownHosts *known, const HostKey *key, const KnownKey *old,
                           Error *error) {
    Buffer advice = {0};
    if (old->file) {
        buffer_printf(&advice, "remove the old key with: ssh-keygen -R ");
        words_quote(&advice, known_hosts_name(known).text);
        buffer_printf(&advice, " -f ");
        words_quote(&advice, old->file);
    } else {
        buffer_printf(&advice, "replace the key that KnownHostsCommand prints");
    }
    error_set(error, ERROR_INPUT,
              "its host key has changed (it is now %s %s), so this may be another machine; if the "
              "change is expected, %s",
              key->type, key->fingerprint, buffer_text(&advice));
    buffer_free(&advice);
    return false;
}

static bool refuse_unknown(const KnownHosts *known, const HostKey *key, const char *why,
                           Error *error) {
    return error_set(error, ERROR_INPUT,
                     "its host key (%s %s) is not in %s under the name %s; compare it with what "
                     "ssh-keygen -l shows on the host, then add --trust-new-hosts to record it%s%s",
                     key->type, key->fingerprint, known_hosts_file(known).text,
                     known_hosts_name(known).text, *why ? "; " : "", why);
}

// Another worker may have recorded a key for this name meanwhile.
static bool trust_new(KnownHosts *known, const HostKey *key, Error *error) {
    if (!known_hosts_read(known, key, error))
        return false;
    Listing listing = listing_of(known, key);
    if (listing.same)
        return true;
    return listing.other ? refuse_changed(known, key, listing.other, error)
                         : known_hosts_record(known, key, error);
}

bool host_check(KnownHosts *known, const HostKey *key, pthread_mutex_t *lock, Error *error) {
    if (!check_revoked_host_keys(known, key, error) ||
        (ssh_config_get(known->config, "knownhostscommand") &&
         !known_hosts_read(known, key, error)))
        return false;
    Listing listing = listing_of(known, key);
    if (listing.revoked)
        return refuse_revoked(key, listing.revoked->file, error);
    if (*known->wanted.type)
        return check_confirmed(&known->wanted, key, error);
    Error why = {0};
    KeyName confirmed = {0};
    bool asks = may_revoke_certificate(known) || (listing.authority && !listing.same);
    ProbeVerdict verdict = asks ? host_probe(known, &confirmed, &why) : PROBE_UNKNOWN;
    if (listing.same && verdict != PROBE_FAILED)
        return true;
    if (verdict == PROBE_TRUSTED) {
        if (check_confirmed(&confirmed, key, error))
            return true;
        known->wanted = confirmed;
        return false;
    }
    if (verdict != PROBE_UNKNOWN) {
        *error = why;
        return false;
    }
    if (listing.other)
        return refuse_changed(known, key, listing.other, error);
    if (!known->options->trust_new_hosts)
        return refuse_unknown(known, key, listing.authority ? why.message : "", error);
    pthread_mutex_lock(lock);
    bool ok = trust_new(known, key, error);
    pthread_mutex_unlock(lock);
    return ok;
}
