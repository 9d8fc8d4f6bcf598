#include "cloud/gce/fleet/account.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cloud/gce/fleet/budget.h"

enum {
    LONGEST_LEAD = 120,     // in which a successor boots
    IN_FLIGHT_SECONDS = 60, // in which the request of a manager that has died may still arrive
};

// The lifetimes of VMs that are made together are spread over this share of the longest.
static const double STAGGER = 0.25;

struct Account {
    Database *database;
    Terms terms;
    Name fleet;
    Path kind;
    double lifetime;

    pthread_mutex_t lock; // for changes to the rest, and for other threads
    Bill bill;
    double paid_until;
};

static Path kind_of(const VmSpec *spec) {
    return path_format("%s%s", spec->machine_type, spec->spot ? " spot" : "");
}

void terms_apply(const Terms *terms, const VmSpec *spec, Bill *bill) {
    bill->budget = terms->budget > 0 ? terms->budget : bill->budget;
    Path kind = kind_of(spec);
    for (size_t i = 0; i < bill->count; i++) {
        Rental *it = &bill->items[i];
        if (isnan(it->price) &&
            ((terms->price_is_set && !it->is_manager) || strcmp(it->kind, kind.text) == 0)) {
            it->price = terms->price;
            it->stored = false;
        }
    }
}

Account *account_open(Database *database, const Terms *terms, const VmSpec *spec, const Name *fleet,
                      Error *error) {
    Account *account = memory_new(1, sizeof *account);
    *account = (Account){
        database, *terms, *fleet, kind_of(spec), spec->max_lifetime, .paid_until = INFINITY};
    pthread_mutex_init(&account->lock, NULL);
    bool ok = bill_read(database, &account->bill, error);
    terms_apply(terms, spec, &account->bill);
    if (ok && bill_write(database, &account->bill, error))
        return account;
    account_close(account);
    return NULL;
}

void account_close(Account *account) {
    bill_free(&account->bill);
    pthread_mutex_destroy(&account->lock);
    free(account);
}

// What is left if every VM lasts as long as it can. Nothing is, unless all prices are known.
static double free_money(const Account *account) {
    const Bill *bill = &account->bill;
    if (bill->budget == 0)
        return INFINITY;
    double money = bill->budget - account->terms.reserve - bill_spending(bill, INFINITY).cost;
    return isnan(money) || isnan(account->terms.price) ? -bill->budget : money;
}

static double end_of(const Rental *rental) {
    return rental && isnan(rental->ended) ? rental->began + rental->seconds - PARTING_SECONDS : NAN;
}

double account_end_of(const Account *account, const Name *vm) {
    return end_of(bill_find(&account->bill, vm->text));
}

bool account_is_overdrawn(const Account *account) {
    static const double ROUNDING = 1e-9;
    return free_money(account) < -ROUNDING;
}

static int later_first(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

// Whether money is held for a VM that is no member, and so will soon be free again.
static bool is_unsettled(const Account *account, const ChangeList *members) {
    size_t open = 0;
    for (size_t i = 0; i < account->bill.count; i++) {
        const Rental *it = &account->bill.items[i];
        open += isnan(it->ended) && strcmp(it->fleet, account->fleet.text) == 0;
    }
    return open > members->count;
}

size_t account_plan(Account *account, const ChangeList *members, size_t size, double *lifetimes) {
    double now = clock_date(), *ends = memory_new(members->count + size + 1, sizeof *ends);
    for (size_t i = 0; i < members->count + size; i++)
        ends[i] =
            fmax(now, i < members->count ? account_end_of(account, &members->items[i].name) : now);
    qsort(ends, members->count + size, sizeof *ends, later_first);
    FleetPlaces places = {ends, size, now, fmin(LONGEST_LEAD, STAGGER * account->lifetime),
                          account->terms.price};
    double until = account->terms.until > 0 ? account->terms.until : INFINITY;
    double money = free_money(account);
    double horizon = fmin(until, isinf(money) ? INFINITY : budget_horizon(&places, money));

    size_t count = 0;
    for (size_t i = size; i-- > 0 && ends[i] - now <= places.lead;) {
        double longest = account->lifetime * (1 - STAGGER * (double)count / (double)size);
        if (horizon_extends(horizon, ends[i]))
            lifetimes[count++] = floor(fmin(fmax(longest, SHORTEST_LIFETIME), horizon - now));
    }
    double paid = horizon_extends(horizon, ends[0]) ? horizon : ends[0];
    pthread_mutex_lock(&account->lock);
    account->paid_until = is_unsettled(account, members) ? until : fmin(until, paid);
    pthread_mutex_unlock(&account->lock);
    free(ends);
    return count;
}

bool account_rent(Account *account, ChangeList *inserts, const double *lifetimes, Error *error) {
    pthread_mutex_lock(&account->lock);
    size_t before = account->bill.count;
    for (size_t i = 0; i < inserts->count; i++) {
        provision_set_lifetime(&inserts->items[i], lifetimes[i]);
        Rental rental = {.price = account->terms.price,
                         .began = clock_date(),
                         .seconds = lifetimes[i] + PARTING_SECONDS,
                         .ended = NAN};
        snprintf(rental.name, sizeof rental.name, "%s", inserts->items[i].name.text);
        snprintf(rental.kind, sizeof rental.kind, "%.79s", account->kind.text);
        snprintf(rental.fleet, sizeof rental.fleet, "%.23s", account->fleet.text);
        bill_put(&account->bill, rental);
    }
    bool ok = bill_write(account->database, &account->bill, error);
    if (!ok)
        account->bill.count = before;
    pthread_mutex_unlock(&account->lock);
    return ok;
}

// A failure only leaves the stored bill too high.
static void store_news(Account *account) {
    for (size_t i = 0; i < account->bill.count; i++) {
        if (!account->bill.items[i].stored) {
            bill_write(account->database, &account->bill, &(Error){0});
            return;
        }
    }
}

static void note_made(Rental *rental) {
    rental->stored &= rental->made;
    rental->made = true;
}

void account_note_changes(Account *account, const ChangeList *changes) {
    pthread_mutex_lock(&account->lock);
    for (size_t i = 0; i < changes->count; i++) {
        const Change *it = &changes->items[i];
        Rental *rental = bill_find(&account->bill, it->name.text);
        if (!rental || !isnan(rental->ended))
            continue;
        if (it->kind == CHANGE_INSERT && it->state == CHANGE_DONE)
            note_made(rental);
        if (it->kind == CHANGE_INSERT && it->state == CHANGE_FAILED)
            rental->seconds = 0;
        if (it->state == (it->kind == CHANGE_INSERT ? CHANGE_FAILED : CHANGE_DONE))
            rental_end(rental, clock_date());
    }
    store_news(account);
    pthread_mutex_unlock(&account->lock);
}

void account_note_list(Account *account, const InstanceList *list, const ChangeList *members) {
    pthread_mutex_lock(&account->lock);
    double now = clock_date();
    for (size_t i = 0; i < account->bill.count; i++) {
        Rental *it = &account->bill.items[i];
        Name name;
        if (!isnan(it->ended) || strcmp(it->fleet, account->fleet.text) != 0 ||
            !name_parse(it->name, "name", &name, &(Error){0}))
            continue;
        if (instances_find(list, NULL, &name))
            note_made(it);
        else if (!changes_find(members, &name) && (it->made || now > it->began + IN_FLIGHT_SECONDS))
            rental_end(it, now);
    }
    store_news(account);
    pthread_mutex_unlock(&account->lock);
}

double account_seconds_paid(Account *account) {
    pthread_mutex_lock(&account->lock);
    double seconds = account->paid_until - clock_date();
    pthread_mutex_unlock(&account->lock);
    return seconds;
}

Spending account_spending(Account *account) {
    pthread_mutex_lock(&account->lock);
    Spending spending = bill_spending(&account->bill, clock_date());
    pthread_mutex_unlock(&account->lock);
    return spending;
}

double account_budget(const Account *account) {
    return account->bill.budget;
}
