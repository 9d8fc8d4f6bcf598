#include "cloud/exec/exec_worker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process/child.h"
#include "base/process/stderr_tail.h"
#include "base/process/words.h"
#include "cloud/reconnect.h"

enum { PIPE_BYTES = 1 << 16, TICK_MILLISECONDS = 500, ENDING_TICK_MILLISECONDS = 2 };

// For each step of ending. Killing `docker run` or `srun` outright would leave its job behind.
static const double GRACE_SECONDS = 1;

struct ExecWorker {
    Words words;
    Connection *connection;
    Child child;
    bool running, output_closed, errors_closed;
    Buffer tail;
};

static bool is_in_path(const char *program) {
    const char *folders = getenv("PATH");
    if (!folders)
        return true; // the system has a default, and starting the program will tell
    for (;; folders++) {
        int length = (int)strcspn(folders, ":");
        Path path = path_format("%.*s%s%s", length, folders, length ? "/" : "", program);
        if (access(path.text, X_OK) == 0)
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}

bool exec_worker_check(const char *command, Error *error) {
    Words words;
    if (!words_split(command, &words, error))
        return false;
    const char *program = words.items[0];
    bool ok =
        strchr(program, '/')
            ? access(program, X_OK) == 0 || error_errno(error, "cannot start '%s'", program)
            : is_in_path(program) || error_set(error, ERROR_INPUT,
                                               "cannot start '%s': it is not in the PATH", program);
    words_free(&words);
    return ok;
}

static size_t pipe_take(int descriptor, uint8_t *bytes, bool *closed) {
    ssize_t size = read(descriptor, bytes, PIPE_BYTES);
    *closed |= size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    return (size_t)MAX(size, 0);
}

// Moves what is ready in each direction, and says whether the command wrote anything.
static bool exec_turn(ExecWorker *worker, Connection *connection, int milliseconds) {
    Child *child = &worker->child;
    Buffer *outgoing = connection_outgoing(connection);
    bool reads = !worker->output_closed &&
                 (connection_has_room(connection) || connection_is_cut(connection));
    struct pollfd pipes[] = {
        {.fd = reads ? child->output : -1, .events = POLLIN},
        {.fd = worker->errors_closed ? -1 : child->errors, .events = POLLIN},
        {.fd = outgoing->size > 0 ? child->input : -1, .events = POLLOUT},
    };
    connection_wait(connection, pipes, COUNT_OF(pipes), milliseconds);
    uint8_t bytes[PIPE_BYTES];
    if (pipes[0].revents)
        connection_deliver(connection, bytes,
                           pipe_take(child->output, bytes, &worker->output_closed));
    if (pipes[1].revents)
        stderr_tail_add(&worker->tail, bytes,
                        pipe_take(child->errors, bytes, &worker->errors_closed));
    if (outgoing->size > 0 && child->input >= 0) {
        ssize_t written = write(child->input, outgoing->data, outgoing->size);
        if (written > 0)
            buffer_drop_front(outgoing, (size_t)written);
        else if (errno == EPIPE)
            child_close_input(child);
    }
    return pipes[0].revents || pipes[1].revents;
}

static bool exec_await_end(ExecWorker *worker, Connection *connection) {
    for (double end = clock_seconds() + GRACE_SECONDS; clock_seconds() < end;) {
        bool ended = child_has_ended(&worker->child);
        if (!exec_turn(worker, connection, ended ? 0 : ENDING_TICK_MILLISECONDS) && ended)
            return true;
    }
    return child_has_ended(&worker->child);
}

// By custom, these mean bad usage, a program that cannot be run and one that is not there.
static bool is_final_exit_code(int code) {
    return code == 2 || code == 126 || code == 127;
}

static void exec_end(ExecWorker *worker, Connection *connection, Error *cause) {
    Child *child = &worker->child;
    child_close_input(child);
    if (!exec_await_end(worker, connection)) {
        error_set(cause, ERROR_SYSTEM, "its command closed its output");
        kill(child->pid, SIGTERM);
        kill(child->pid, SIGCONT);
        exec_await_end(worker, connection);
    } else if (child->killed) {
        error_set(cause, ERROR_SYSTEM, "its command was killed by signal %d", child->code);
    } else {
        bool final = !connection_has_spoken(connection) && is_final_exit_code(child->code);
        error_set(cause, final ? ERROR_INPUT : ERROR_SYSTEM, "its command exited with code %d",
                  child->code);
    }
    stderr_tail_explain(&worker->tail, cause);
}

static void exec_connect(void *context, Connection *connection, Error *cause) {
    ExecWorker *worker = context;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
    if (!worker->running && !child_start(&worker->child, NULL, worker->words.items, cause)) {
        cause->kind = ERROR_SYSTEM; // it started before, so it may only be being replaced
        return;
    }
    worker->output_closed = worker->errors_closed = false;
    buffer_clear(&worker->tail);
    // A grandchild can hold the pipes open after the command has ended.
    while (!connection_is_cut(connection) && !worker->output_closed &&
           !child_has_ended(&worker->child))
        exec_turn(worker, connection, TICK_MILLISECONDS);
    exec_end(worker, connection, cause);
    child_end(&worker->child);
    worker->running = false;
}

ExecWorker *exec_worker_start(Farm *farm, const char *name, const char *command, Error *error) {
    Words words;
    if (!words_split(command, &words, error))
        return NULL;
    ExecWorker *worker = memory_new(1, sizeof *worker);
    worker->words = words;
    worker->running = child_start(&worker->child, NULL, words.items, error);
    if (worker->running)
        worker->connection = connection_start(farm, name, exec_connect, worker, error);
    if (worker->connection)
        return worker;
    exec_worker_stop(worker);
    return NULL;
}

void exec_worker_begin_stop(ExecWorker *worker) {
    connection_begin_stop(worker->connection);
}

void exec_worker_stop(ExecWorker *worker) {
    if (worker->connection)
        connection_stop(worker->connection);
    if (worker->running)
        child_end(&worker->child);
    words_free(&worker->words);
    buffer_free(&worker->tail);
    free(worker);
}
