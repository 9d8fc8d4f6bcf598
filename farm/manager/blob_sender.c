#include "farm/manager/blob_sender.h"

#include <stdio.h>
#include <sys/random.h>

#include "base/memory.h"
#include "farm/blobs/decoder.h"
#include "farm/blobs/relay_plan.h"
#include "farm/blobs/relay_transfer.h"

enum { MAX_TIMEOUT_SECONDS = 10, TIMEOUTS_IN_A_LEASE = 6 };

typedef enum {
    TRANSFER_NONE,
    TRANSFER_SENDING,   // from the manager
    TRANSFER_SENT,      // the worker has yet to say that it has it
    TRANSFER_ARRANGING, // another worker has been asked to serve
    TRANSFER_FETCHING,
} TransferStage;

// The blob that is on its way to a worker.
typedef struct {
    TransferStage stage;
    Blob *blob, *base;       // references; the base may be NULL
    Encoding *encoding;      // while the manager sends
    size_t sent;             // bytes of the encoding
    int source;              // the worker that serves
    bool source_may_lack_it; // when it was asked
    RelayTransfer relay;
    double deadline; // of the relay's present stage
} Transfer;

typedef struct {
    Channel *channel;               // NULL unless it is connected
    char address[ADDRESS_CAPACITY]; // for the relay
    HeldBlobs held;                 // as it last said
    Transfer transfer;
    Decoder *upload; // under way
    Blob *uploaded;
    bool has_warned; // on any of its connections
} Host;

struct BlobSender {
    Roster *roster;
    Log log;
    double timeout;     // how long a host may leave others waiting without a sign of progress
    MemoryCache *cache; // its recent blobs are those that workers have had, which serve as bases
    RelayPlan *plan;
    Host *hosts; // by number
    size_t count, capacity;
    size_t max_upload_bytes;
    Buffer chunk; // scratch
};

BlobSender *blob_sender_new(Roster *roster, Log log, double lease_seconds) {
    BlobSender *sender = memory_new(1, sizeof *sender);
    double timeout = MIN(lease_seconds / TIMEOUTS_IN_A_LEASE, MAX_TIMEOUT_SECONDS);
    *sender =
        (BlobSender){roster, log, timeout, memory_cache_new(), .plan = relay_plan_new(timeout)};
    return sender;
}

static void transfer_end(Transfer *transfer) {
    blob_release(transfer->blob);
    blob_release(transfer->base);
    encoding_release(transfer->encoding);
    *transfer = (Transfer){0};
}

static void host_disconnect(Host *host) {
    transfer_end(&host->transfer);
    decoder_free(host->upload);
    blob_release(host->uploaded);
    *host = (Host){.has_warned = host->has_warned};
}

void blob_sender_free(BlobSender *sender) {
    for (size_t i = 0; i < sender->count; i++)
        host_disconnect(&sender->hosts[i]);
    relay_plan_free(sender->plan);
    memory_cache_free(sender->cache);
    buffer_free(&sender->chunk);
    free(sender->hosts);
    free(sender);
}

MemoryCache *blob_sender_cache(const BlobSender *sender) {
    return sender->cache;
}

void blob_sender_offer(BlobSender *sender, Blob *blob) {
    memory_cache_pin(sender->cache, blob);
}

void blob_sender_withdraw(BlobSender *sender, Blob *blob) {
    Hash hash = blob_hash(blob);
    memory_cache_unpin(sender->cache, hash);
    if (!memory_cache_is_pinned(sender->cache, hash))
        relay_plan_withdraw(sender->plan, hash);
}

void blob_sender_join(BlobSender *sender, int worker, Channel *channel) {
    sender->hosts =
        memory_reserve(sender->hosts, &sender->capacity, (size_t)worker + 1, sizeof(Host));
    while (sender->count <= (size_t)worker)
        sender->hosts[sender->count++] = (Host){0};
    Host *host = &sender->hosts[worker];
    Site site = roster_site(sender->roster, worker);
    host->channel = channel;
    snprintf(host->address, sizeof host->address, "%s", site.address);
    relay_plan_join(sender->plan, worker, site.address[0] ? site.network : NULL);
}

static bool transfer_is_relayed(const Transfer *transfer) {
    return transfer->stage == TRANSFER_ARRANGING || transfer->stage == TRANSFER_FETCHING;
}

static bool transfer_is_of(const Transfer *transfer, Hash hash) {
    return transfer->blob && hash_equal(blob_hash(transfer->blob), hash);
}

static void host_cancel_relay(Host *host, Token token) {
    if (host->channel)
        channel_send(host->channel, &(Message){.type = MESSAGE_RELAY_CANCEL, .token = token});
}

static void sender_end_transfer(BlobSender *sender, Transfer *transfer) {
    if (transfer_is_relayed(transfer))
        host_cancel_relay(&sender->hosts[transfer->source], transfer->relay.token);
    transfer_end(transfer);
}

static void sender_send_directly(BlobSender *sender, Transfer *transfer) {
    encoding_release(transfer->encoding);
    transfer->encoding = memory_cache_encode(sender->cache, transfer->blob, transfer->base);
    transfer->stage = TRANSFER_SENDING;
    transfer->sent = 0;
}

static void sender_fall_back(BlobSender *sender, int worker, bool may_be_at_fault,
                             const char *cause, double now) {
    Transfer *transfer = &sender->hosts[worker].transfer;
    int source = transfer->source;
    host_cancel_relay(&sender->hosts[source], transfer->relay.token);
    host_cancel_relay(&sender->hosts[worker], transfer->relay.token);
    sender_send_directly(sender, transfer);
    bool could_serve = relay_plan_may_serve(sender->plan, source);
    if (transfer->source_may_lack_it)
        relay_plan_miss(sender->plan, worker, now);
    else
        relay_plan_fail(sender->plan, worker, may_be_at_fault, now);

    WorkerReport from = roster_report(sender->roster, source);
    WorkerReport to = roster_report(sender->roster, worker);
    log_line(sender->log, "relay from %s to %s failed: %s; sending weights %.12s directly",
             from.name, to.name, cause, hash_text(transfer->relay.hash).text);
    if (could_serve && !relay_plan_may_serve(sender->plan, source))
        log_line(sender->log,
                 "worker %s no longer serves weights; check its relay address and firewall",
                 from.name);
    if (!relay_plan_may_fetch(sender->plan, worker))
        log_line(sender->log, "worker %s now gets all weights directly; check its firewall",
                 to.name);
}

void blob_sender_leave(BlobSender *sender, int worker) {
    sender_end_transfer(sender, &sender->hosts[worker].transfer);
    host_disconnect(&sender->hosts[worker]);
    relay_plan_leave(sender->plan, worker);
}

// What it was still serving must not count against the next worker with its number.
void blob_sender_forget(BlobSender *sender, int worker) {
    if ((size_t)worker >= sender->count)
        return;
    for (size_t i = 0; i < sender->count; i++) {
        Transfer *transfer = &sender->hosts[i].transfer;
        if (transfer_is_relayed(transfer) && transfer->source == worker) {
            host_cancel_relay(&sender->hosts[i], transfer->relay.token);
            sender_send_directly(sender, transfer);
        }
    }
    sender->hosts[worker].has_warned = false;
    relay_plan_forget(sender->plan, worker);
}

// Beyond those in its memory, a host has only what its disk has kept, which may be nothing.
static bool host_may_have_dropped(const Host *host, Hash hash) {
    bool is_held = false;
    for (int i = 0; i < host->held.count; i++)
        is_held |= hash_equal(host->held.hashes[i], hash);
    return !is_held && host->held.count >= USUAL_HELD_BLOBS;
}

uint64_t blob_sender_network(const BlobSender *sender, int worker) {
    return relay_plan_network(sender->plan, worker);
}

bool blob_sender_open_relay(const BlobSender *sender, int source, RelayTransfer *relay) {
    relay->timeout_milliseconds = (uint32_t)(1000 * sender->timeout);
    snprintf(relay->address, sizeof relay->address, "%s", sender->hosts[source].address);
    return getentropy(relay->token.bytes, sizeof relay->token.bytes) == 0;
}

static void sender_arrange_relay(BlobSender *sender, Transfer *transfer, double now) {
    Host *source = &sender->hosts[transfer->source];
    RelayTransfer *relay = &transfer->relay;
    *relay = (RelayTransfer){.hash = blob_hash(transfer->blob),
                             .size = (uint32_t)blob_bytes(transfer->blob).left,
                             .base = transfer->base ? blob_hash(transfer->base) : (Hash){{0}}};
    transfer->stage = TRANSFER_ARRANGING;
    transfer->source_may_lack_it = host_may_have_dropped(source, relay->hash);
    // Without a token, nothing is asked and the deadline has passed.
    if (!blob_sender_open_relay(sender, transfer->source, relay))
        return;
    transfer->deadline = now + sender->timeout;
    channel_send(source->channel, &(Message){.type = MESSAGE_SERVE, .relay = *relay});
}

// The plan keeps requests only for blobs on offer: see blob_sender_withdraw().
static void sender_start_transfer(void *context, Route route, double now) {
    BlobSender *sender = context;
    Host *host = &sender->hosts[route.receiver];
    Blob *blob = memory_cache_get(sender->cache, route.hash);
    host->transfer = (Transfer){.blob = blob,
                                .base = memory_cache_choose_base(sender->cache, blob, &host->held),
                                .source = route.source};
    memory_cache_put(sender->cache, blob);
    if (route.source == FROM_MANAGER)
        sender_send_directly(sender, &host->transfer);
    else
        sender_arrange_relay(sender, &host->transfer, now);
}

void blob_sender_advance(BlobSender *sender, double now) {
    relay_plan_advance(sender->plan, now, sender_start_transfer, sender);
}

void blob_sender_send(BlobSender *sender, int worker, double now) {
    Host *host = &sender->hosts[worker];
    Transfer *transfer = &host->transfer;
    if (transfer->stage != TRANSFER_SENDING || host->channel->unsent.size >= CHUNK_BYTES)
        return;
    Buffer *bytes = &sender->chunk;
    buffer_clear(bytes);
    if (!encoding_read(transfer->encoding, transfer->sent, bytes))
        transfer->stage = TRANSFER_SENT;
    Chunk chunk = {blob_hash(transfer->blob), (uint32_t)transfer->sent,
                   reader_of(bytes->data, bytes->size)};
    channel_send(host->channel, &(Message){.type = MESSAGE_CHUNK, .chunk = chunk});
    transfer->sent += bytes->size;
    roster_add_weight_bytes(sender->roster, worker, bytes->size);
    relay_plan_moved(sender->plan, worker, now);
}

bool blob_sender_is_sending(const BlobSender *sender, int worker) {
    return sender->hosts[worker].transfer.stage == TRANSFER_SENDING;
}

void blob_sender_check_time(BlobSender *sender, int worker, double now) {
    const Transfer *transfer = &sender->hosts[worker].transfer;
    if (transfer->stage == TRANSFER_ARRANGING && !sender->hosts[transfer->source].channel)
        sender_fall_back(sender, worker, false, "the source was lost", now);
    else if (transfer->stage == TRANSFER_ARRANGING && now > transfer->deadline)
        sender_fall_back(sender, worker, false, "the source did not answer", now);
    else if (transfer->stage == TRANSFER_FETCHING && now > transfer->deadline)
        sender_fall_back(sender, worker, true, "it took too long", now);
}

bool blob_sender_is_waiting(const BlobSender *sender, int worker) {
    return relay_plan_is_waiting(sender->plan, worker);
}

void blob_sender_moved(BlobSender *sender, int worker, double now) {
    relay_plan_moved(sender->plan, worker, now);
}

static void sender_note_arrival(BlobSender *sender, int worker, Hash hash) {
    Transfer *transfer = &sender->hosts[worker].transfer;
    if (transfer_is_of(transfer, hash))
        sender_end_transfer(sender, transfer);
    relay_plan_have(sender->plan, worker, hash);
    Blob *blob = memory_cache_get(sender->cache, hash); // it may have come from the worker's disk
    if (blob)
        memory_cache_put(sender->cache, blob);
    blob_release(blob);
}

// A difference that fails is followed by the plain form, after which there is nothing left to try.
static bool sender_take_rejection(BlobSender *sender, int worker, const Rejection *rejection,
                                  Error *error) {
    Transfer *transfer = &sender->hosts[worker].transfer;
    if (!transfer_is_of(transfer, rejection->hash) || !transfer->encoding)
        return true;
    HashText name = hash_text(rejection->hash);
    if (!transfer->base)
        return error_set(error, ERROR_SYSTEM, "it rejected weights %.12s: %.600s", name.text,
                         rejection->cause.message);
    if (!rejection->lacks_base)
        log_line(sender->log, "worker %s rejected a difference: %s; sending weights %.12s whole",
                 roster_report(sender->roster, worker).name, rejection->cause.message, name.text);
    blob_release(transfer->base);
    transfer->base = NULL;
    sender_send_directly(sender, transfer);
    return true;
}

// The receiver of the relay transfer that `party` speaks of, or -1 if that is over.
static int sender_find_receiver(const BlobSender *sender, int party, Token token) {
    for (int i = 0; i < (int)sender->count; i++) {
        const Transfer *transfer = &sender->hosts[i].transfer;
        if (transfer_is_relayed(transfer) && (i == party || transfer->source == party) &&
            token_equal(transfer->relay.token, token))
            return i;
    }
    return -1;
}

// Only the port is taken from the source, so it cannot send a receiver to another host.
static void sender_take_serving(BlobSender *sender, int source, const RelayTransfer *served,
                                double now) {
    int receiver = sender_find_receiver(sender, source, served->token);
    if (receiver < 0 || sender->hosts[receiver].transfer.stage != TRANSFER_ARRANGING)
        return;
    Transfer *transfer = &sender->hosts[receiver].transfer;
    transfer->stage = TRANSFER_FETCHING;
    transfer->relay.port = served->port;
    transfer->deadline = now + relay_seconds(&transfer->relay) + sender->timeout;
    channel_send(sender->hosts[receiver].channel,
                 &(Message){.type = MESSAGE_FETCH, .relay = transfer->relay});
}

static void sender_take_failure(BlobSender *sender, int party, const RelayFailure *failure,
                                double now) {
    int receiver = sender_find_receiver(sender, party, failure->token);
    if (receiver >= 0)
        sender_fall_back(sender, receiver,
                         sender->hosts[receiver].transfer.stage == TRANSFER_FETCHING,
                         failure->cause.message, now);
}

static bool sender_take_upload_chunk(BlobSender *sender, int worker, const Chunk *chunk,
                                     Error *error) {
    Host *host = &sender->hosts[worker];
    if (sender->max_upload_bytes == 0)
        return error_set(error, ERROR_SYSTEM, "it sent a file that no job asks for");
    if (!host->upload)
        host->upload = decoder_new(chunk->hash, sender->max_upload_bytes, sender->cache);
    if (!decoder_expects(host->upload, chunk->hash, chunk->offset))
        return error_set(error, ERROR_SYSTEM, "a chunk of its upload came out of order");
    if (!decoder_feed(host->upload, chunk->bytes, error)) {
        decoder_free(host->upload);
        host->upload = NULL;
        return error_prefix(error, "its upload %.12s", hash_text(chunk->hash).text);
    }
    channel_send(host->channel, &(Message){.type = MESSAGE_CHUNK_TAKEN});
    if (!decoder_blob(host->upload))
        return true;
    blob_release(host->uploaded);
    host->uploaded = blob_retain(decoder_blob(host->upload));
    decoder_free(host->upload);
    host->upload = NULL;
    // It may have let go of the blob since it made it, and have asked for it.
    if (!relay_plan_awaits(sender->plan, worker, chunk->hash))
        sender_note_arrival(sender, worker, chunk->hash);
    return true;
}

bool blob_sender_handle(BlobSender *sender, int worker, const Message *message, double now,
                        Error *error) {
    Host *host = &sender->hosts[worker];
    switch (message->type) {
    case MESSAGE_NEED_BLOB:
        host->held = message->blob.held;
        if (memory_cache_is_pinned(sender->cache, message->blob.hash))
            relay_plan_want(sender->plan, worker, message->blob.hash);
        return true;
    case MESSAGE_HAVE_BLOB:
        host->held = message->blob.held;
        sender_note_arrival(sender, worker, message->blob.hash);
        return true;
    case MESSAGE_BLOB_REJECTED:
        return sender_take_rejection(sender, worker, &message->rejection, error);
    case MESSAGE_CHUNK:
        return sender_take_upload_chunk(sender, worker, &message->chunk, error);
    case MESSAGE_SERVING:
        sender_take_serving(sender, worker, &message->relay, now);
        return true;
    case MESSAGE_RELAY_FAILED:
        sender_take_failure(sender, worker, &message->failure, now);
        return true;
    case MESSAGE_WARNING:
        if (!host->has_warned)
            log_line(sender->log, "worker %s: %s", roster_report(sender->roster, worker).name,
                     message->error.message);
        host->has_warned = true;
        return true;
    default:
        return error_set(error, ERROR_SYSTEM, "it sent a message of type %d", message->type);
    }
}

void blob_sender_limit_uploads(BlobSender *sender, size_t max_bytes) {
    sender->max_upload_bytes = max_bytes;
}

Blob *blob_sender_take_upload(BlobSender *sender, int worker, Hash hash) {
    Blob *blob = sender->hosts[worker].uploaded;
    if (!blob || !hash_equal(blob_hash(blob), hash))
        return NULL;
    sender->hosts[worker].uploaded = NULL;
    return blob;
}
