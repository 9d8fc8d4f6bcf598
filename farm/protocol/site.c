#include "farm/protocol/site.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

bool socket_address_parse(const char *address, int port, SocketAddress *parsed, Error *error) {
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = v4.sin_port};
    memset(parsed, 0, sizeof *parsed);
    if (inet_pton(AF_INET, address, &v4.sin_addr) == 1 && v4.sin_addr.s_addr != INADDR_ANY)
        parsed->v4 = v4;
    else if (inet_pton(AF_INET6, address, &v6.sin6_addr) == 1 &&
             !IN6_IS_ADDR_UNSPECIFIED(&v6.sin6_addr) && !IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr))
        parsed->v6 = v6;
    else
        return error_set(error, ERROR_INPUT,
                         "'%s' is not one host's IP address; give its internal address in "
                         "numbers, such as 10.0.0.7",
                         address);
    return true;
}

bool site_make(const char *network, const char *address, Site *site, Error *error) {
    SocketAddress parsed;
    if (!socket_address_parse(address, 0, &parsed, error))
        return false;
    if (strlen(network) >= sizeof site->network)
        return error_set(error, ERROR_INPUT, "a network's name has at most %zu bytes",
                         sizeof site->network - 1);
    snprintf(site->network, sizeof site->network, "%s", network);
    snprintf(site->address, sizeof site->address, "%s", address);
    return true;
}
