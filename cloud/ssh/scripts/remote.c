#include "cloud/ssh/scripts/remote.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/ssh/keys.h"
#include "cloud/ssh/session_setup.h"
#include "cloud/ssh/shell.h"
#include "farm/manager/farm.h"
#include "farm/protocol/frame.h"

#define MARK "@flipfarm output"

enum { READ_BYTES = 1 << 18, MAX_OUTPUT_BYTES = 256 << 20, BAD_INPUT_CODE = 2 };

static const double TICK_SECONDS = 0.005;

typedef struct {
    const RemoteCall *call;
    Session session;
    Shell shell;
    Buffer unsent;
    Buffer banner;
    bool has_begun, input_ended;
    bool ok, failed;
    Error error;
    atomic_bool done;
} Visit;

static void put_output(Visit *visit, const uint8_t *data, size_t size) {
    const RemoteCall *call = visit->call;
    if (call->output && call->output->size + size > MAX_OUTPUT_BYTES)
        visit->failed = !error_set(&visit->error, ERROR_SYSTEM, "it printed more than %d MiB",
                                   MAX_OUTPUT_BYTES >> 20);
    else if (call->output)
        buffer_put(call->output, data, size);
    FILE *file = call->output_file;
    if (file && (fwrite(data, 1, size, file) != size || fflush(file) != 0))
        visit->failed = !error_errno(&visit->error, "cannot write its output");
}

static void take_output(void *context, const uint8_t *data, size_t size) {
    static const char LINE[] = MARK "\n";
    Visit *visit = context;
    if (visit->has_begun) {
        put_output(visit, data, size);
        return;
    }
    Buffer *banner = &visit->banner;
    buffer_put(banner, data, size);
    const uint8_t *mark = memmem(banner->data, banner->size, LINE, strlen(LINE));
    visit->has_begun = mark != NULL;
    if (mark)
        put_output(visit, mark + strlen(LINE),
                   banner->size - (size_t)(mark - banner->data) - strlen(LINE));
    else if (banner->size > MAX_BANNER_BYTES)
        visit->failed = !error_set(&visit->error, ERROR_INPUT,
                                   "its login prints more than %d bytes", MAX_BANNER_BYTES);
}

static bool send_input(Visit *visit) {
    FILE *input = visit->call->input;
    Buffer *unsent = &visit->unsent;
    for (size_t sent = 1; sent > 0 && !visit->input_ended;) {
        if (input && unsent->size == 0) {
            size_t size = fread(buffer_extend(unsent, READ_BYTES), 1, READ_BYTES, input);
            unsent->size = size;
            if (ferror(input))
                return error_errno(&visit->error, "cannot read what was to be sent");
        }
        if ((visit->input_ended = unsent->size == 0))
            ssh_channel_send_eof(visit->shell.channel);
        else if ((sent = shell_write(&visit->shell, unsent->data, unsent->size)) > 0)
            buffer_drop_front(unsent, sent);
    }
    return true;
}

static bool explain_end(Visit *visit) {
    const Shell *shell = &visit->shell;
    if (shell->exit_code == 0 && visit->has_begun)
        return true;
    if (shell->exit_code == BAD_INPUT_CODE)
        error_set(&visit->error, ERROR_INPUT, "refused");
    else
        error_set(&visit->error, ERROR_SYSTEM, "its shell failed");
    stderr_tail_explain(shell->tail.size > 0 || visit->has_begun ? &shell->tail : &visit->banner,
                        &visit->error);
    return false;
}

// Once the script has begun, only TCP's own probes tell a silent host from a busy one.
static bool converse(Visit *visit) {
    Session *session = &visit->session;
    for (;;) {
        ssh_event_dopoll(visit->shell.events, 0);
        if (!send_input(visit) || visit->failed)
            return false;
        if (visit->shell.closed)
            return explain_end(visit);
        if (!shell_is_connected(&visit->shell, &visit->error) ||
            !session_wait(session, visit->has_begun ? INFINITY : session_timeout(session),
                          &visit->error))
            return false;
    }
}

// The login shell, of whatever kind, parses only this command. dd takes no byte beyond the script.
static bool run_script(Visit *visit) {
    buffer_printf(&visit->unsent, "echo '" MARK "'\n%s\n", visit->call->script);
    Path command =
        path_format("exec sh -c 'eval \"$(dd bs=1 count=%zu 2>/dev/null)\"'", visit->unsent.size);
    visit->shell = (Shell){.session = &visit->session, .take = take_output, .context = visit};
    bool ok = shell_open(&visit->shell, command.text, &visit->error) && converse(visit);
    shell_close(&visit->shell);
    return ok;
}

static bool identify(Visit *visit) {
    RemoteIdentity *identity = visit->call->identity;
    const SshConfig *config = &visit->session.config;
    HostKey key = {0};
    bool ok = !identity || host_key_read(visit->session.ssh, &key, &visit->error);
    if (ok && identity) {
        snprintf(identity->user, sizeof identity->user, "%s", config->user);
        snprintf(identity->host, sizeof identity->host, "%s", config->host);
        identity->port = config->port;
        identity->key = path_format("%s %s", key.type, key.base64);
    }
    host_key_free(&key);
    return ok;
}

static void visit_connect(void *context, Connection *connection, Error *cause) {
    (void)cause;
    Visit *visit = context;
    visit->session.connection = connection;
    visit->ok =
        session_open(&visit->session, &visit->error) && identify(visit) && run_script(visit);
    session_close(&visit->session);
    connection_begin_stop(connection);
    visit->done = true;
}

bool remote_run(const RemoteHost *host, const RemoteCall *call, Error *error) {
    pthread_mutex_t known_hosts_lock = PTHREAD_MUTEX_INITIALIZER;
    Visit visit = {.call = call,
                   .session = {.options = host->options,
                               .target = host->target,
                               .known_hosts_lock = &known_hosts_lock,
                               .lease_seconds = FARM_LEASE_SECONDS},
                   .error = {ERROR_INTERRUPTED, "stopped"}};
    // A connection needs a farm to report to.
    Farm *farm = farm_open(&(FarmSetup){0}, error);
    Connection *connection =
        farm ? connection_start(farm, host->target->host, visit_connect, &visit, error) : NULL;
    if (connection) {
        while (!visit.done && !(host->stop && *host->stop))
            clock_sleep(TICK_SECONDS);
        connection_stop(connection);
        *error = visit.ok ? *error : visit.error;
    }
    farm_close(farm);
    buffer_free(&visit.unsent);
    buffer_free(&visit.banner);
    return visit.ok;
}
