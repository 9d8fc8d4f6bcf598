// The way to a host through a ProxyJump or a ProxyCommand. We run the command and lend libssh a
// socket to it, so every version of libssh takes the same way.
#pragma once

#include "base/process/child.h"
#include "cloud/ssh/config.h"

typedef struct {
    bool running, jumps;
    Child child; // its `output` is the socket
    Buffer errors;
} Proxy;

// Starts none if the configuration names none. Start with {0}; use proxy_end() whatever the result.
bool proxy_start(Proxy *proxy, Connection *connection, const SshOptions *options,
                 const SshConfig *config, Error *error);
void proxy_end(Proxy *proxy);

// Takes in its standard error, which would stall it if left unread.
void proxy_listen(Proxy *proxy);

// Adds what the proxy, if any, said to the cause of a failed connection.
void proxy_explain(Proxy *proxy, Error *error);

// An ssh command, without the host, that takes the same way, asks nothing, also has the user's key
// and known hosts from our options, and refuses an unknown host.
bool proxy_compose_ssh(Connection *connection, const SshOptions *options, const SshConfig *config,
                       Buffer *command, Error *error);
