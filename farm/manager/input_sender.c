#include "farm/manager/input_sender.h"

#include <string.h>

#include "base/memory.h"

// Pieces that the worker has not yet taken. Redis holds no sender back, and a deep queue on any
// transport would delay other jobs' tasks.
enum { INPUT_WINDOW = 8 };

void input_sender_free(InputSender *sender) {
    free(sender->items);
    buffer_free(&sender->bytes);
}

void input_sender_add(InputSender *sender, ActiveJob *job, uint32_t index) {
    sender->items =
        memory_reserve(sender->items, &sender->capacity, sender->count + 1, sizeof *sender->items);
    sender->items[sender->count++] = (struct WaitingInput){job, index};
}

static void sender_remove(InputSender *sender, size_t place) {
    if (place == 0) {
        buffer_free(&sender->bytes);
        sender->sent = 0;
    }
    memmove(sender->items + place, sender->items + place + 1,
            (--sender->count - place) * sizeof *sender->items);
}

void input_sender_drop(InputSender *sender, const ActiveJob *job) {
    for (size_t i = sender->count; i-- > 0;)
        if (sender->items[i].job == job)
            sender_remove(sender, i);
}

bool input_sender_is_sending(const InputSender *sender) {
    return sender->count > 0 && sender->outstanding < INPUT_WINDOW;
}

static bool sender_begin(InputSender *sender, ActiveJob *job, uint32_t index) {
    const JobPlan *plan = &job->plan;
    if (plan->hooks.input)
        plan->hooks.input(plan->hooks.context, index, &sender->bytes);
    if (sender->bytes.size <= plan->max_input_bytes)
        return true;
    Error error;
    error_set(&error, ERROR_INPUT, "the input of %s %u is over the limit of %zu bytes",
              plan->kind->noun, index + 1, plan->max_input_bytes);
    active_job_fail(job, &error);
    input_sender_drop(sender, job);
    return false;
}

void input_sender_send(InputSender *sender, Channel *channel) {
    if (!input_sender_is_sending(sender) || channel->unsent.size >= CHUNK_BYTES)
        return;
    struct WaitingInput first = sender->items[0];
    if (sender->sent == 0 && !sender_begin(sender, first.job, first.index))
        return;
    size_t size = MIN(sender->bytes.size - sender->sent, (size_t)CHUNK_BYTES);
    InputPiece piece = {first.index, (uint32_t)sender->bytes.size, (uint32_t)sender->sent,
                        reader_of(buffer_text(&sender->bytes) + sender->sent, size)};
    channel_send(channel, &(Message){MESSAGE_INPUT, first.job->tag, .input = piece});
    sender->outstanding++;
    sender->sent += size;
    if (sender->sent == sender->bytes.size)
        sender_remove(sender, 0);
}

bool input_sender_note_taken(InputSender *sender) {
    if (sender->outstanding == 0)
        return false;
    sender->outstanding--;
    return true;
}
