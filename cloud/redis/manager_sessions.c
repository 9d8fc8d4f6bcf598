#include "cloud/redis/manager_sessions.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/manager/farm.h"

enum { WAIT_MILLISECONDS = 100, OWN_WAITS = 2, MAX_BACKLOG_MEGABYTES = 64 };

struct ManagerSession {
    Id id;
    WorkerName name;
    Channel channel; // to the farm
};

static void sessions_refuse(ManagerSessions *sessions, Id session, const char *cause) {
    mailbox_post(sessions->mailbox, key_of_work(sessions->address, session),
                 (Letter){LETTER_REFUSAL, session, cause, strlen(cause)});
}

// Tells a worker that it is set aside, or else that it may come again.
static void sessions_notify(ManagerSessions *sessions, const ManagerSession *item) {
    if (farm_worker_state(sessions->farm, item->name.text) != WORKER_SET_ASIDE) {
        client_queue(&sessions->mailbox->client, "DEL %s",
                     key_of_work(sessions->address, item->id).text);
        return;
    }
    size_t count;
    WorkerReport *reports = farm_workers(sessions->farm, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(reports[i].name, item->name.text) == 0)
            sessions_refuse(sessions, item->id, reports[i].last_error);
    free(reports);
}

// Moves the last session into its place.
static void sessions_remove(ManagerSessions *sessions, size_t index) {
    ManagerSession *item = &sessions->items[index];
    Error ignored; // the farm may have closed its end
    channel_send(&item->channel, &(Message){.type = MESSAGE_ERROR,
                                            .error = {ERROR_INTERRUPTED, "its session is over"}});
    channel_flush(&item->channel, &ignored);
    close(item->channel.input);
    channel_free(&item->channel);
    sessions_notify(sessions, item);
    names_leave(sessions->names, item->id);
    *item = sessions->items[--sessions->count];
}

static void sessions_admit(ManagerSessions *sessions, Id session, const char *name) {
    for (size_t i = sessions->count; i-- > 0;)
        if (id_same_process(sessions->items[i].id, session))
            sessions_remove(sessions, i);
    Error error;
    int ends[2];
    if (!worker_name_check(name, &error)) {
        sessions_refuse(sessions, session, error.message);
    } else if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_errno(&error, "the manager has no room for it; raise its ulimit -n");
        farm_report(sessions->farm, name, WORKER_LOST, &error); // it tries again after a silence
    } else {
        ManagerSession item = {session, names_enter(sessions->names, session, name),
                               channel_open(ends[0], ends[0])};
        sessions->items =
            memory_reserve(sessions->items, &sessions->capacity, sessions->count + 1, sizeof item);
        sessions->items[sessions->count++] = item;
        farm_attach(sessions->farm, item.name.text, ends[1]); // a refusal shows as a closed stream
    }
}

// A stream cannot hold a worker back as a pipe does, so one that outruns the farm is sent away.
static void sessions_take_frames(ManagerSessions *sessions, size_t index, const Letter *letter) {
    ManagerSession *item = &sessions->items[index];
    if (item->channel.unsent.size + letter->size <= (size_t)MAX_BACKLOG_MEGABYTES << 20) {
        buffer_put(&item->channel.unsent, letter->data, letter->size);
        return;
    }
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "its unread messages are over the limit of %d MiB",
              MAX_BACKLOG_MEGABYTES);
    farm_report(sessions->farm, item->name.text, WORKER_LOST, &cause);
    sessions_remove(sessions, index);
}

static void sessions_take_letter(void *context, const Letter *letter) {
    ManagerSessions *sessions = context;
    if (letter->kind == LETTER_JOIN)
        sessions_admit(sessions, letter->session, letter->data);
    Hash hash;
    if (letter->kind == LETTER_WANT && hash_parse(letter->data, &hash))
        stock_want(sessions->stock, hash);
    for (size_t i = 0; letter->kind == LETTER_FRAMES && i < sessions->count; i++)
        if (strcmp(sessions->items[i].id.text, letter->session.text) == 0)
            sessions_take_frames(sessions, i, letter);
}

static bool gather_message(void *frames, const Message *message, Error *error) {
    (void)error;
    message_encode(message, frames);
    return true;
}

// False once the farm has dropped the worker.
static bool sessions_forward(ManagerSessions *sessions, ManagerSession *item) {
    Buffer frames = {0};
    Error ignored; // the farm knows why
    bool ok = channel_receive(&item->channel, gather_message, &frames, &ignored);
    mailbox_post_frames(sessions->mailbox, key_of_work(sessions->address, item->id), item->id,
                        &frames);
    buffer_free(&frames);
    return ok && !item->channel.ended;
}

bool manager_sessions_exchange(ManagerSessions *sessions, int waker, Error *error) {
    size_t count = sessions->count;
    struct pollfd *waits = sessions->waits =
        memory_reserve(sessions->waits, &sessions->wait_capacity, count + OWN_WAITS, sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        Channel *channel = &sessions->items[i].channel;
        if (!channel_flush(channel, error))
            return false;
        waits[i] = (struct pollfd){.fd = channel->input,
                                   .events = channel->unsent.size > 0 ? POLLIN | POLLOUT : POLLIN};
    }
    waits[count] = (struct pollfd){.fd = mailbox_descriptor(sessions->mailbox), .events = POLLIN};
    waits[count + 1] = (struct pollfd){.fd = waker, .events = POLLIN};
    if (poll(waits, count + OWN_WAITS, WAIT_MILLISECONDS) < 0)
        return errno == EINTR || error_errno(error, "cannot wait");
    for (size_t i = count; i-- > 0;)
        if ((waits[i].revents & ~POLLOUT) && !sessions_forward(sessions, &sessions->items[i]))
            sessions_remove(sessions, i);
    return !waits[count].revents ||
           mailbox_read(sessions->mailbox, sessions_take_letter, sessions, error);
}

void manager_sessions_end(ManagerSessions *sessions) {
    while (sessions->count > 0)
        sessions_remove(sessions, sessions->count - 1);
    free(sessions->items);
    free(sessions->waits);
    *sessions = (ManagerSessions){sessions->farm, sessions->names, sessions->address,
                                  sessions->mailbox, .stock = sessions->stock};
}
