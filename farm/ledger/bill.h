// The machines that were rented for a ledger's jobs, and the most that they may cost.
//
// A rental is stored before its machine is asked for, and until the machine is known to be gone it
// counts for its whole lifetime. So a manager that dies leaves a bill that is never too low.
// Money is in US dollars, and dates are those of clock_date().
#pragma once

#include <stddef.h>

#include "farm/ledger/database.h"

enum { LEAST_BILLED_SECONDS = 60 };

typedef struct {
    char name[80];
    char kind[80];  // machines of one kind have one price
    char fleet[24]; // whoever may say that it has ended
    double price;   // of an hour; NaN if it is not known
    double began;
    double seconds; // the most that it can be billed for
    double ended;   // NaN while the machine may exist
    bool made;      // its machine was seen, so no request for it is still on its way
    bool is_manager;
    bool stored; // false once it has changed
} Rental;

// Starts as {0}.
typedef struct {
    Rental *items; // oldest first
    size_t count, capacity;
    double budget; // 0 for none
} Bill;

// Replaces what `bill` holds.
bool bill_read(Database *database, Bill *bill, Error *error);
Bill bill_copy(const Bill *bill); // of NULL, an empty one
void bill_free(Bill *bill);

// Stores the budget and the rentals that have changed, so that they last through a power cut.
bool bill_write(Database *database, Bill *bill, Error *error);

// Replaces any rental of that name.
void bill_put(Bill *bill, Rental rental);
Rental *bill_find(const Bill *bill, const char *name); // NULL if there is none

void rental_end(Rental *rental, double date); // unless it has ended

typedef struct {
    double cost; // NaN if a price is not known
    double hours;
} Spending;

// Up to a date. With INFINITY, the most that the rentals can come to.
Spending rental_spending(const Rental *rental, double date);
Spending bill_spending(const Bill *bill, double date);
Spending bill_part(const Bill *bill, bool of_managers, double date); // theirs or the workers'

typedef struct {
    char text[32];
} MoneyText;

MoneyText money_text(double dollars); // "$12.30", "$0.0412" or "unknown"
