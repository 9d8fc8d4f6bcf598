// A fleet's side of the bill: which VMs it may rent, for how long, and what it has spent.
// Only the fleet's own thread may change it, and any thread may ask what it comes to.
#pragma once

#include "cloud/gce/instance.h"
#include "cloud/gce/provision.h"
#include "farm/ledger/bill.h"

typedef struct {
    double price;      // of a VM-hour; NaN if it is not known
    bool price_is_set; // by the user, so it also stands for earlier VMs without one
    double budget;     // 0 keeps the bill's own, if it has one
    double reserve;    // the part of the budget that is not the fleet's to spend
    double until;      // the date by which all VMs must have ended; 0 for none
} Terms;

// Brings the terms into a bill: its budget, and the prices that it lacks.
void terms_apply(const Terms *terms, const VmSpec *spec, Bill *bill);

typedef struct Account Account;

// `fleet` names the VMs whose end this account can see. The database is borrowed.
Account *account_open(Database *database, const Terms *terms, const VmSpec *spec, const Name *fleet,
                      Error *error);
void account_close(Account *account);

// The date on which a VM's lifetime ends; NaN unless its rental is open.
double account_end_of(const Account *account, const Name *vm);

// Whether the open rentals can pass the budget, as those made under a higher one can.
bool account_is_overdrawn(const Account *account);

// Gives the lifetimes of the VMs that are due now and can be paid for, so that the members become
// `size` VMs and stay so. Returns their number. `lifetimes` has room for `size`.
size_t account_plan(Account *account, const ChangeList *members, size_t size, double *lifetimes);

// Enters the inserts with those lifetimes. Unless this succeeds, they must not be sent.
bool account_rent(Account *account, ChangeList *inserts, const double *lifetimes, Error *error);

// Takes in what came of inserts or deletes.
void account_note_changes(Account *account, const ChangeList *changes);

// Ends the rentals that an earlier command left open, if the list lacks their VMs.
void account_note_list(Account *account, const InstanceList *list, const ChangeList *members);

// For how long there will be VMs, as of the latest account_plan(); INFINITY if nothing limits it.
double account_seconds_paid(Account *account);

Spending account_spending(Account *account); // so far
double account_budget(const Account *account);
