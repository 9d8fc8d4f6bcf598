#include "cloud/gce/prices/price_list.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cloud/gce/machine_type.h"

// What a new Hyperdisk gets for each GB, above the free baseline.
static const double IOPS_A_GIGABYTE = 6, MEGABYTES_A_SECOND_A_GIGABYTE = 1.5;

// SKUs are known by their descriptions, which may go on with " in PLACE".
static const struct {
    const char *description, *unit, *key;
} FIXED_SKUS[] = {
    {"Balanced PD Capacity", "GiBy.mo", "pd-balanced"},
    {"Hyperdisk Balanced Capacity", "GiBy.mo", "hyperdisk"},
    {"Hyperdisk Balanced IOPS", "mo", "hyperdisk iops"},
    {"Hyperdisk Balanced Throughput", "mo", "hyperdisk throughput"},
    {"External IP Charge on a Standard VM", "h", "address"},
    {"External IP Charge on a Spot Preemptible VM", "h", "spot address"},
};

cJSON *price_list_new(const Name *region, double date) {
    cJSON *list = cJSON_CreateObject();
    json_add_text(list, "region", region->text);
    json_add_real(list, "date", date);
    return list;
}

// Moves past the words if they come next.
static bool take(const char **text, const char *words) {
    bool found = strncmp(*text, words, strlen(words)) == 0;
    *text += found ? strlen(words) : 0;
    return found;
}

// The dearest tier, since the cheaper ones may have been used up. NaN in another unit or currency.
static double sku_price(const cJSON *sku, const char *unit) {
    const cJSON *info = json_first(sku, "pricingInfo");
    while (info && info->next)
        info = info->next;
    double price = NAN;
    const cJSON *tier = json_first(info, "pricingExpression.tieredRates");
    for (; tier && json_is(info, "pricingExpression.usageUnit", unit); tier = tier->next) {
        if (!json_is(tier, "unitPrice.currencyCode", "USD"))
            return NAN;
        price = fmax(price, strtod(json_text(tier, "unitPrice.units"), NULL) +
                                json_int(tier, "unitPrice.nanos") / 1e9);
    }
    return price;
}

static double number_in(const cJSON *list, const char *table, const char *key) {
    double number = cJSON_GetNumberValue(json_member(json_get(list, table), key));
    return isfinite(number) && number >= 0 ? number : NAN;
}

// Of two SKUs for one thing, the dearer counts.
static void note_rate(cJSON *list, const char *key, double price) {
    if (isfinite(price) && price >= 0)
        json_put(json_object(list, "rates"), key,
                 cJSON_CreateNumber(fmax(price, number_in(list, "rates", key))));
}

// Reads "N2D AMD Instance " or C2's "Compute optimized ". Custom types, sole tenancy, commitments
// and the like have other words there.
static bool take_series(const char **text, Name *series) {
    if (take(text, "Compute optimized ")) {
        take(text, "Instance ");
        *series = (Name){"c2"};
        return true;
    }
    *series = (Name){0};
    for (size_t i = 0; i < MAX_NAME && isalnum((unsigned char)**text); i++)
        series->text[i] = (char)tolower((unsigned char)*(*text)++);
    static const char *const KINDS[] = {" AMD", " Arm", " Predefined", " Memory-optimized"};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        take(text, KINDS[i]);
    return take(text, " Instance ");
}

static void add_machine_sku(cJSON *list, const cJSON *sku) {
    static const double GIGABYTES_A_GIBIBYTE = 1.073741824;
    const char *text = json_text(sku, "description");
    bool spot = take(&text, "Spot Preemptible ") || take(&text, "Preemptible ");
    Name series;
    if (!json_is(sku, "category.usageType", spot ? "Preemptible" : "OnDemand") ||
        !take_series(&text, &series))
        return;
    const char *model = spot ? "spot " : "";
    if (take(&text, "Core running in "))
        note_rate(list, path_format("%s%s core", model, series.text).text, sku_price(sku, "h"));
    else if (take(&text, "Ram running in "))
        note_rate(list, path_format("%s%s memory", model, series.text).text,
                  fmax(sku_price(sku, "GiBy.h"), GIGABYTES_A_GIBIBYTE * sku_price(sku, "GBy.h")));
}

void price_list_add_skus(cJSON *list, const cJSON *page) {
    for (const cJSON *sku = json_first(page, "skus"); sku; sku = sku->next) {
        if (!json_lists(sku, "serviceRegions", json_text(list, "region")) &&
            !json_lists(sku, "serviceRegions", "global"))
            continue;
        add_machine_sku(list, sku);
        for (size_t i = 0; i < COUNT_OF(FIXED_SKUS); i++) {
            const char *text = json_text(sku, "description");
            if (take(&text, FIXED_SKUS[i].description) && (!*text || take(&text, " in ")))
                note_rate(list, FIXED_SKUS[i].key, sku_price(sku, FIXED_SKUS[i].unit));
        }
    }
}

// GPUs and local SSDs have prices of their own, so a type with either is left out.
void price_list_add_machine_types(cJSON *list, const cJSON *page) {
    for (const cJSON *type = json_first(page, "items"); type; type = type->next)
        if (!json_first(type, "accelerators") && !json_get(type, "bundledLocalSsds") &&
            !strstr(json_text(type, "name"), "lssd") && json_int(type, "memoryMb") > 0)
            json_put(json_object(list, "gigabytes"), json_text(type, "name"),
                     cJSON_CreateNumber(json_int(type, "memoryMb") / 1024.0));
}

double price_of_vm_hour(const cJSON *list, const VmSpec *spec) {
    MachineType type = machine_type_of(spec->machine_type);
    const char *model = spec->spot ? "spot " : "", *series = type.series.text;
    double core = number_in(list, "rates", path_format("%s%s core", model, series).text);
    double memory = number_in(list, "rates", path_format("%s%s memory", model, series).text);
    double address = number_in(list, "rates", path_format("%saddress", model).text);
    return (type.cores > 0 ? type.billed_cores * core : NAN) +
           number_in(list, "gigabytes", spec->machine_type) * memory +
           (spec->internal_ip ? 0 : address);
}

double price_of_disk_month(const cJSON *list, const VmSpec *spec) {
    if (!machine_type_of(spec->machine_type).has_hyperdisk)
        return spec->disk_size * number_in(list, "rates", "pd-balanced");
    return spec->disk_size *
           (number_in(list, "rates", "hyperdisk") +
            IOPS_A_GIGABYTE * number_in(list, "rates", "hyperdisk iops") +
            MEGABYTES_A_SECOND_A_GIGABYTE * number_in(list, "rates", "hyperdisk throughput"));
}
