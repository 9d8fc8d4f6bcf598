#include "cloud/ssh/launch.h"

#include <libssh/callbacks.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/process/stderr_tail.h"
#include "base/process/words.h"
#include "farm/protocol/frame.h"

enum { WRITE_BYTES = 1 << 16, PULL_SECONDS = 1800, FINAL_EXIT_CODE = 2, NOT_RUN_EXIT_CODE = 126 };

static const char SCRIPT[] = {
#include "cloud/ssh/launch.sh.inc"
};
static const char MARK[] = "@flipfarm ";

typedef enum { STAGE_PREPARING, STAGE_PULLING, STAGE_STARTED } Stage;

typedef struct {
    Session *session;
    const Programs *programs;
    Log log;
    ssh_channel channel;
    Stage stage;
    Reader unsent;        // of the script, and then of the program
    Buffer heard;         // the present line of output, before the worker starts
    size_t banner;        // bytes of such output
    Buffer tail, chatter; // of standard error, and of output that is not the script's
    bool closed;
    int exit_code; // or -1
    char signal[16];
} Launch;

static void put_option(Buffer *script, const char *name, const char *value) {
    if (!value)
        return;
    buffer_printf(script, " --%s=", name);
    words_quote(script, value);
}

static void put_allowed_engines(Buffer *script, const char *engines) {
    if (!engines)
        return;
    char *copy = memory_copy_text(engines), *rest = NULL;
    for (char *name = strtok_r(copy, "&", &rest); name; name = strtok_r(NULL, "&", &rest))
        put_option(script, "allow-engine", name);
    free(copy);
}

static void put_cache_dir(Buffer *script, const SshTarget *target) {
    buffer_printf(script, " cache_dir=");
    words_quote(script, target->cache_dir ? target->cache_dir : "");
}

static void compose_script(const Session *session, const Programs *programs, Buffer *script) {
    const SshTarget *target = session->target;
    buffer_printf(script, "programs='");
    for (size_t i = 0; i < programs->count; i++) {
        const Program *program = &programs->items[i];
        buffer_printf(script, " %s:%s:%zu", program->cpu, hash_text(program->hash).text,
                      program->bytes.size);
    }
    int silence = (int)ceil(session->lease_seconds);
    buffer_printf(script, "' silence=%d network=%s image=", silence,
                  target->network ? "host" : "none");
    words_quote(script, target->image ? target->image : "");
    put_cache_dir(script, target);
    buffer_printf(script, "\nset -- --stdio --silence %ds", silence);
    if (target->threads > 0)
        buffer_printf(script, " --threads %d", target->threads);
    put_option(script, "cache-dir", target->cache_dir);
    put_option(script, "cache-mb", target->cache_megabytes);
    put_allowed_engines(script, target->allowed_engines);
    buffer_printf(script, "\n%s", SCRIPT);
}

static void launch_upload(Launch *launch, const char *hash) {
    for (size_t i = 0; i < launch->programs->count; i++) {
        const Program *program = &launch->programs->items[i];
        if (strcmp(hash, hash_text(program->hash).text) == 0) {
            launch->unsent = reader_of(program->bytes.data, program->bytes.size);
            return;
        }
    }
}

static void launch_obey(Launch *launch, const char *request) {
    const SshTarget *target = launch->session->target;
    buffer_clear(&launch->chatter);
    if (strncmp(request, "send ", strlen("send ")) == 0) {
        launch_upload(launch, request + strlen("send "));
    } else if (strcmp(request, "pulling") == 0 && target->image) {
        launch->stage = STAGE_PULLING;
        log_line(launch->log, "%s is pulling the image %s", target->host, target->image);
    } else if (strcmp(request, "starting") == 0) {
        launch->stage = STAGE_STARTED;
    }
}

static void launch_hear(Launch *launch, uint8_t byte) {
    launch->banner++;
    stderr_tail_add(&launch->chatter, &byte, 1);
    if (byte != '\n') {
        buffer_put_u8(&launch->heard, byte);
        return;
    }
    const char *line = buffer_text(&launch->heard);
    if (strncmp(line, MARK, strlen(MARK)) == 0)
        launch_obey(launch, line + strlen(MARK));
    buffer_clear(&launch->heard);
}

static int on_data(ssh_session ssh, ssh_channel channel, void *data, uint32_t size, int is_error,
                   void *context) {
    (void)ssh, (void)channel;
    Launch *launch = context;
    const uint8_t *bytes = data;
    if (is_error) {
        stderr_tail_add(&launch->tail, bytes, size);
        return (int)size;
    }
    uint32_t used = 0;
    while (used < size && launch->stage != STAGE_STARTED)
        launch_hear(launch, bytes[used++]);
    if (used < size)
        connection_deliver(launch->session->connection, bytes + used, size - used);
    return (int)size;
}

static void on_close(ssh_session ssh, ssh_channel channel, void *context) {
    (void)ssh, (void)channel;
    ((Launch *)context)->closed = true;
}

static void on_exit_code(ssh_session ssh, ssh_channel channel, int code, void *context) {
    (void)ssh, (void)channel;
    ((Launch *)context)->exit_code = code;
}

static void on_signal(ssh_session ssh, ssh_channel channel, const char *name, int dumped,
                      const char *message, const char *language, void *context) {
    (void)ssh, (void)channel, (void)dumped, (void)message, (void)language;
    Launch *launch = context;
    snprintf(launch->signal, sizeof launch->signal, "%.*s",
             (int)strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ12"), name);
}

static bool launch_open(Launch *launch, Error *error) {
    Session *session = launch->session;
    int code;
    while ((code = ssh_channel_open_session(launch->channel)) == SSH_AGAIN)
        if (!session_wait(session, session_timeout(session), error))
            return false;
    if (code == SSH_OK)
        while ((code = ssh_channel_request_exec(launch->channel, "exec sh")) == SSH_AGAIN)
            if (!session_wait(session, session_timeout(session), error))
                return false;
    return code == SSH_OK || launch->closed ||
           session_fail(session, "cannot run a command over the connection", error);
}

// Returns how much went. The channel's window bounds what libssh holds.
static size_t launch_write(Launch *launch, const uint8_t *data, size_t size) {
    size_t done = 0;
    while (done < size && !launch->closed) {
        uint32_t room = MIN(ssh_channel_window_size(launch->channel), (uint32_t)WRITE_BYTES);
        int written =
            room ? ssh_channel_write(launch->channel, data + done, (uint32_t)MIN(size - done, room))
                 : 0;
        if (written <= 0)
            break;
        done += (size_t)written;
    }
    return done;
}

static void launch_send(Launch *launch) {
    // libssh also reads while it writes, so a request for the program may come in meanwhile.
    while (launch->unsent.left > 0) {
        Reader sending = launch->unsent;
        size_t sent = launch_write(launch, sending.data, sending.left);
        if (sent == 0)
            break;
        if (launch->unsent.data == sending.data)
            reader_take(&launch->unsent, sent);
    }
    Buffer *outgoing = connection_outgoing(launch->session->connection);
    size_t sent = launch_write(launch, outgoing->data, outgoing->size);
    if (sent > 0)
        buffer_drop_front(outgoing, sent);
}

static double launch_timeout(const Launch *launch) {
    if (connection_has_spoken(launch->session->connection))
        return INFINITY; // the farm keeps the time now
    return launch->stage == STAGE_PULLING ? PULL_SECONDS : session_timeout(launch->session);
}

// Returns true once the command has ended.
static bool launch_carry(Launch *launch, ssh_event events, Error *error) {
    Session *session = launch->session;
    for (;;) {
        if (connection_has_room(session->connection))
            ssh_event_dopoll(events, 0);
        launch_send(launch);
        if (launch->closed)
            return true;
        if (!ssh_is_connected(session->ssh) ||
            (ssh_get_status(session->ssh) & (SSH_CLOSED | SSH_CLOSED_ERROR)))
            return session_fail(session, "the connection broke", error);
        if (launch->banner > MAX_BANNER_BYTES)
            return error_set(error, ERROR_INPUT, "its login prints more than %d bytes",
                             MAX_BANNER_BYTES);
        if (!session_wait(session, launch_timeout(launch), error))
            return false;
    }
}

static void launch_explain_end(const Launch *launch, Error *cause) {
    bool started = launch->stage == STAGE_STARTED,
         spoke = connection_has_spoken(launch->session->connection);
    const char *what = started ? "the worker" : "setting up the worker";
    int code = launch->exit_code;
    bool final = !spoke && (code == FINAL_EXIT_CODE || code == NOT_RUN_EXIT_CODE ||
                            code == NOT_RUN_EXIT_CODE + 1 || strcmp(launch->signal, "ILL") == 0);
    ErrorKind kind = final ? ERROR_INPUT : ERROR_SYSTEM;
    if (*launch->signal)
        error_set(cause, kind, "%s was killed by SIG%s", what, launch->signal);
    else if (started)
        error_set(cause, kind, "%s exited with code %d", what, code);
    else
        error_set(cause, kind, "%s failed", what);
    stderr_tail_explain(launch->tail.size > 0 ? &launch->tail : &launch->chatter, cause);
    if (final && started)
        error_set(cause, kind,
                  "%s; if the program does not suit this host, build flipfarm-worker there from "
                  "this version's source and add --worker-program FILE",
                  cause->message);
}

// Gives the script to the host's shell. Returns true once that has ended.
static bool launch_run(Launch *launch, Reader script, Error *cause) {
    Session *session = launch->session;
    launch->channel = ssh_channel_new(session->ssh);
    launch->unsent = script;
    launch->exit_code = -1;
    bool ended = false;
    struct ssh_channel_callbacks_struct callbacks = {
        .size = sizeof callbacks,
        .userdata = launch,
        .channel_data_function = on_data,
        .channel_close_function = on_close,
        .channel_exit_status_function = on_exit_code,
        .channel_exit_signal_function = on_signal,
    };
    ssh_event events = ssh_event_new();
    if (!launch->channel || !events ||
        ssh_set_channel_callbacks(launch->channel, &callbacks) != 0) {
        session_fail(session, "cannot open a channel", cause);
    } else if (launch_open(launch, cause)) {
        ssh_event_add_session(events, session->ssh);
        ended = launch_carry(launch, events, cause);
        ssh_event_remove_session(events, session->ssh);
    }
    if (events)
        ssh_event_free(events);
    if (launch->channel) {
        ssh_remove_channel_callbacks(launch->channel, &callbacks);
        ssh_channel_free(launch->channel);
    }
    return ended;
}

static void launch_free(Launch *launch) {
    buffer_free(&launch->heard);
    buffer_free(&launch->tail);
    buffer_free(&launch->chatter);
}

void launch_worker(Session *session, const Programs *programs, Log log, Error *cause) {
    Buffer script = {0};
    compose_script(session, programs, &script);
    Launch launch = {.session = session, .programs = programs, .log = log};
    if (launch_run(&launch, reader_of(script.data, script.size), cause))
        launch_explain_end(&launch, cause);
    launch_free(&launch);
    buffer_free(&script);
}

bool launch_script(Session *session, const char *script, Buffer *output, Error *error) {
    Launch launch = {.session = session, .programs = &(Programs){0}};
    Buffer whole = {0};
    put_cache_dir(&whole, session->target);
    buffer_printf(&whole, "\n%s", script);
    bool ok = launch_run(&launch, reader_of(whole.data, whole.size), error);
    buffer_free(&whole);
    if (ok && launch.exit_code != 0) {
        ok = error_set(error, ERROR_SYSTEM, "its shell failed");
        stderr_tail_explain(&launch.tail, error);
    }
    buffer_printf(output, "%s", buffer_text(&launch.chatter));
    launch_free(&launch);
    return ok;
}
