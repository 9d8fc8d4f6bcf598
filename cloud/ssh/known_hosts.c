#include "cloud/ssh/known_hosts.h"

#include <libgen.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/process/stderr_tail.h"
#include "base/text_file.h"
#include "cloud/ssh/openssh.h"

enum { USUAL_PORT = 22, SHA1_BYTES = 20, SHA1_BASE64_BYTES = 29, NOT_FOUND_EXIT_CODE = 1 };

static bool has_unusual_port(const SshConfig *config) {
    return config->port != USUAL_PORT && !ssh_config_get(config, "hostkeyalias");
}

Path known_hosts_name(const KnownHosts *known) {
    const SshConfig *config = known->config;
    const char *alias = ssh_config_get(config, "hostkeyalias");
    return has_unusual_port(config) ? path_format("[%s]:%d", config->host, config->port)
                                    : path_format("%s", alias ? alias : config->host);
}

Path known_hosts_file(const KnownHosts *known) {
    if (known->options->known_hosts)
        return path_format("%s", known->options->known_hosts);
    const char *list = ssh_config_get(known->config, "userknownhostsfile");
    Path first;
    return ssh_config_take_path(&list, &first) ? first : path_format("/dev/null");
}

// Each key is two lines: "# Host NAME found: line N [CA|REVOKED]" and "NAME FAMILY FINGERPRINT".
void known_hosts_parse(KnownHosts *known, const char *printed, const char *file, bool any_port) {
    char *copy = memory_copy_text(printed), *rest = NULL, mark[16] = "";
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        KnownKey key = {.any_port = any_port};
        if (*line == '#') {
            if (sscanf(line, "# Host %*s found: line %*s %15s", mark) != 1)
                *mark = 0;
        } else if (sscanf(line, "%*s %23s %63s", key.family, key.fingerprint) == 2) {
            key.mark = !*mark ? MARK_NONE : strcmp(mark, "CA") == 0 ? MARK_AUTHORITY : MARK_REVOKED;
            key.file = file ? memory_copy_text(file) : NULL;
            known->keys =
                memory_reserve(known->keys, &known->capacity, known->count + 1, sizeof key);
            known->keys[known->count++] = key;
        }
    }
    free(copy);
}

static bool search_for(KnownHosts *known, const Buffer *lines, const char *file, bool any_port,
                       Error *error) {
    Buffer command = {0};
    buffer_printf(&command, "ssh-keygen -l -E sha256 -f /dev/stdin -F");
    command_add(&command, "%s", any_port ? known->config->host : known_hosts_name(known).text);
    OpensshResult result = {0};
    bool ok = openssh_run(known->connection, &command, lines, &result, error);
    if (ok && result.code != 0 && result.code != NOT_FOUND_EXIT_CODE) {
        ok = error_set(error, ERROR_SYSTEM, "ssh-keygen cannot search %s",
                       file ? file : "what KnownHostsCommand printed");
        stderr_tail_explain(&result.errors, error);
    }
    if (ok)
        known_hosts_parse(known, buffer_text(&result.output), file, any_port);
    openssh_result_free(&result);
    buffer_free(&command);
    return ok;
}

static bool search(KnownHosts *known, Buffer *lines, const char *file, Error *error) {
    // OpenSSH passes over a line with a tab after its marker.
    for (size_t i = 0; i < lines->size; i++)
        if (lines->data[i] == '\t')
            lines->data[i] = ' ';
    return lines->size == 0 ||
           (search_for(known, lines, file, false, error) &&
            (!has_unusual_port(known->config) || search_for(known, lines, file, true, error)));
}

// A file that is there but cannot be read may revoke the key, so it is an error.
static bool search_file(KnownHosts *known, const char *path, Error *error) {
    if (!path_exists(path))
        return true;
    Buffer lines = {0};
    bool ok = file_read(path, MAX_OPENSSH_BYTES, &lines, error);
    if (strncmp(buffer_text(&lines), BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        buffer_drop_front(&lines, strlen(BYTE_ORDER_MARK));
    ok = ok && search(known, &lines, path, error);
    buffer_free(&lines);
    return ok;
}

static bool search_files(KnownHosts *known, const char *keyword, Error *error) {
    const char *list = ssh_config_get(known->config, keyword);
    for (Path path; ssh_config_take_path(&list, &path);)
        if (!search_file(known, path.text, error))
            return false;
    return true;
}

static bool search_command(KnownHosts *known, const HostKey *shown, Error *error) {
    const char *given = ssh_config_get(known->config, "knownhostscommand");
    if (!given)
        return true;
    Path name = known_hosts_name(known);
    const SshToken tokens[] = {
        {'H', name.text},
        {'I', shown ? "HOSTNAME" : "ORDER"},
        {'t', shown ? shown->type : "NONE"},
        {'K', shown ? shown->base64 : "NONE"},
        {'f', shown ? shown->fingerprint : "NONE"},
        {0},
    };
    Buffer command = {0};
    OpensshResult result = {0};
    bool ok = ssh_config_expand(known->config, given, tokens, &command, error) &&
              openssh_run(known->connection, &command, NULL, &result, error);
    if (ok && result.code != 0) {
        ok = error_set(error, ERROR_SYSTEM, "its KnownHostsCommand failed");
        stderr_tail_explain(&result.errors, error);
    }
    ok = ok && search(known, &result.output, NULL, error);
    openssh_result_free(&result);
    buffer_free(&command);
    return ok;
}

void known_hosts_free(KnownHosts *known) {
    for (size_t i = 0; i < known->count; i++)
        free(known->keys[i].file);
    free(known->keys);
    known->keys = NULL;
    known->count = known->capacity = 0;
}

bool known_hosts_read(KnownHosts *known, const HostKey *shown, Error *error) {
    known_hosts_free(known);
    const char *own = known->options->known_hosts;
    return (own ? search_file(known, own, error)
                : search_files(known, "userknownhostsfile", error)) &&
           search_files(known, "globalknownhostsfile", error) &&
           search_command(known, shown, error);
}

// As HashKnownHosts has it: |1|SALT|HMAC-SHA1.
static bool hash_name(Path *name) {
    unsigned char salt[SHA1_BYTES], hash[SHA1_BYTES];
    unsigned char salt_text[SHA1_BASE64_BYTES], hash_text[SHA1_BASE64_BYTES];
    if (RAND_bytes(salt, sizeof salt) != 1 ||
        !HMAC(EVP_sha1(), salt, sizeof salt, (unsigned char *)name->text, strlen(name->text), hash,
              NULL))
        return false;
    EVP_EncodeBlock(salt_text, salt, sizeof salt);
    EVP_EncodeBlock(hash_text, hash, sizeof hash);
    *name = path_format("|1|%s|%s", salt_text, hash_text);
    return true;
}

bool known_hosts_record(const KnownHosts *known, const HostKey *key, Error *error) {
    Path path = known_hosts_file(known), folder = path, name = known_hosts_name(known);
    if (ssh_config_is(known->config, "hashknownhosts", "yes") && !hash_name(&name))
        return error_set(error, ERROR_SYSTEM, "cannot hash the host's name");
    mkdir(dirname(folder.text), S_IRWXU); // ~/.ssh may be missing
    FILE *file = fopen(path.text, "a+e");
    if (!file)
        return error_errno(error, "cannot record its host key in %s", path.text);
    int last = fseek(file, -1, SEEK_END) == 0 ? fgetc(file) : EOF;
    bool unfinished = last != EOF && last != '\n';
    fseek(file, 0, SEEK_END);
    fprintf(file, "%s%s %s %s\n", unfinished ? "\n" : "", name.text, key->type, key->base64);
    return fclose(file) == 0 || error_errno(error, "cannot record its host key in %s", path.text);
}

static bool has_key_for(const KnownHosts *known, const char *algorithm) {
    for (size_t i = 0; i < known->count; i++)
        if (known->keys[i].mark == MARK_NONE && strcasestr(algorithm, known->keys[i].family))
            return true;
    return false;
}

static void list_algorithms(const KnownHosts *known, bool with_keys, Buffer *list) {
    const char *allowed = ssh_config_get(known->config, "hostkeyalgorithms");
    char *copy = memory_copy_text(allowed ? allowed : ""), *rest = NULL;
    // libssh would take a certificate without checking it.
    for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (!strstr(name, "-cert-") && has_key_for(known, name) == with_keys)
            buffer_printf(list, "%s%s", list->size ? "," : "", name);
    free(copy);
}

static bool signs_with(const char *type, const char *algorithm) {
    return strcmp(type, algorithm) == 0 ||
           (strcmp(type, "ssh-rsa") == 0 && strncmp(algorithm, "rsa-", strlen("rsa-")) == 0);
}

// ssh has checked the certificate, so an algorithm that is allowed with one will do without.
static void list_wanted_algorithms(const KnownHosts *known, Buffer *list) {
    const char *allowed = ssh_config_get(known->config, "hostkeyalgorithms");
    char *copy = memory_copy_text(allowed ? allowed : ""), *rest = NULL;
    for (char *name = strtok_r(copy, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        host_key_drop_certificate(name);
        if (signs_with(known->wanted.type, name))
            buffer_printf(list, "%s%s", list->size ? "," : "", name);
    }
    free(copy);
}

void known_hosts_list_algorithms(const KnownHosts *known, Buffer *list) {
    if (*known->wanted.type) {
        list_wanted_algorithms(known, list);
    } else {
        list_algorithms(known, true, list);
        list_algorithms(known, false, list);
    }
}
