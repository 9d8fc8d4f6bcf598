#include "farm/ledger/bill.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS rentals (name TEXT PRIMARY KEY, kind TEXT, fleet TEXT, price REAL,"
    " began REAL, seconds REAL, ended REAL, made INTEGER, is_manager INTEGER);"
    "CREATE TABLE IF NOT EXISTS budget (dollars REAL);"
    "DELETE FROM budget;";

static Rental *add_rental(Bill *bill) {
    bill->items = memory_reserve(bill->items, &bill->capacity, bill->count + 1, sizeof(Rental));
    return &bill->items[bill->count++];
}

static bool read_rental(void *bill, sqlite3_stmt *row, Error *error) {
    (void)error;
    Rental *rental = add_rental(bill);
    *rental = (Rental){.price = database_real(row, 3),
                       .began = sqlite3_column_double(row, 4),
                       .seconds = sqlite3_column_double(row, 5),
                       .ended = database_real(row, 6),
                       .made = sqlite3_column_int(row, 7),
                       .is_manager = sqlite3_column_int(row, 8),
                       .stored = true};
    snprintf(rental->name, sizeof rental->name, "%s", database_text(row, 0));
    snprintf(rental->kind, sizeof rental->kind, "%s", database_text(row, 1));
    snprintf(rental->fleet, sizeof rental->fleet, "%s", database_text(row, 2));
    return true;
}

static bool read_budget(void *bill, sqlite3_stmt *row, Error *error) {
    (void)error;
    ((Bill *)bill)->budget = sqlite3_column_double(row, 0);
    return true;
}

bool bill_read(Database *database, Bill *bill, Error *error) {
    bill_free(bill);
    return database_query_table(database, "rentals", "SELECT * FROM rentals ORDER BY began",
                                read_rental, bill, error) &&
           database_query_table(database, "budget", "SELECT * FROM budget", read_budget, bill,
                                error);
}

Bill bill_copy(const Bill *bill) {
    Bill copy = {.budget = bill ? bill->budget : 0};
    for (size_t i = 0; bill && i < bill->count; i++)
        *add_rental(&copy) = bill->items[i];
    return copy;
}

void bill_free(Bill *bill) {
    free(bill->items);
    *bill = (Bill){0};
}

static bool write_rental(Database *database, const Rental *it, Error *error) {
    return database_run(
        database, "INSERT OR REPLACE INTO rentals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(TEXT(it->name), TEXT(it->kind), TEXT(it->fleet), REAL(it->price), REAL(it->began),
               REAL(it->seconds), REAL(it->ended), INT(it->made), INT(it->is_manager)),
        error);
}

bool bill_write(Database *database, Bill *bill, Error *error) {
    if (!database_begin(database, error))
        return false;
    bool ok =
        database_script(database, SCHEMA, error) &&
        database_run(database, "INSERT INTO budget VALUES (?)", VALUES(REAL(bill->budget)), error);
    for (size_t i = 0; ok && i < bill->count; i++)
        ok = bill->items[i].stored || write_rental(database, &bill->items[i], error);
    if (!database_end(database, ok, error) || !database_sync(database, error))
        return false;
    for (size_t i = 0; i < bill->count; i++)
        bill->items[i].stored = true;
    return true;
}

void bill_put(Bill *bill, Rental rental) {
    Rental *old = bill_find(bill, rental.name);
    rental.stored = false;
    *(old ? old : add_rental(bill)) = rental;
}

Rental *bill_find(const Bill *bill, const char *name) {
    for (size_t i = bill->count; i-- > 0;)
        if (strcmp(bill->items[i].name, name) == 0)
            return &bill->items[i];
    return NULL;
}

void rental_end(Rental *rental, double date) {
    if (!isnan(rental->ended))
        return;
    rental->ended = MAX(date, rental->began);
    rental->stored = false;
}

Spending rental_spending(const Rental *rental, double date) {
    if (date < rental->began || rental->seconds <= 0)
        return (Spending){0};
    double passed = fmin(date, rental->ended) - rental->began;
    double hours = fmin(fmax(passed, LEAST_BILLED_SECONDS), rental->seconds) / 3600;
    return (Spending){hours * rental->price, hours};
}

Spending bill_part(const Bill *bill, bool of_managers, double date) {
    Spending total = {0};
    for (size_t i = 0; i < bill->count; i++) {
        const Rental *it = &bill->items[i];
        Spending part = it->is_manager == of_managers ? rental_spending(it, date) : (Spending){0};
        total = (Spending){total.cost + part.cost, total.hours + part.hours};
    }
    return total;
}

Spending bill_spending(const Bill *bill, double date) {
    Spending workers = bill_part(bill, false, date), managers = bill_part(bill, true, date);
    return (Spending){workers.cost + managers.cost, workers.hours + managers.hours};
}

MoneyText money_text(double dollars) {
    MoneyText money = {"unknown"};
    bool is_in_cents = fabs(dollars * 100 - round(dollars * 100)) < 0.005;
    if (isfinite(dollars))
        snprintf(money.text, sizeof money.text, "$%.*f", dollars >= 1 || is_in_cents ? 2 : 4,
                 dollars);
    return money;
}
