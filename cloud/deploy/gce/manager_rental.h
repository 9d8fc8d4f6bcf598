// The bill of a manager's own VM. Whoever starts that VM enters it here, and the manager then takes
// it into its run's bill.
#pragma once

#include "base/json.h"
#include "farm/runs/run.h"

// Starts as {0}. Use bill_free() on its bill.
typedef struct {
    Bill bill;      // a rental for each start
    double reserve; // of the budget, for later starts
    double until;   // the date by which the workers must be gone
} ManagerRental;

cJSON *manager_rental_json(const ManagerRental *rental);
bool manager_rental_parse(const cJSON *json, ManagerRental *rental, Error *error);
bool manager_rental_read(const char *path, ManagerRental *rental, Error *error);

// Stores the rentals in a run that is open for writing.
bool manager_rental_enter(const ManagerRental *rental, Run *run, Error *error);
