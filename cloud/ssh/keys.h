// The user's private key, and a host's public one.
#pragma once

#include <libssh/libssh.h>

#include "base/bytes.h"

// From `text`, or if that is NULL from the file. Released with ssh_key_free().
ssh_key private_key_load(const char *text, const char *path, Error *error);

// For pinned keys, which are lines of "TYPE BASE64": the algorithms to ask the host for.
void host_keys_list_algorithms(const char *pinned, Buffer *list);

// Cuts the name of a certificate's type or algorithm down to that of the plain key.
void host_key_drop_certificate(char *name);

typedef struct {
    const char *type;
    char *base64;      // which includes the type
    char *fingerprint; // as `ssh-keygen -l` prints it
} HostKey;

// The key that the host has shown. Start with {0}, and use host_key_free() whatever the result.
bool host_key_read(ssh_session session, HostKey *shown, Error *error);
void host_key_free(HostKey *key);

// Refuses a host with ERROR_INPUT.
bool host_key_check_pinned(const HostKey *key, const char *pinned, Error *error);
