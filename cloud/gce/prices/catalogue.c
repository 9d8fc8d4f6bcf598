#include "cloud/gce/prices/catalogue.h"

#include <math.h>

#include "base/clock.h"
#include "cloud/gce/prices/price_list.h"
#include "cloud/url.h"

#define COMPUTE_ENGINE_SKUS "/services/6F81-5844-456A/skus"

enum { HOURS_A_MONTH = 730, FRESH_SECONDS = 86400, SKUS_A_PAGE = 5000 };

static void take_skus(void *context, const cJSON *page) {
    const Catalogue *catalogue = context;
    for (size_t i = 0; i < catalogue->count; i++)
        price_list_add_skus(catalogue->lists[i], page);
}

static void take_machine_types(void *list, const cJSON *page) {
    price_list_add_machine_types(list, page);
}

static bool read_machine_types(cJSON *list, Api *api, const Scope *scope, const atomic_bool *stop,
                               Error *error) {
    for (const Name *zone = scope->zones; zone < scope->zones + scope->zone_count; zone++) {
        if (!json_is(list, "region", zone_region(zone).text))
            continue;
        ApiCall call = {.method = "GET"};
        scope_put_path(scope, zone, &call.path);
        buffer_printf(&call.path, "/machineTypes?maxResults=500");
        if (!api_each_page(api, call, take_machine_types, list, stop, error))
            return false;
    }
    return true;
}

static bool read_lists(Catalogue *catalogue, Api *api, const Scope *scope, const Name *regions,
                       const atomic_bool *stop) {
    for (size_t i = 0; i < catalogue->count; i++) {
        catalogue->lists[i] = price_list_new(&regions[i], clock_date());
        if (!read_machine_types(catalogue->lists[i], api, scope, stop, &catalogue->failure))
            return false;
    }
    ApiCall call = {.service = SERVICE_BILLING, .method = "GET"};
    buffer_printf(
        &call.path,
        COMPUTE_ENGINE_SKUS "?currencyCode=USD&pageSize=%d&prettyPrint=false&fields=", SKUS_A_PAGE);
    url_escape(&call.path, "nextPageToken,skus(description,category,serviceRegions,pricingInfo)");
    return api_each_page(api, call, take_skus, catalogue, stop, &catalogue->failure);
}

void catalogue_open(Catalogue *catalogue, Api *api, const Scope *scope, const atomic_bool *stop) {
    Name regions[MAX_ZONES];
    *catalogue = (Catalogue){.count = scope_regions(scope, regions)};
    bool is_read = api && read_lists(catalogue, api, scope, regions, stop);
    Path cache = {0};
    bool has_cache = path_of_cache(&cache);
    Path folder = path_format("%s/prices", cache.text);
    for (size_t i = 0; i < catalogue->count; i++) {
        Path file = path_format("%s/%s.json", folder.text, regions[i].text);
        cJSON **list = &catalogue->lists[i];
        Error error;
        if (is_read) {
            if (has_cache &&
                !(folder_make(folder.text, &error) && json_write_file(file.text, *list, &error)))
                log_line(api_log(api), "the prices are not remembered: %s", error.message);
            continue;
        }
        cJSON_Delete(*list);
        *list = has_cache ? json_read_file(file.text) : NULL;
        double age = clock_date() - json_real(*list, "date");
        if (!(age < (api ? FRESH_SECONDS : INFINITY))) {
            cJSON_Delete(*list);
            *list = NULL;
        }
    }
}

void catalogue_close(Catalogue *catalogue) {
    for (size_t i = 0; i < catalogue->count; i++)
        cJSON_Delete(catalogue->lists[i]);
}

// Unlike fmax(), it keeps what is unknown so.
static double dearer(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

Quote catalogue_quote(const Catalogue *catalogue, const VmSpec *spec, bool keeps_disk) {
    Quote quote = {.date = NAN};
    for (size_t i = 0; i < catalogue->count; i++) {
        const cJSON *list = catalogue->lists[i];
        double disk = price_of_disk_month(list, spec);
        quote.hour = dearer(quote.hour,
                            price_of_vm_hour(list, spec) + (keeps_disk ? 0 : disk / HOURS_A_MONTH));
        quote.disk_month = dearer(quote.disk_month, disk);
        quote.date = fmin(quote.date, json_real(list, "date"));
    }
    return quote;
}
