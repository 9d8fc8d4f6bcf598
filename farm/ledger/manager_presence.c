#include "farm/ledger/manager_presence.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum { LONGEST_STAT = 4096 };

static struct flock mark_of(Presence state) {
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = state, .l_len = 1};
}

void presence_show(int lock_file, Presence state) {
    struct flock mark = mark_of(state);
    fcntl(lock_file, F_SETLK, &mark);
}

// The holder is 0 if it is in a container that this process cannot see into.
static bool is_marked(int lock_file, Presence state, pid_t *holder) {
    struct flock mark = mark_of(state);
    if (fcntl(lock_file, F_GETLK, &mark) != 0 || mark.l_type == F_UNLCK)
        return false;
    *holder = mark.l_pid;
    return true;
}

static bool is_stopped(pid_t process) {
    Buffer stat = {0};
    Error ignored;
    bool found =
        file_read(path_format("/proc/%d/stat", (int)process).text, LONGEST_STAT, &stat, &ignored);
    const char *name_end = found ? strrchr(buffer_text(&stat), ')') : NULL;
    bool stopped = name_end && strncmp(name_end, ") T", strlen(") T")) == 0;
    buffer_free(&stat);
    return stopped;
}

Presence presence_of(const char *lock_path) {
    int file = open(lock_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return MANAGER_ABSENT;
    pid_t holder = 0;
    Presence state = MANAGER_ABSENT;
    if (is_marked(file, MANAGER_RUNNING, &holder))
        state = MANAGER_RUNNING;
    else if (is_marked(file, MANAGER_STARTING, &holder))
        state = MANAGER_STARTING;
    close(file);
    return holder > 0 && is_stopped(holder) ? MANAGER_STOPPED : state;
}
