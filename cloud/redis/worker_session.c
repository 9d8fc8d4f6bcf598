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
    const VisitSetup *setup;
    Mailbox mailbox;
    Channel channel; // to the worker
    Buffer frames;   // from the worker, not yet posted
    Download download;
    double checked;
    int lapses; // checks in a row that found no lock
    Error refusal;

    WorkerSetup worker; // these two are its thread's
    Error failure;
} Visit;

static void *visit_serve(void *context) {
    Visit *visit = context;
    if (worker_serve(&visit->worker, &visit->failure))
        visit->failure = (Error){0};
    close(visit->worker.input);
    return NULL;
}

// Blobs come from the shard, so the manager hears nothing of requests. Uploads do go to it.
static bool visit_take_message(void *context, const Message *message, Error *error) {
    (void)error;
    Visit *visit = context;
    const VisitSetup *setup = visit->setup;
    if (message->type == MESSAGE_HELLO)
        mailbox_post(&visit->mailbox, key_of_games(setup->address, setup->term),
                     (Letter){LETTER_JOIN, setup->id, setup->name, strlen(setup->name)});
    if (!download_handle(&visit->download, message))
        message_encode(message, &visit->frames);
    return true;
}

static void visit_take_letter(void *context, const Letter *letter) {
    Visit *visit = context;
    if (letter->kind == LETTER_FRAMES)
        buffer_put(&visit->channel.unsent, letter->data, letter->size);
    else if (letter->kind == LETTER_REFUSAL)
        error_set(&visit->refusal, ERROR_INPUT, "the manager has set this worker aside: %.600s",
                  letter->data);
}

static bool visit_forward(Visit *visit, Error *error) {
    const VisitSetup *setup = visit->setup;
    if (!channel_receive(&visit->channel, visit_take_message, visit, error))
        return false;
    mailbox_post_frames(&visit->mailbox, key_of_games(setup->address, setup->term), setup->id,
                        &visit->frames);
    return client_wait(&visit->mailbox.client, error) &&
           (!visit->channel.ended || error_set(error, ERROR_SYSTEM, "the worker has ended"));
}

// A lock that has only lapsed may be a slow manager's, so the worker stays a little longer.
static bool visit_check_manager(Visit *visit, Error *error) {
    const VisitSetup *setup = visit->setup;
    if (clock_seconds() - visit->checked < CHECK_SECONDS)
        return true;
    visit->checked = clock_seconds();
    const redisReply *state =
        client_call(&visit->mailbox.client, error, "MGET %s %s",
                    key_of(setup->address, "manager").text, key_of(setup->address, "ended").text);
    if (!state)
        return false;
    const char *term = reply_text(state, 0), *ended = reply_text(state, 1);
    visit->lapses = term ? 0 : visit->lapses + 1;
    if (ended || visit->lapses == MAX_LAPSES || (term && strcmp(term, setup->term.text) != 0))
        return error_set(error, ERROR_SYSTEM, "the manager has left or started afresh");
    return mailbox_renew(&visit->mailbox, error);
}

static bool visit_turn(Visit *visit, Error *error) {
    Channel *channel = &visit->channel;
    Download *download = &visit->download;
    if (!download_advance(download, error) || !channel_flush(channel, error))
        return false;
    struct pollfd waits[] = {
        {.fd = channel->input, .events = channel->unsent.size > 0 ? POLLIN | POLLOUT : POLLIN},
        {.fd = mailbox_descriptor(&visit->mailbox), .events = POLLIN},
    };
    if (poll(waits, 2, download_wait_milliseconds(download, WAIT_MILLISECONDS)) < 0)
        return errno == EINTR || error_errno(error, "cannot wait");
    if ((waits[0].revents & ~POLLOUT) && !visit_forward(visit, error))
        return false;
    if (waits[1].revents && !mailbox_read(&visit->mailbox, visit_take_letter, visit, error))
        return false;
    return visit->refusal.kind == ERROR_NONE && visit_check_manager(visit, error);
}

static void visit_carry(Visit *visit, Error *cause) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_errno(cause, "cannot make a socket pair");
        return;
    }
    visit->worker.input = visit->worker.output = ends[1];
    visit->channel = channel_open(ends[0], ends[0]);
    pthread_t thread;
    int code = pthread_create(&thread, NULL, visit_serve, visit);
    for (bool goes_on = code == 0; goes_on;)
        goes_on = visit_turn(visit, cause);
    close(ends[0]);
    if (code == 0) {
        pthread_join(thread, NULL);
    } else {
        close(ends[1]);
        error_set(cause, ERROR_SYSTEM, "cannot start a thread: %s", strerror(code));
    }
    if (visit->refusal.kind != ERROR_NONE)
        *cause = visit->refusal;
    else if (visit->channel.ended && visit->failure.kind != ERROR_NONE)
        *cause = visit->failure;
    channel_free(&visit->channel);
    buffer_free(&visit->frames);
}

void visit_pay(const VisitSetup *setup, Error *cause) {
    Visit visit = {.setup = setup, .worker = setup->worker};
    const RedisAddress *address = setup->address;
    visit.download = (Download){&visit.mailbox.client, address, .worker = &visit.channel};
    if (mailbox_connect(&visit.mailbox, address, (Hurry){.stop = setup->worker.stop}, cause) &&
        mailbox_listen(&visit.mailbox, key_of_work(address, setup->id), cause) &&
        probe_with(&visit.mailbox, address, cause) && download_want_latest(&visit.download, cause))
        visit_carry(&visit, cause);
    else
        cause->kind = ERROR_SYSTEM; // no verdict of the manager's
    download_free(&visit.download);
    mailbox_close(&visit.mailbox);
}
