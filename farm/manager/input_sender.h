// Sends one worker its tasks' large inputs, in order and a piece at a time.
#pragma once

#include "farm/manager/active_job.h"
#include "farm/protocol/channel.h"

// Starts as {0}.
typedef struct {
    struct WaitingInput {
        ActiveJob *job;
        uint32_t index;
    } * items;
    size_t count, capacity;
    Buffer bytes; // of the first, once it has begun
    size_t sent;
    int outstanding; // pieces
} InputSender;

void input_sender_free(InputSender *sender);

// The job is borrowed until it is dropped, and fails if an input is over its limit.
void input_sender_add(InputSender *sender, ActiveJob *job, uint32_t index);
void input_sender_drop(InputSender *sender, const ActiveJob *job);

// Queues a piece, if one is due and there is room. While any is due, wait for POLLOUT.
void input_sender_send(InputSender *sender, Channel *channel);
bool input_sender_is_sending(const InputSender *sender);

bool input_sender_note_taken(InputSender *sender); // returns whether a piece was outstanding
