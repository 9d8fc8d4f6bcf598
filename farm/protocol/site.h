// Where a host is, so that hosts on one network can pass weights to each other.
#pragma once

#include <netinet/in.h>

#include "base/error.h"

enum { ADDRESS_CAPACITY = INET6_ADDRSTRLEN };

// {0} is a host that takes no part in the relay.
typedef struct {
    char network[256];              // any name; hosts with the same one can reach each other
    char address[ADDRESS_CAPACITY]; // the host's own on that network
} Site;

// Refuses an address that is not one host's, in IPv4 or IPv6 numbers.
bool site_make(const char *network, const char *address, Site *site, Error *error);

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

// Looks no name up. The address that means "every interface" is refused.
bool socket_address_parse(const char *address, int port, SocketAddress *parsed, Error *error);
