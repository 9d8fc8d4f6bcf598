#include "cloud/ssh/keys.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_KEY_BYTES = 1 << 16 };

// A key that passed through Windows has CRLF, or a byte-order mark, which libssh refuses.
static ssh_key private_key_parse(const char *text) {
    const char *start = strstr(text, "-----BEGIN");
    Buffer clean = {0};
    for (const char *at = start; at && *at; at++)
        if (*at != '\r')
            buffer_put_u8(&clean, (uint8_t)*at);
    ssh_key key = NULL;
    // With no passphrase at all, OpenSSL would ask for one at the terminal.
    if (clean.data) {
        ssh_pki_import_privkey_base64(buffer_text(&clean), "", NULL, NULL, &key);
        explicit_bzero(clean.data, clean.size);
    }
    buffer_free(&clean);
    return key;
}

ssh_key private_key_load(const char *text, const char *path, Error *error) {
    Buffer file = {0};
    ssh_key key = NULL;
    if (text || file_read(path, MAX_KEY_BYTES, &file, error)) {
        key = private_key_parse(text ? text : buffer_text(&file));
        if (!key)
            error_set(error, ERROR_INPUT,
                      "%s is not a private key, or has a passphrase; give a key with a passphrase "
                      "to ssh-add, and leave out --ssh-key",
                      text ? "the key" : path);
    }
    if (file.data)
        explicit_bzero(file.data, file.size);
    buffer_free(&file);
    return key;
}

static const char *next_line(const char *text) {
    text += strcspn(text, "\n");
    return text + strspn(text, " \r\n");
}

void host_keys_list_algorithms(const char *pinned, Buffer *list) {
    for (const char *line = pinned; *line; line = next_line(line)) {
        const char *comma = list->size ? "," : "";
        if (strncmp(line, "ssh-rsa ", strlen("ssh-rsa ")) == 0)
            buffer_printf(list, "%srsa-sha2-512,rsa-sha2-256", comma);
        else
            buffer_printf(list, "%s%.*s", comma, (int)strcspn(line, " \r\n"), line);
    }
}

void host_key_drop_certificate(char *name) {
    char *suffix = strstr(name, "-cert-");
    if (suffix)
        *suffix = 0;
}

bool host_key_read(ssh_session session, HostKey *shown, Error *error) {
    ssh_key key = NULL;
    unsigned char *hash = NULL;
    size_t size = 0;
    if (ssh_get_server_publickey(session, &key) == SSH_OK &&
        ssh_pki_export_pubkey_base64(key, &shown->base64) == SSH_OK &&
        ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) == 0) {
        shown->type = ssh_key_type_to_char(ssh_key_type(key));
        shown->fingerprint = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
    }
    ssh_clean_pubkey_hash(&hash);
    ssh_key_free(key);
    return (shown->type && shown->fingerprint) ||
           error_set(error, ERROR_SYSTEM, "cannot read its host key");
}

void host_key_free(HostKey *key) {
    ssh_string_free_char(key->base64);
    ssh_string_free_char(key->fingerprint);
}

bool host_key_check_pinned(const HostKey *key, const char *pinned, Error *error) {
    size_t length = strlen(key->base64);
    for (const char *line = pinned; *line; line = next_line(line)) {
        const char *word = line + strcspn(line, " \n");
        word += strspn(word, " ");
        if (strcspn(word, " \r\n") == length && strncmp(word, key->base64, length) == 0)
            return true;
    }
    return error_set(error, ERROR_INPUT, "its host key (%s %s) is not the expected one", key->type,
                     key->fingerprint);
}
