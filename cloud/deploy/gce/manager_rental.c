#include "cloud/deploy/gce/manager_rental.h"

#include <math.h>

cJSON *manager_rental_json(const ManagerRental *rental) {
    cJSON *json = cJSON_CreateObject();
    json_add_real(json, "reserve", rental->reserve);
    json_add_real(json, "until", rental->until);
    for (size_t i = 0; i < rental->bill.count; i++) {
        const Rental *it = &rental->bill.items[i];
        cJSON *start = json_append(json, "starts");
        json_add_text(start, "name", it->name);
        json_add_text(start, "kind", it->kind);
        json_add_real(start, "price", it->price);
        json_add_real(start, "began", it->began);
        json_add_real(start, "seconds", it->seconds);
        json_add_real(start, "ended", it->ended);
    }
    return json;
}

static bool is_amount(double number) {
    return isfinite(number) && number >= 0;
}

bool manager_rental_parse(const cJSON *json, ManagerRental *rental, Error *error) {
    rental->reserve = json_real(json, "reserve");
    rental->until = json_real(json, "until");
    bool ok = is_amount(rental->reserve) && is_amount(rental->until);
    for (const cJSON *start = json_first(json, "starts"); ok && start; start = start->next) {
        Rental it = {.price = json_real(start, "price"),
                     .began = json_real(start, "began"),
                     .seconds = json_real(start, "seconds"),
                     .ended = json_real(start, "ended"),
                     .made = true,
                     .is_manager = true};
        snprintf(it.name, sizeof it.name, "%s", json_text(start, "name"));
        snprintf(it.kind, sizeof it.kind, "%s", json_text(start, "kind"));
        ok = it.name[0] && is_amount(it.began) && is_amount(it.seconds) &&
             (isnan(it.price) || is_amount(it.price));
        bill_put(&rental->bill, it);
    }
    return ok || error_set(error, ERROR_INPUT, "the bill of the manager's VM is damaged");
}

bool manager_rental_read(const char *path, ManagerRental *rental, Error *error) {
    cJSON *json = json_read_file(path);
    bool ok = manager_rental_parse(json, rental, error) || error_prefix(error, "%s", path);
    cJSON_Delete(json);
    return ok;
}

bool manager_rental_enter(const ManagerRental *rental, Run *run, Error *error) {
    for (size_t i = 0; i < rental->bill.count; i++)
        bill_put(&run->bill, rental->bill.items[i]);
    return bill_write(ledger_database(run->ledger), &run->bill, error);
}
