#include "tests/support/firewall.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/protocol/channel.h"
#include "tests/support/suite.h"

struct Firewall {
    Channel host, manager;
    int dead_end; // a socket that takes no call
    uint16_t port;
    pthread_t thread;
};

static bool pass_to_host(void *context, const Message *message, Error *error) {
    (void)error;
    channel_send(&((Firewall *)context)->host, message);
    return true;
}

static bool pass_to_manager(void *context, const Message *message, Error *error) {
    (void)error;
    Firewall *firewall = context;
    Message passed = *message;
    if (passed.type == MESSAGE_SERVING && passed.tag != 0) // weights are served without a tag
        passed.relay.port = firewall->port;
    channel_send(&firewall->manager, &passed);
    return true;
}

static struct pollfd wait_of(const Channel *channel) {
    return (struct pollfd){channel->input,
                           .events = channel->unsent.size ? POLLIN | POLLOUT : POLLIN};
}

static void *pass_messages(void *context) {
    Firewall *firewall = context;
    Channel *host = &firewall->host, *manager = &firewall->manager;
    Error error;
    for (bool ok = true; ok && !host->ended && !manager->ended;) {
        wait_for_any((struct pollfd[]){wait_of(host), wait_of(manager)}, 2, 1000);
        ok = channel_receive(host, pass_to_manager, firewall, &error) &&
             channel_receive(manager, pass_to_host, firewall, &error) &&
             channel_flush(host, &error) && channel_flush(manager, &error);
    }
    close(host->input);
    close(manager->input);
    return NULL;
}

Firewall *firewall_open(FirewallRule rule, int *stream) {
    int ends[2], dead_end = socket(AF_INET, SOCK_STREAM, 0);
    SocketAddress address = {.v4 = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    socklen_t size = sizeof address;
    ck_assert(dead_end >= 0 && bind(dead_end, &address.any, size) == 0);
    ck_assert_int_eq(getsockname(dead_end, &address.any, &size), 0);
    ck_assert(rule == FIREWALL_REFUSES || listen(dead_end, SOMAXCONN) == 0);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);

    Firewall *firewall = memory_new(1, sizeof *firewall);
    *firewall = (Firewall){channel_open(*stream, *stream), channel_open(ends[1], ends[1]), dead_end,
                           .port = ntohs(address.v4.sin_port)};
    ck_assert_int_eq(pthread_create(&firewall->thread, NULL, pass_messages, firewall), 0);
    *stream = ends[0];
    return firewall;
}

void firewall_close(Firewall *firewall) {
    pthread_join(firewall->thread, NULL);
    close(firewall->dead_end);
    channel_free(&firewall->host);
    channel_free(&firewall->manager);
    free(firewall);
}
