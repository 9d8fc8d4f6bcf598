#include "cloud/gce/login_key.h"

#include <errno.h>
#include <fcntl.h>
#include <libssh/libssh.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool write_new_key(int file) {
    ssh_key key = NULL;
    char *text = NULL;
    bool ok = ssh_pki_generate(SSH_KEYTYPE_ED25519, 0, &key) == SSH_OK &&
              ssh_pki_export_privkey_base64(key, NULL, NULL, NULL, &text) == SSH_OK &&
              dprintf(file, "%s", text) == (int)strlen(text) && fsync(file) == 0;
    ssh_string_free_char(text);
    ssh_key_free(key);
    return ok;
}

// The file is private from its first byte, and of two processes that race, both use the winner's.
static bool make_key(const char *path, Error *error) {
    Path partial = path_format("%s.XXXXXX", path);
    int file = mkostemp(partial.text, O_CLOEXEC);
    bool ok =
        file >= 0 && write_new_key(file) && (link(partial.text, path) == 0 || errno == EEXIST);
    if (!ok)
        error_errno(error, "give --ssh-key FILE, since no key can be made at %s", path);
    if (file >= 0) {
        close(file);
        unlink(partial.text);
    }
    return ok;
}

bool login_key_find(const char *given, Path *path, Error *error) {
    if (given) {
        *path = path_format("%s", given);
        return access(given, R_OK) == 0 || error_errno(error, "--ssh-key: cannot read %s", given);
    }
    Path folder;
    if (!path_of_config(&folder))
        return error_set(error, ERROR_INPUT, "HOME is not set, so give --ssh-key FILE");
    *path = path_format("%s/gce_ed25519", folder.text);
    return path_exists(path->text) ||
           (folder_make(folder.text, error) && make_key(path->text, error));
}

bool login_key_public(const char *path, Buffer *text, Error *error) {
    Path public_path = path_format("%s.pub", path);
    ssh_key key = NULL;
    char *digits = NULL;
    // The empty passphrase keeps the libraries from asking for one on the terminal.
    bool ok = (ssh_pki_import_privkey_file(path, "", NULL, NULL, &key) == SSH_OK ||
               ssh_pki_import_pubkey_file(public_path.text, &key) == SSH_OK) &&
              ssh_pki_export_pubkey_base64(key, &digits) == SSH_OK;
    if (ok)
        buffer_printf(text, "%s %s", ssh_key_type_to_char(ssh_key_type(key)), digits);
    ssh_string_free_char(digits);
    ssh_key_free(key);
    return ok || error_set(error, ERROR_INPUT,
                           "%s is not an SSH private key, or has a passphrase and no .pub file "
                           "beside it; 'ssh-keygen -t ed25519' makes a key",
                           path);
}
