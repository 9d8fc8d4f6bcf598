#include "farm/blobs/relay_plan.h"

#include <string.h>

#include "base/memory.h"

enum { MAX_HELD = 8, MAX_QUEUES = 16, FROM_NOBODY_YET = -2 };

// Oldest first.
typedef struct {
    Hash *items;
    int count;
    size_t capacity;
} Files;

typedef struct {
    uint64_t network; // a hash of its name; 0 for none
    Files held, wanted;
    bool receiving;
    Route incoming;
    double moved; // when a direct send last advanced
    int serving;  // transfers under way
    int serve_strikes, fetch_strikes;
} Host;

struct RelayPlan {
    double timeout;
    Host *hosts;
    size_t count, capacity;
};

// The files for which a network's hosts must wait. It spares a search for each of them.
typedef struct {
    struct {
        uint64_t network;
        Hash hash;
    } items[MAX_QUEUES];
    int count;
} Queues;

static int files_find(const Files *files, Hash hash) {
    for (int i = 0; i < files->count; i++)
        if (hash_equal(files->items[i], hash))
            return i;
    return -1;
}

static void files_remove(Files *files, Hash hash) {
    int place = files_find(files, hash);
    if (place < 0)
        return;
    files->count--;
    for (int i = place; i < files->count; i++)
        files->items[i] = files->items[i + 1];
}

static void files_add(Files *files, Hash hash) {
    files->items =
        memory_reserve(files->items, &files->capacity, (size_t)files->count + 1, sizeof hash);
    files->items[files->count++] = hash;
}

RelayPlan *relay_plan_new(double timeout) {
    RelayPlan *plan = memory_new(1, sizeof *plan);
    plan->timeout = timeout;
    return plan;
}

void relay_plan_free(RelayPlan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->hosts[i].held.items);
        free(plan->hosts[i].wanted.items);
    }
    free(plan->hosts);
    free(plan);
}

void relay_plan_join(RelayPlan *plan, int host, const char *network) {
    plan->hosts = memory_reserve(plan->hosts, &plan->capacity, (size_t)host + 1, sizeof(Host));
    while (plan->count <= (size_t)host)
        plan->hosts[plan->count++] = (Host){0};
    if (network) {
        Hash name = hash_of(network, strlen(network));
        memcpy(&plan->hosts[host].network, name.bytes, sizeof(uint64_t));
    }
}

// Returns the host that was serving it, if any.
static Host *plan_end_transfer(RelayPlan *plan, Host *receiver) {
    bool relayed = receiver->receiving && receiver->incoming.source != FROM_MANAGER;
    receiver->receiving = false;
    if (!relayed)
        return NULL;
    Host *source = &plan->hosts[receiver->incoming.source];
    source->serving--;
    return source;
}

void relay_plan_leave(RelayPlan *plan, int host) {
    Host *leaver = &plan->hosts[host];
    plan_end_transfer(plan, leaver);
    leaver->network = 0;
    leaver->held.count = leaver->wanted.count = 0;
}

void relay_plan_forget(RelayPlan *plan, int host) {
    for (size_t i = 0; i < plan->count; i++)
        if (plan->hosts[i].incoming.source == host)
            plan->hosts[i].incoming.source = FROM_MANAGER;
    Host *gone = &plan->hosts[host];
    gone->serving = gone->serve_strikes = gone->fetch_strikes = 0;
}

void relay_plan_withdraw(RelayPlan *plan, Hash hash) {
    for (size_t i = 0; i < plan->count; i++)
        files_remove(&plan->hosts[i].wanted, hash);
}

static bool host_is_receiving(const Host *host, Hash hash) {
    return host->receiving && hash_equal(host->incoming.hash, hash);
}

void relay_plan_want(RelayPlan *plan, int host, Hash hash) {
    Host *asker = &plan->hosts[host];
    files_remove(&asker->held, hash);
    if (!relay_plan_awaits(plan, host, hash))
        files_add(&asker->wanted, hash);
}

// A success clears strikes, but gives no way back to a host that is out.
static void strikes_clear(int *strikes) {
    if (*strikes < RELAY_STRIKES)
        *strikes = 0;
}

void relay_plan_have(RelayPlan *plan, int host, Hash hash) {
    Host *holder = &plan->hosts[host];
    files_remove(&holder->wanted, hash);
    files_remove(&holder->held, hash);
    if (holder->held.count == MAX_HELD)
        files_remove(&holder->held, holder->held.items[0]);
    files_add(&holder->held, hash);
    Host *source = host_is_receiving(holder, hash) ? plan_end_transfer(plan, holder) : NULL;
    if (source) {
        strikes_clear(&source->serve_strikes);
        strikes_clear(&holder->fetch_strikes);
    }
}

void relay_plan_moved(RelayPlan *plan, int host, double now) {
    plan->hosts[host].moved = now;
}

static void plan_begin_transfer(RelayPlan *plan, Route route, double now) {
    Host *receiver = &plan->hosts[route.receiver];
    files_remove(&receiver->wanted, route.hash);
    receiver->receiving = true;
    receiver->incoming = route;
    receiver->moved = now;
    if (route.source != FROM_MANAGER)
        plan->hosts[route.source].serving++;
}

void relay_plan_miss(RelayPlan *plan, int receiver, double now) {
    Host *host = &plan->hosts[receiver];
    Host *source = plan_end_transfer(plan, host);
    if (source)
        files_remove(&source->held, host->incoming.hash);
    plan_begin_transfer(plan, (Route){receiver, FROM_MANAGER, host->incoming.hash}, now);
}

void relay_plan_fail(RelayPlan *plan, int receiver, bool may_be_at_fault, double now) {
    Host *host = &plan->hosts[receiver];
    if (host->receiving && host->incoming.source != FROM_MANAGER)
        plan->hosts[host->incoming.source].serve_strikes++;
    host->fetch_strikes += may_be_at_fault;
    relay_plan_miss(plan, receiver, now);
}

static bool host_is_better_source(const Host *host, const Host *other) {
    if (host->serve_strikes != other->serve_strikes)
        return host->serve_strikes < other->serve_strikes;
    return host->serving < other->serving;
}

static int plan_find_source(const RelayPlan *plan, uint64_t network, Hash hash, double now) {
    int best = -1;
    bool worth_waiting = false;
    for (int i = 0; i < (int)plan->count; i++) {
        const Host *host = &plan->hosts[i];
        if (host->network != network || !relay_plan_may_serve(plan, i))
            continue;
        if (files_find(&host->held, hash) >= 0) {
            worth_waiting = true;
            if (host->serving < RELAY_FAN_OUT &&
                (best < 0 || host_is_better_source(host, &plan->hosts[best])))
                best = i;
        } else if (host_is_receiving(host, hash)) {
            worth_waiting |=
                host->incoming.source != FROM_MANAGER || now - host->moved <= plan->timeout;
        }
    }
    if (best >= 0)
        return best;
    return worth_waiting ? FROM_NOBODY_YET : FROM_MANAGER;
}

static int plan_choose(const RelayPlan *plan, int receiver, Hash hash, double now, Queues *queues) {
    uint64_t network = plan->hosts[receiver].network;
    if (!relay_plan_may_fetch(plan, receiver))
        return FROM_MANAGER;
    for (int i = 0; i < queues->count; i++)
        if (queues->items[i].network == network && hash_equal(queues->items[i].hash, hash))
            return FROM_NOBODY_YET;
    int source = plan_find_source(plan, network, hash, now);
    if (source == FROM_NOBODY_YET && queues->count < MAX_QUEUES) {
        queues->items[queues->count].network = network;
        queues->items[queues->count++].hash = hash;
    }
    return source;
}

static bool plan_start_next(RelayPlan *plan, int receiver, double now, Queues *queues) {
    const Host *host = &plan->hosts[receiver];
    for (int file = 0; !host->receiving && file < host->wanted.count; file++) {
        Hash hash = host->wanted.items[file];
        int source = plan_choose(plan, receiver, hash, now, queues);
        if (source != FROM_NOBODY_YET) {
            plan_begin_transfer(plan, (Route){receiver, source, hash}, now);
            return true;
        }
    }
    return false;
}

// Hosts that may serve come first, so that a network's one upload is not spent on a dead end.
void relay_plan_advance(RelayPlan *plan, double now,
                        void (*start)(void *context, Route route, double now), void *context) {
    Queues queues = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < (int)plan->count; i++)
            if (relay_plan_may_serve(plan, i) == (pass == 0) &&
                plan_start_next(plan, i, now, &queues))
                start(context, plan->hosts[i].incoming, now);
}

bool relay_plan_awaits(const RelayPlan *plan, int host, Hash hash) {
    const Host *asker = &plan->hosts[host];
    return host_is_receiving(asker, hash) || files_find(&asker->wanted, hash) >= 0;
}

bool relay_plan_is_waiting(const RelayPlan *plan, int host) {
    const Host *waiter = &plan->hosts[host];
    return waiter->receiving ? waiter->incoming.source != FROM_MANAGER : waiter->wanted.count > 0;
}

bool relay_plan_may_serve(const RelayPlan *plan, int host) {
    return plan->hosts[host].serve_strikes < RELAY_STRIKES;
}

bool relay_plan_may_fetch(const RelayPlan *plan, int host) {
    return plan->hosts[host].network != 0 && plan->hosts[host].fetch_strikes < RELAY_STRIKES;
}

uint64_t relay_plan_network(const RelayPlan *plan, int host) {
    bool relays = relay_plan_may_serve(plan, host) && relay_plan_may_fetch(plan, host);
    return relays ? plan->hosts[host].network : 0;
}
