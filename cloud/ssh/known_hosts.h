// What the known-hosts files say of one host. `ssh-keygen -F` searches them, since libssh skips
// the lines that revoke a key or name an authority.
#pragma once

#include "cloud/ssh/config.h"
#include "cloud/ssh/keys.h"

typedef enum { MARK_NONE, MARK_REVOKED, MARK_AUTHORITY } KnownMark;

typedef struct {
    KnownMark mark;
    bool any_port;                    // listed without the host's unusual port
    char family[24], fingerprint[64]; // such as "ED25519" and "SHA256:..."
    char *file;                       // NULL for KnownHostsCommand
} KnownKey;

typedef struct {
    char type[64], fingerprint[64]; // such as "ssh-rsa" and "SHA256:..."
} KeyName;

typedef struct {
    // Set by the caller.
    Connection *connection;
    const SshOptions *options;
    const SshConfig *config;

    KnownKey *keys;
    size_t count, capacity;
    KeyName wanted; // if set, the only key to ask for and to accept
} KnownHosts;

// Reads them afresh. `shown` is NULL before the host has shown its key.
bool known_hosts_read(KnownHosts *known, const HostKey *shown, Error *error);
void known_hosts_free(KnownHosts *known);

// Adds the keys in what `ssh-keygen -l -F` printed.
void known_hosts_parse(KnownHosts *known, const char *printed, const char *file, bool any_port);

// The name under which its key is listed: the HostKeyAlias, HOST or [HOST]:PORT.
Path known_hosts_name(const KnownHosts *known);

// Where new keys go.
Path known_hosts_file(const KnownHosts *known);
bool known_hosts_record(const KnownHosts *known, const HostKey *key, Error *error);

// The host key algorithms to ask for: those allowed, with the known keys' first, or else
// those of the wanted key.
void known_hosts_list_algorithms(const KnownHosts *known, Buffer *list);
