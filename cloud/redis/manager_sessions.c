#include "cloud/redis/manager_sessions.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

enum { WAIT_MILLISECONDS = 100, OWN_WAITS = 2, MAX_BACKLOG_MEGABYTES = 64 };

struct Guest {
    Id visit;
    MemberName name;
    Channel channel; // to the farm
};

static void guests_refuse(Guests *guests, Id visit, const char *cause) {
    mailbox_post(guests->mailbox, key_of_work(guests->address, visit),
                 (Letter){LETTER_REFUSAL, visit, cause, strlen(cause)});
}

// Tells a worker that it is set aside, or else that it may come again.
static void guests_see_off(Guests *guests, const Guest *guest) {
    if (farm_worker_state(guests->farm, guest->name.text) != WORKER_SET_ASIDE) {
        client_queue(&guests->mailbox->client, "DEL %s",
                     key_of_work(guests->address, guest->visit).text);
        return;
    }
    size_t count;
    WorkerReport *reports = farm_workers(guests->farm, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(reports[i].name, guest->name.text) == 0)
            guests_refuse(guests, guest->visit, reports[i].last_error);
    free(reports);
}

// Moves the last guest into its place.
static void guests_remove(Guests *guests, size_t index) {
    Guest *guest = &guests->items[index];
    Error ignored; // the farm may have closed its end
    channel_send(&guest->channel, &(Message){.type = MESSAGE_ERROR,
                                             .error = {ERROR_INTERRUPTED, "its visit is over"}});
    channel_flush(&guest->channel, &ignored);
    close(guest->channel.input);
    channel_free(&guest->channel);
    guests_see_off(guests, guest);
    register_leave(guests->names, guest->visit);
    *guest = guests->items[--guests->count];
}

static void guests_admit(Guests *guests, Id visit, const char *name) {
    for (size_t i = guests->count; i-- > 0;)
        if (id_same_process(guests->items[i].visit, visit))
            guests_remove(guests, i);
    Error error;
    int ends[2];
    if (!member_name_check(name, &error)) {
        guests_refuse(guests, visit, error.message);
    } else if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_errno(&error, "the manager has no room for it; raise its ulimit -n");
        farm_report(guests->farm, name, WORKER_LOST, &error); // it tries again after a silence
    } else {
        Guest guest = {visit, register_enter(guests->names, visit, name),
                       channel_open(ends[0], ends[0])};
        guests->items =
            memory_reserve(guests->items, &guests->capacity, guests->count + 1, sizeof guest);
        guests->items[guests->count++] = guest;
        farm_attach(guests->farm, guest.name.text, ends[1]); // a refusal shows as a closed stream
    }
}

// A stream cannot hold a worker back as a pipe does, so one that outruns the farm is sent away.
static void guests_take_frames(Guests *guests, size_t index, const Letter *letter) {
    Guest *guest = &guests->items[index];
    if (guest->channel.unsent.size + letter->size <= (size_t)MAX_BACKLOG_MEGABYTES << 20) {
        buffer_put(&guest->channel.unsent, letter->data, letter->size);
        return;
    }
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "its unread messages are over the limit of %d MiB",
              MAX_BACKLOG_MEGABYTES);
    farm_report(guests->farm, guest->name.text, WORKER_LOST, &cause);
    guests_remove(guests, index);
}

static void guests_take_letter(void *context, const Letter *letter) {
    Guests *guests = context;
    if (letter->kind == LETTER_JOIN)
        guests_admit(guests, letter->visit, letter->data);
    for (size_t i = 0; letter->kind == LETTER_FRAMES && i < guests->count; i++)
        if (strcmp(guests->items[i].visit.text, letter->visit.text) == 0)
            guests_take_frames(guests, i, letter);
}

static bool gather_message(void *frames, const Message *message, Error *error) {
    (void)error;
    message_encode(message, frames);
    return true;
}

// False once the farm has dropped the worker.
static bool guests_forward(Guests *guests, Guest *guest) {
    Buffer frames = {0};
    Error ignored; // the farm knows why
    bool ok = channel_receive(&guest->channel, gather_message, &frames, &ignored);
    mailbox_post_frames(guests->mailbox, key_of_work(guests->address, guest->visit), guest->visit,
                        &frames);
    buffer_free(&frames);
    return ok && !guest->channel.ended;
}

bool guests_exchange(Guests *guests, int waker, Error *error) {
    size_t count = guests->count;
    struct pollfd *waits = guests->waits =
        memory_reserve(guests->waits, &guests->wait_capacity, count + OWN_WAITS, sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        Channel *channel = &guests->items[i].channel;
        if (!channel_flush(channel, error))
            return false;
        waits[i] = (struct pollfd){.fd = channel->input,
                                   .events = channel->unsent.size > 0 ? POLLIN | POLLOUT : POLLIN};
    }
    waits[count] = (struct pollfd){.fd = mailbox_descriptor(guests->mailbox), .events = POLLIN};
    waits[count + 1] = (struct pollfd){.fd = waker, .events = POLLIN};
    if (poll(waits, count + OWN_WAITS, WAIT_MILLISECONDS) < 0)
        return errno == EINTR || error_errno(error, "cannot wait");
    for (size_t i = count; i-- > 0;)
        if ((waits[i].revents & ~POLLOUT) && !guests_forward(guests, &guests->items[i]))
            guests_remove(guests, i);
    return !waits[count].revents ||
           mailbox_read(guests->mailbox, guests_take_letter, guests, error);
}

void guests_dismiss(Guests *guests) {
    while (guests->count > 0)
        guests_remove(guests, guests->count - 1);
    free(guests->items);
    free(guests->waits);
    *guests = (Guests){guests->farm, guests->names, guests->address, .mailbox = guests->mailbox};
}
