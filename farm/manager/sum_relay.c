// Has hosts of one network fetch and add each other's sums, so that few reach the manager. The tree
// grows from the sums that are ready. Its parts stay on their hosts, to be uploaded if it fails.
#include "base/memory.h"
#include "farm/blobs/relay_plan.h"
#include "farm/manager/manager.h"

enum { MAX_DEPTH = 3, SUMS_FROM_NETWORK = 4 }; // with no more than that, adding gains too little

// A sum waits for others this long, and for this share of a task's time.
static const double GATHER_SECONDS = 0.1, GATHER_SHARE = 0.25;

// 0 for a host that takes no part.
static uint64_t peer_network(const Peer *peer) {
    return peer && peer->threads > 0 && peer->sum_strikes < RELAY_STRIKES
               ? blob_sender_network(peer->manager->sender, peer->number)
               : 0;
}

static uint64_t sum_network(const Manager *manager, const Sum *sum) {
    return peer_network(sum_holder(manager, sum));
}

static int count_hosts(const Manager *manager, const ActiveJob *job, uint64_t network) {
    int hosts = 0;
    for (size_t i = 0; i < job->worker_count; i++)
        hosts += job->announced[i] && peer_network(manager->peers[i]) == network;
    return hosts;
}

bool sum_relay_has_use(const Peer *peer, const ActiveJob *job) {
    uint64_t network = peer_network(peer);
    return network != 0 && count_hosts(peer->manager, job, network) > 1;
}

static bool expects_more(const Manager *manager, const ActiveJob *job, uint64_t network) {
    for (size_t i = 0; i < job->sums.count; i++) {
        const Sum *sum = job->sums.sums[i];
        if (sum->stage < STAGE_KEPT && !sum->is_top && sum_network(manager, sum) == network)
            return true;
    }
    for (size_t i = 0; i < manager->peer_count; i++)
        if (peer_network(manager->peers[i]) == network &&
            scheduler_awaits(manager->scheduler, job->schedule, (int)i))
            return true;
    return false;
}

static bool is_fetched(const Sum *group, const Sum *part) {
    return part->connection != group->connection;
}

static void order_if_arranged(Manager *manager, const ActiveJob *job, Sum *group) {
    Peer *adder = sum_holder(manager, group);
    for (int i = 0; i < group->part_count; i++)
        if (!adder || (is_fetched(group, group->parts[i]) && group->parts[i]->relay.port == 0))
            return;
    sum_order(adder, job, group, group->is_top ? SUM_SEND : SUM_KEEP, group->parts,
              group->part_count);
}

// The largest part stays where it is.
static void form_group(Manager *manager, ActiveJob *job, Sum *const *parts, int count, int hosts) {
    const Sum *largest = parts[0];
    for (int i = 1; i < count; i++)
        largest = parts[i]->relay.size > largest->relay.size ? parts[i] : largest;
    Sum *group = sum_tree_add(&job->sums, largest->worker, largest->connection, largest->author);
    group->stage = STAGE_ARRANGING;
    group->since = manager_now(manager);
    for (int i = 0; i < count; i++) {
        Sum *part = parts[i];
        sum_add_part(group, part);
        if (is_fetched(group, part) &&
            blob_sender_open_relay(manager->sender, part->worker, &part->relay))
            channel_send(&sum_holder(manager, part)->channel,
                         &(Message){MESSAGE_SERVE, job->tag, .relay = part->relay});
    }
    group->is_top = group->depth >= MAX_DEPTH || group->leaves * SUMS_FROM_NETWORK >= hosts;
    order_if_arranged(manager, job, group);
}

void sum_relay_pass_on(Manager *manager, ActiveJob *job, Sum *kept, double now) {
    uint64_t network = sum_network(manager, kept);
    Sum *parts[MAX_SUM_PARTS] = {kept};
    int count = 1;
    for (size_t i = 0; network != 0 && count < MAX_SUM_PARTS && i < job->sums.count; i++) {
        Sum *other = job->sums.sums[i];
        if (other != kept && other->stage == STAGE_KEPT && !other->is_tainted &&
            sum_network(manager, other) == network)
            parts[count++] = other;
    }
    if (network != 0 && count < MAX_SUM_PARTS &&
        now - kept->since < GATHER_SECONDS + GATHER_SHARE * job->schedule->task_seconds &&
        expects_more(manager, job, network))
        return;
    if (count == 1)
        sum_retrieve(manager, job, kept);
    else
        form_group(manager, job, parts, count, count_hosts(manager, job, network));
}

void sum_relay_succeed(Manager *manager, const Sum *group) {
    for (int i = 0; i < group->part_count; i++) {
        Peer *peer = sum_holder(manager, group->parts[i]);
        if (peer && peer->sum_strikes < RELAY_STRIKES)
            peer->sum_strikes = 0;
    }
}

// Nobody can tell which host is to blame, but the others' strikes are cleared by their next
// success.
void sum_relay_fail(Manager *manager, ActiveJob *job, Sum *group, const char *cause) {
    log_line(job->setup->log, "adding sums on %s failed: %s; fetching them directly",
             roster_report(manager->roster, group->worker).name, cause);
    for (int i = 0; i < group->part_count; i++) {
        Peer *peer = sum_holder(manager, group->parts[i]);
        if (peer && ++peer->sum_strikes == RELAY_STRIKES)
            log_line(job->setup->log,
                     "worker %s now sends all sums directly; check its relay address and firewall",
                     roster_report(manager->roster, peer->number).name);
    }
    sum_take_apart(manager, job, group);
}

// Only the port is taken from the source, so it cannot send the adder to another host.
void sum_relay_handle(Peer *peer, ActiveJob *job, const Message *message) {
    bool serves = message->type == MESSAGE_SERVING;
    Token token = serves ? message->relay.token : message->failure.token;
    for (size_t i = 0; i < job->sums.count; i++) {
        Sum *group = job->sums.sums[i];
        for (int k = 0; group->stage == STAGE_ARRANGING && k < group->part_count; k++) {
            Sum *part = group->parts[k];
            if (part->connection != peer->connection || !token_equal(part->relay.token, token))
                continue;
            if (serves) {
                part->relay.port = message->relay.port;
                order_if_arranged(peer->manager, job, group);
            } else {
                Error cause = peer_name_error(peer, message->failure.cause);
                sum_relay_fail(peer->manager, job, group, cause.message);
            }
        }
    }
}
