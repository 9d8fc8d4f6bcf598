// What the user's SSH configuration says of one host. `ssh -G` works that out: libssh's own reader
// passes over lines that decide where a connection goes and whom it trusts.
#pragma once

#include "base/file.h"
#include "cloud/reconnect.h"
#include "cloud/ssh/options.h"
#include "cloud/ssh/target.h"

typedef struct {
    const char *alias;       // the host as it was named
    const char *host, *user; // as the configuration has them
    int port;
    Buffer lines; // "keyword value", each ending in a zero byte
} SshConfig;

// The configuration borrows the target's texts. `jumps`, if not NULL, replaces its ProxyJump.
// Use ssh_config_free() whatever the result.
bool ssh_config_read(Connection *connection, const SshOptions *options, const SshTarget *target,
                     const char *jumps, SshConfig *config, Error *error);
void ssh_config_free(SshConfig *config);

// Takes over what `ssh -G` printed.
bool ssh_config_parse(const char *alias, Buffer printed, SshConfig *config, Error *error);

// No settings at all: only the target.
SshConfig ssh_config_of_target(const SshTarget *target);

// Keywords are in lower case. NULL if there is no value, or none after `previous`.
const char *ssh_config_get(const SshConfig *config, const char *keyword);
const char *ssh_config_next(const SshConfig *config, const char *keyword, const char *previous);
bool ssh_config_is(const SshConfig *config, const char *keyword, const char *value);

// Takes the first path off a list such as UserKnownHostsFile. False if there is none.
bool ssh_config_take_path(const char **list, Path *path);

typedef struct {
    char letter;
    const char *value;
} SshToken;

// Appends the text with %h and the like filled in. `more`, which may be NULL, ends with {0}.
bool ssh_config_expand(const SshConfig *config, const char *text, const SshToken *more, Buffer *out,
                       Error *error);

// The same, and also ~ and ${NAME}.
bool ssh_config_expand_path(const SshConfig *config, const char *text, Path *path, Error *error);

// The start of a command: ssh, with the user's configuration, and the user and port if given.
void ssh_config_start_command(const SshOptions *options, const char *user, int port,
                              Buffer *command);
