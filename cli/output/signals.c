#include "cli/output/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

// timeout(1) and the like signal a process and then its group, which is one request and not two.
enum { REPEAT_MILLISECONDS = 100 };

// A signal handler can reach nothing but globals.
static atomic_bool stop;
static atomic_llong first_request;

static void request_stop(int number) {
    (void)number;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000;
    long long first = 0;
    if (!atomic_compare_exchange_strong(&first_request, &first, now) &&
        now - first > REPEAT_MILLISECONDS)
        _exit(EXIT_INTERRUPTED);
    stop = true;
}

// Unlike SIG_IGN, a handler is not passed on to the programs that we start.
static void do_nothing(int number) {
    (void)number;
}

static void handle(int number, void (*handler)(int), int flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

const atomic_bool *signals_install(void) {
    handle(SIGINT, request_stop, 0);
    handle(SIGTERM, request_stop, 0);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // respects nohup
        handle(SIGHUP, request_stop, 0);
    handle(SIGPIPE, do_nothing, SA_RESTART);
    handle(SIGXFSZ, do_nothing, SA_RESTART);
    return &stop;
}
