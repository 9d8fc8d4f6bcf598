#include "cloud/redis/worker_session.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "cloud/redis/blob_download.h"
#include "cloud/redis/mailbox.h"
#include "cloud/redis/probe.h"

enum { WAIT_MILLISECONDS = 100, CHECK_SECONDS = 1, MAX_LAPSES = 10 };

typedef struct {
    const WorkerSessionSetup *setup;
    Mailbox mailbox;
    Channel channel; // to the worker
    Buffer frames;   // from the worker, not yet posted
    Download download;
    double checked;
    int lapses; // checks in a row that found no lock
    Error refusal;

    WorkerSetup worker; // these two are its thread's
    Error failure;
} WorkerSession;

static void *session_serve(void *context) {
    WorkerSession *session = context;
    if (worker_serve(&session->worker, &session->failure))
        session->failure = (Error){0};
    close(session->worker.input);
    return NULL;
}

// Blobs come from the shard, so the farm hears nothing of requests. Uploads do go to it.
static bool session_take_message(void *context, const Message *message, Error *error) {
    (void)error;
    WorkerSession *session = context;
    const WorkerSessionSetup *setup = session->setup;
    if (message->type == MESSAGE_HELLO)
        mailbox_post(&session->mailbox, key_of_games(setup->address, setup->term),
                     (Letter){LETTER_JOIN, setup->id, setup->name, strlen(setup->name)});
    if (!download_handle(&session->download, message))
        message_encode(message, &session->frames);
    return true;
}

static void session_take_letter(void *context, const Letter *letter) {
    WorkerSession *session = context;
    if (letter->kind == LETTER_FRAMES)
        buffer_put(&session->channel.unsent, letter->data, letter->size);
    else if (letter->kind == LETTER_REFUSAL)
        error_set(&session->refusal, ERROR_INPUT, "the manager has set this worker aside: %.600s",
                  letter->data);
}

static bool session_forward(WorkerSession *session, Error *error) {
    const WorkerSessionSetup *setup = session->setup;
    if (!channel_receive(&session->channel, session_take_message, session, error))
        return false;
    mailbox_post_frames(&session->mailbox, key_of_games(setup->address, setup->term), setup->id,
                        &session->frames);
    return client_wait(&session->mailbox.client, error) &&
           (!session->channel.ended || error_set(error, ERROR_SYSTEM, "the worker has ended"));
}

// A lock that has only lapsed may be a slow manager's, so the worker stays a little longer.
static bool session_check_manager(WorkerSession *session, Error *error) {
    const WorkerSessionSetup *setup = session->setup;
    if (clock_seconds() - session->checked < CHECK_SECONDS)
        return true;
    session->checked = clock_seconds();
    const redisReply *state =
        client_call(&session->mailbox.client, error, "MGET %s %s",
                    key_of(setup->address, "manager").text, key_of(setup->address, "ended").text);
    if (!state)
        return false;
    const char *term = reply_text(state, 0), *ended = reply_text(state, 1);
    session->lapses = term ? 0 : session->lapses + 1;
    if (ended || session->lapses == MAX_LAPSES || (term && strcmp(term, setup->term.text) != 0))
        return error_set(error, ERROR_SYSTEM, "the manager has left or started afresh");
    return mailbox_renew(&session->mailbox, error);
}

static bool session_turn(WorkerSession *session, Error *error) {
    Channel *channel = &session->channel;
    Download *download = &session->download;
    if (!download_advance(download, error) || !channel_flush(channel, error))
        return false;
    struct pollfd waits[] = {
        {.fd = channel->input, .events = channel->unsent.size > 0 ? POLLIN | POLLOUT : POLLIN},
        {.fd = mailbox_descriptor(&session->mailbox), .events = POLLIN},
    };
    if (poll(waits, 2, download_wait_milliseconds(download, WAIT_MILLISECONDS)) < 0)
        return errno == EINTR || error_errno(error, "cannot wait");
    if ((waits[0].revents & ~POLLOUT) && !session_forward(session, error))
        return false;
    if (waits[1].revents && !mailbox_read(&session->mailbox, session_take_letter, session, error))
        return false;
    return session->refusal.kind == ERROR_NONE && session_check_manager(session, error);
}

static void session_carry(WorkerSession *session, Error *cause) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_errno(cause, "cannot make a socket pair");
        return;
    }
    session->worker.input = session->worker.output = ends[1];
    session->channel = channel_open(ends[0], ends[0]);
    pthread_t thread;
    int code = pthread_create(&thread, NULL, session_serve, session);
    for (bool goes_on = code == 0; goes_on;)
        goes_on = session_turn(session, cause);
    close(ends[0]);
    if (code == 0) {
        pthread_join(thread, NULL);
    } else {
        close(ends[1]);
        error_set(cause, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    if (session->refusal.kind != ERROR_NONE)
        *cause = session->refusal;
    else if (session->channel.ended && session->failure.kind != ERROR_NONE)
        *cause = session->failure;
    channel_free(&session->channel);
    buffer_free(&session->frames);
}

void worker_session_run(const WorkerSessionSetup *setup, Error *cause) {
    WorkerSession session = {.setup = setup, .worker = setup->worker};
    const RedisAddress *address = setup->address;
    session.download =
        (Download){&session.mailbox, address, setup->term, setup->id, .worker = &session.channel};
    if (mailbox_connect(&session.mailbox, address, (Hurry){.stop = setup->worker.stop}, cause) &&
        mailbox_listen(&session.mailbox, key_of_work(address, setup->id), cause) &&
        probe_with(&session.mailbox, address, cause) &&
        download_want_latest(&session.download, cause))
        session_carry(&session, cause);
    else
        cause->kind = ERROR_SYSTEM; // no verdict of the manager's
    download_free(&session.download);
    mailbox_close(&session.mailbox);
}
