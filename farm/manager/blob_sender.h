// The manager's side of moving blobs: it carries out what the relay plan decides, and takes
// workers' uploads. Workers are their numbers in the roster. One thread makes all of these calls.
#pragma once

#include "farm/blobs/memory_cache.h"
#include "farm/manager/roster.h"
#include "farm/protocol/channel.h"

typedef struct BlobSender BlobSender;

BlobSender *blob_sender_new(Roster *roster, Log log, double lease_seconds); // borrows the roster
void blob_sender_free(BlobSender *sender);

// The offered blobs are pinned in it. Borrowed, for any thread.
MemoryCache *blob_sender_cache(const BlobSender *sender);

// Offers are counted. A request for a blob that is not on offer is dropped, so offer it first.
void blob_sender_offer(BlobSender *sender, Blob *blob);
void blob_sender_withdraw(BlobSender *sender, Blob *blob);

// The channel is borrowed until the worker leaves. The calls below that name a worker are for one
// that has joined and not left, but for `forget`, after which another worker may take the number.
void blob_sender_join(BlobSender *sender, int worker, Channel *channel);
void blob_sender_leave(BlobSender *sender, int worker);
void blob_sender_forget(BlobSender *sender, int worker);

void blob_sender_advance(BlobSender *sender, double now); // starts the transfers that can start

// Queues a chunk, if one is due and there is room. While any is due, wait for POLLOUT.
void blob_sender_send(BlobSender *sender, int worker, double now);
bool blob_sender_is_sending(const BlobSender *sender, int worker);

void blob_sender_check_time(BlobSender *sender, int worker, double now);

// Whether it is held up by other hosts. That has its own timeouts, and should not use up a lease.
bool blob_sender_is_waiting(const BlobSender *sender, int worker);
void blob_sender_moved(BlobSender *sender, int worker, double now); // it has reported progress

// For transfers between hosts that others arrange. The first is as relay_plan_network(). The second
// gives one its source's address, a timeout and a token, and fails if there is no token to be had.
uint64_t blob_sender_network(const BlobSender *sender, int worker);
bool blob_sender_open_relay(const BlobSender *sender, int source, RelayTransfer *relay);

// Takes a worker's messages about blobs, and refuses any other.
bool blob_sender_handle(BlobSender *sender, int worker, const Message *message, double now,
                        Error *error);

// A larger upload is an error of the worker's. With 0, the default, any is.
void blob_sender_limit_uploads(BlobSender *sender, size_t max_bytes);

// Hands over the worker's latest whole upload if it has this hash, once. Otherwise NULL.
Blob *blob_sender_take_upload(BlobSender *sender, int worker, Hash hash);
