// A library for LD_PRELOAD that stops a program before each sync, rename and delete, and lets
// tests/e2e/support/power_cuts.py look at the disk. The answer is an errno for the call to fail
// with, or 0.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

// `file` is the descriptor to sync, or -1. Returns as a system call does.
static int ask(int file) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", getenv("DISK_SPY"));
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unsigned char answer;
    if (connect(line, (struct sockaddr *)&address, sizeof address) != 0 ||
        dprintf(line, "%d %d", (int)getpid(), file) < 0 ||
        TEMP_FAILURE_RETRY(read(line, &answer, 1)) != 1)
        abort();
    close(line);
    if (answer)
        errno = answer;
    return answer ? -1 : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

// The test keeps what is synced, so the real disk need not.
int fsync(int file) {
    return ask(file);
}

int fdatasync(int file) {
    return ask(file);
}

int rename(const char *from, const char *to) {
    return ask(-1) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlinkat(int folder, const char *name, int flags) {
    return ask(-1) ? -1 : (int)syscall(SYS_unlinkat, folder, name, flags);
}

int unlink(const char *path) {
    return unlinkat(AT_FDCWD, path, 0);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
