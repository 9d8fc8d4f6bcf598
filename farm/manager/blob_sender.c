// The manager's side of getting weights to workers: it carries out what the relay plan decides.
#include <stdio.h>
#include <sys/random.h>

#include "base/memory.h"
#include "farm/blobs/relay_transfer.h"
#include "farm/manager/manager.h"

enum { MAX_PATIENCE_SECONDS = 10, PATIENCES_IN_A_LEASE = 6 };

// How long a host may leave others waiting without a sign of progress.
static double shipping_patience(const Manager *manager) {
    return MIN(manager->setup->lease_seconds / PATIENCES_IN_A_LEASE, MAX_PATIENCE_SECONDS);
}

void shipping_open(Manager *manager) {
    manager->plan = relay_plan_new(shipping_patience(manager));
}

void shipping_begin_job(Manager *manager) {
    Hash files[2];
    int count = 0;
    for (int i = 0; i < 2; i++) {
        Model *model = manager->ticket->order.models[i];
        if (model) {
            model_cache_put(manager->models, model);
            files[count++] = model_hash(model);
        }
    }
    relay_plan_focus(manager->plan, files, count);
}

void shipping_join(Peer *peer) {
    Site site = roster_site(peer->manager->roster, peer->number);
    snprintf(peer->address, sizeof peer->address, "%s", site.address);
    relay_plan_join(peer->manager->plan, peer->number, site.address[0] ? site.network : NULL);
}

static bool delivery_is_relayed(const Delivery *delivery) {
    return delivery->stage == DELIVERY_ARRANGING || delivery->stage == DELIVERY_FETCHING;
}

static void delivery_end(Delivery *delivery) {
    model_release(delivery->model);
    *delivery = (Delivery){0};
}

static void peer_call_off(Peer *peer, Token token) {
    if (peer->connected)
        channel_send(&peer->channel, &(Message){.type = MESSAGE_CALL_OFF, .token = token});
}

static void peer_fall_back(Peer *peer, bool may_be_at_fault, const char *cause) {
    Manager *manager = peer->manager;
    Delivery *delivery = &peer->delivery;
    int source = delivery->source;
    peer_call_off(&manager->peers[source], delivery->handover.token);
    peer_call_off(peer, delivery->handover.token);
    delivery->stage = DELIVERY_SENDING;
    bool could_serve = relay_plan_may_serve(manager->plan, source);
    relay_plan_fail(manager->plan, peer->number, may_be_at_fault, manager_now(manager));

    Log log = manager->setup->log;
    WorkerReport from = roster_report(manager->roster, source);
    WorkerReport to = roster_report(manager->roster, peer->number);
    log_line(log, "relay from %s to %s failed: %s; sending weights %.12s directly", from.name,
             to.name, cause, hash_text(delivery->handover.hash).text);
    if (could_serve && !relay_plan_may_serve(manager->plan, source))
        log_line(log, "worker %s no longer serves weights; check its relay address and firewall",
                 from.name);
    if (!relay_plan_may_fetch(manager->plan, peer->number))
        log_line(log, "worker %s now gets all weights directly; check its firewall", to.name);
}

void shipping_leave(Peer *peer) {
    Delivery *delivery = &peer->delivery;
    if (delivery_is_relayed(delivery))
        peer_call_off(&peer->manager->peers[delivery->source], delivery->handover.token);
    delivery_end(delivery);
    relay_plan_leave(peer->manager->plan, peer->number);
}

static void peer_arrange_handover(Peer *peer, Peer *source) {
    Delivery *delivery = &peer->delivery;
    double patience = shipping_patience(peer->manager);
    size_t size;
    model_packed(delivery->model, &size);
    Handover *handover = &delivery->handover;
    *handover = (Handover){.hash = model_hash(delivery->model),
                           .size = (uint32_t)size,
                           .patience_milliseconds = (uint32_t)(1000 * patience)};
    snprintf(handover->address, sizeof handover->address, "%s", source->address);
    delivery->stage = DELIVERY_ARRANGING;
    // Without a token, nothing is asked and the deadline has passed.
    if (getentropy(handover->token.bytes, sizeof handover->token.bytes) != 0)
        return;
    delivery->deadline = manager_now(peer->manager) + patience;
    channel_send(&source->channel, &(Message){.type = MESSAGE_SERVE, .handover = *handover});
}

// Every wish is for a model that the manager has: see peer_want() and shipping_begin_job().
static void manager_start_shipment(void *context, Shipment shipment) {
    Manager *manager = context;
    Peer *peer = &manager->peers[shipment.receiver];
    peer->delivery = (Delivery){DELIVERY_SENDING, model_cache_get(manager->models, shipment.hash),
                                .source = shipment.source};
    if (shipment.source != FROM_MANAGER)
        peer_arrange_handover(peer, &manager->peers[shipment.source]);
}

void shipping_advance(Manager *manager) {
    relay_plan_advance(manager->plan, manager_now(manager), manager_start_shipment, manager);
}

void shipping_check_time(Peer *peer, double now) {
    Manager *manager = peer->manager;
    const Delivery *delivery = &peer->delivery;
    // Waiting for other hosts has its own limits, and does not use up the lease.
    if (manager->ticket && peer->threads > 0 && relay_plan_is_waiting(manager->plan, peer->number))
        scheduler_progress(manager->ticket->scheduler, peer->number, now);
    if (delivery->stage == DELIVERY_ARRANGING && !manager->peers[delivery->source].connected)
        peer_fall_back(peer, false, "the source was lost");
    else if (delivery->stage == DELIVERY_ARRANGING && now > delivery->deadline)
        peer_fall_back(peer, false, "the source did not answer");
    else if (delivery->stage == DELIVERY_FETCHING && now > delivery->deadline)
        peer_fall_back(peer, true, "it took too long");
}

void shipping_send(Peer *peer) {
    Delivery *delivery = &peer->delivery;
    if (delivery->stage != DELIVERY_SENDING || peer->channel.unsent.size >= WEIGHTS_CHUNK_BYTES)
        return;
    size_t total;
    const uint8_t *packed = model_packed(delivery->model, &total);
    size_t size = MIN(total - delivery->sent, (size_t)WEIGHTS_CHUNK_BYTES);
    Chunk chunk = {model_hash(delivery->model), (uint32_t)total, (uint32_t)delivery->sent,
                   reader_of(packed + delivery->sent, size)};
    channel_send(&peer->channel, &(Message){.type = MESSAGE_WEIGHTS, .chunk = chunk});
    roster_add_weight_bytes(peer->manager->roster, peer->number, size);
    relay_plan_moved(peer->manager->plan, peer->number, manager_now(peer->manager));
    delivery->sent += size;
    if (delivery->sent == total)
        delivery_end(delivery);
}

// Weights of a job that is over are not sent: the worker asks again if a later job has them.
static void peer_want(Peer *peer, Hash hash) {
    const Ticket *ticket = peer->manager->ticket;
    for (int i = 0; ticket && i < 2; i++)
        if (ticket->order.models[i] && hash_equal(model_hash(ticket->order.models[i]), hash))
            relay_plan_want(peer->manager->plan, peer->number, hash);
}

static void peer_have(Peer *peer, Hash hash) {
    Delivery *delivery = &peer->delivery;
    if (delivery->model && hash_equal(model_hash(delivery->model), hash)) {
        if (delivery_is_relayed(delivery))
            peer_call_off(&peer->manager->peers[delivery->source], delivery->handover.token);
        delivery_end(delivery);
    }
    relay_plan_have(peer->manager->plan, peer->number, hash);
}

// The receiver of the handover that `party` speaks of, or NULL if that is over.
static Peer *peer_find_receiver(const Peer *party, Token token) {
    Manager *manager = party->manager;
    for (size_t i = 0; i < manager->peer_count; i++) {
        Peer *peer = &manager->peers[i];
        if (delivery_is_relayed(&peer->delivery) &&
            (peer == party || peer->delivery.source == party->number) &&
            token_equal(peer->delivery.handover.token, token))
            return peer;
    }
    return NULL;
}

// Only the port is taken from the source, so it cannot send a receiver to another host.
static void peer_take_serving(const Peer *source, const Handover *served) {
    Peer *peer = peer_find_receiver(source, served->token);
    if (!peer || peer->delivery.stage != DELIVERY_ARRANGING)
        return;
    Delivery *delivery = &peer->delivery;
    delivery->stage = DELIVERY_FETCHING;
    delivery->handover.port = served->port;
    delivery->deadline = manager_now(peer->manager) + handover_seconds(&delivery->handover) +
                         shipping_patience(peer->manager);
    channel_send(&peer->channel, &(Message){.type = MESSAGE_FETCH, .handover = delivery->handover});
}

static void peer_take_failure(const Peer *party, const HandoverFailure *failure) {
    Peer *peer = peer_find_receiver(party, failure->token);
    if (peer)
        peer_fall_back(peer, peer->delivery.stage == DELIVERY_FETCHING, failure->cause.message);
}

static void peer_take_warning(Peer *peer, const Error *warning) {
    Manager *manager = peer->manager;
    if (!peer->has_warned)
        log_line(manager->setup->log, "worker %s: %s",
                 roster_report(manager->roster, peer->number).name, warning->message);
    peer->has_warned = true;
}

bool shipping_handle(Peer *peer, const Message *message, Error *error) {
    switch (message->type) {
    case MESSAGE_NEED_WEIGHTS:
        peer_want(peer, message->hash);
        return true;
    case MESSAGE_HAVE_WEIGHTS:
        peer_have(peer, message->hash);
        return true;
    case MESSAGE_SERVING:
        peer_take_serving(peer, &message->handover);
        return true;
    case MESSAGE_HANDOVER_FAILED:
        peer_take_failure(peer, &message->failure);
        return true;
    case MESSAGE_WARNING:
        peer_take_warning(peer, &message->error);
        return true;
    default:
        return error_set(error, ERROR_SYSTEM, "it sent a message of type %d", message->type);
    }
}
