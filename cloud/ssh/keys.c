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

// Such as "ssh-ed25519 SHA256:...", to compare with what `ssh-keygen -l` prints.
static Path host_key_describe(ssh_session session) {
    ssh_key key = NULL;
    unsigned char *hash = NULL;
    size_t size = 0;
    char *print = NULL;
    if (ssh_get_server_publickey(session, &key) == SSH_OK &&
        ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) == 0)
        print = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
    Path text = print ? path_format("%s %s", ssh_key_type_to_char(ssh_key_type(key)), print)
                      : path_format("unreadable");
    ssh_string_free_char(print);
    ssh_clean_pubkey_hash(&hash);
    ssh_key_free(key);
    return text;
}

bool host_key_check_pinned(ssh_session session, const char *pinned, Error *error) {
    ssh_key key = NULL;
    char *shown = NULL; // base64 of the key, which includes its type
    bool matches = false;
    if (ssh_get_server_publickey(session, &key) == SSH_OK &&
        ssh_pki_export_pubkey_base64(key, &shown) == SSH_OK) {
        for (const char *line = pinned; *line && !matches; line = next_line(line)) {
            const char *word = line + strcspn(line, " \n");
            word += strspn(word, " ");
            matches =
                strcspn(word, " \r\n") == strlen(shown) && strncmp(word, shown, strlen(shown)) == 0;
        }
    }
    ssh_string_free_char(shown);
    ssh_key_free(key);
    return matches || error_set(error, ERROR_INPUT, "its host key (%s) is not the expected one",
                                host_key_describe(session).text);
}

// libssh appends, which would spoil a last line that has no ending.
static void finish_last_line(const char *path) {
    FILE *file = fopen(path, "r+e");
    if (!file)
        return;
    if (fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n' && fseek(file, 0, SEEK_END) == 0)
        fputc('\n', file);
    fclose(file);
}

static bool host_key_record(ssh_session session, const char *path, Error *error) {
    finish_last_line(path);
    return ssh_session_update_known_hosts(session) == SSH_OK ||
           error_set(error, ERROR_INPUT, "cannot record its host key in %s: %s", path,
                     ssh_get_error(session));
}

bool host_key_check_known(ssh_session session, bool trust_new, Error *error) {
    enum ssh_known_hosts_e verdict = ssh_session_is_known_server(session);
    if (verdict == SSH_KNOWN_HOSTS_OK)
        return true;
    char *name = NULL;
    ssh_options_get(session, SSH_OPTIONS_KNOWNHOSTS, &name);
    Path file = path_format("%s", name ? name : "known_hosts");
    ssh_string_free_char(name);
    if (verdict == SSH_KNOWN_HOSTS_ERROR)
        return error_set(error, ERROR_INPUT, "cannot check its host key against %s: %s", file.text,
                         ssh_get_error(session));
    if (verdict == SSH_KNOWN_HOSTS_CHANGED || verdict == SSH_KNOWN_HOSTS_OTHER)
        return error_set(error, ERROR_INPUT,
                         "its host key has changed (it is now %s), so this may be another machine; "
                         "if the change is expected, remove the old key from %s with ssh-keygen -R",
                         host_key_describe(session).text, file.text);
    if (trust_new)
        return host_key_record(session, file.text, error);
    return error_set(error, ERROR_INPUT,
                     "its host key (%s) is not in %s; check it and connect once with ssh, or add "
                     "--trust-new-hosts",
                     host_key_describe(session).text, file.text);
}
