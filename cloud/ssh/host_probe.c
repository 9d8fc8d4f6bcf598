#include "cloud/ssh/host_probe.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/process/stderr_tail.h"
#include "cloud/ssh/openssh.h"
#include "cloud/ssh/proxy.h"

// Our KnownHostsCommand writes down the key that ssh is shown, and then becomes the user's.
// The note is a file of ours, since the host can write to ssh's output and standard error.
static bool run_ssh(const KnownHosts *known, int note, OpensshResult *result, Error *error) {
    const char *users = ssh_config_get(known->config, "knownhostscommand");
    Buffer command = {0};
    bool ok = proxy_compose_ssh(known->connection, known->options, known->config, &command, error);
    command_add(&command,
                "-oKnownHostsCommand=/bin/sh -c 'echo \"$1 $2\" >/proc/%d/fd/%d && shift 2 && "
                "exec \"$@\"' sh %%t %%f %s",
                (int)getpid(), note, users ? users : "");
    buffer_printf(&command,
                  " -a -x -S none -oFingerprintHash=sha256 -oClearAllForwardings=yes -oTunnel=no"
                  " -oPermitLocalCommand=no -oRemoteCommand=none -oSessionType=default"
                  " -oForkAfterAuthentication=no -oUpdateHostKeys=no -oVerifyHostKeyDNS=no"
                  " -oNoHostAuthenticationForLocalhost=no --");
    command_add(&command, "%s", known->config->alias);
    buffer_printf(&command, " exit");
    ok = ok && openssh_run(known->connection, &command, NULL, result, error);
    buffer_free(&command);
    return ok;
}

// False if ssh did not get as far as a key.
static bool read_note(int note, KeyName *key) {
    char text[sizeof *key] = "";
    if (pread(note, text, sizeof text - 1, 0) < 0 ||
        sscanf(text, "%63s %63s", key->type, key->fingerprint) != 2)
        return false;
    host_key_drop_certificate(key->type);
    return strcmp(key->type, "NONE") != 0;
}

static ProbeVerdict judge(const OpensshResult *result, bool saw_key, Error *error) {
    if (saw_key && result->code == 0)
        return PROBE_TRUSTED;
    const char *said = buffer_text(&result->errors);
    bool marked = strstr(said, " was revoked ");
    if (marked || strstr(said, " revoked by file ")) {
        error_set(error, ERROR_INPUT,
                  "its host key, its certificate or the authority that signed it is revoked by %s",
                  marked ? "a @revoked line of the known hosts" : "RevokedHostKeys");
        return PROBE_FAILED;
    }
    error_set(error, openssh_tells_of_refusal(&result->errors) ? ERROR_INPUT : ERROR_SYSTEM,
              "ssh could not confirm its host key");
    stderr_tail_explain(&result->errors, error);
    if (!saw_key)
        return PROBE_FAILED;
    if (strstr(said, "Host key verification failed"))
        return PROBE_UNKNOWN;
    return strstr(said, "Permission denied (") ? PROBE_NO_LOGIN : PROBE_FAILED;
}

ProbeVerdict host_probe(const KnownHosts *known, KeyName *shown, Error *error) {
    int note = memfd_create("host key", MFD_CLOEXEC);
    if (note < 0) {
        error_errno(error, "cannot check its host key");
        return PROBE_FAILED;
    }
    OpensshResult result = {0};
    ProbeVerdict verdict = run_ssh(known, note, &result, error)
                               ? judge(&result, read_note(note, shown), error)
                               : PROBE_FAILED;
    openssh_result_free(&result);
    close(note);
    return verdict;
}
