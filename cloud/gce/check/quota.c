#include "cloud/gce/check/quota.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cloud/gce/machine_type.h"

static const cJSON *find_quota(const cJSON *holder, const char *metric) {
    return json_find(holder, "quotas", "metric", metric);
}

static void add_need(cJSON *needs, const char *metric, double amount) {
    double before = fmax(0, cJSON_GetNumberValue(json_member(needs, metric)));
    if (amount > 0)
        json_put(needs, metric, cJSON_CreateNumber(before + amount));
}

// Spot VMs use the ordinary quota until the project has one for them.
static Path metric_of_cores(const cJSON *region, const VmSpec *spec) {
    static const char *const POOLED[] = {"e2", "n1", "f1", "g1"};
    if (spec->spot && json_real(find_quota(region, "PREEMPTIBLE_CPUS"), "limit") > 0)
        return path_format("PREEMPTIBLE_CPUS");
    Name series = machine_type_of(spec->machine_type).series;
    for (size_t i = 0; i < COUNT_OF(POOLED); i++)
        if (strcmp(series.text, POOLED[i]) == 0)
            return path_format("CPUS");
    for (char *at = series.text; *at; at++)
        *at = *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at;
    return path_format("%s_CPUS", series.text);
}

static void add_vms(cJSON *needs, const cJSON *region, const VmSpec *spec, int count) {
    MachineType type = machine_type_of(spec->machine_type);
    add_need(needs, metric_of_cores(region, spec).text, (double)count * type.cores);
    add_need(needs, "INSTANCES", count);
    add_need(needs, "IN_USE_ADDRESSES", spec->internal_ip ? 0 : count);
    add_need(needs, type.has_hyperdisk ? "HDB_TOTAL_GB" : "SSD_TOTAL_GB",
             (double)count * spec->disk_size);
}

// `region` is NULL for the project's own. Returns whether it has room.
static bool judge(const Check *check, const cJSON *quota, const char *metric, double need,
                  const char *region) {
    double limit = json_real(quota, "limit"), used = fmax(0, json_real(quota, "usage"));
    if (!(limit >= 0 && used + need > limit))
        return true;
    check_note(check, "quota", CHECK_FAILED,
               "%s%s%s is %.0f, of which %.0f are in use, and these VMs need %.0f; ask for fewer "
               "or smaller ones, or for more quota",
               metric, region ? " in " : "", region ? region : "", limit, used, need);
    Path id = path_format("%s-per-project%s", metric, region ? "-region" : "");
    for (char *at = id.text; (at = strchr(at, '_'));)
        *at = '-';
    check_fix_gcloud(
        check,
        "beta quotas preferences create --service=compute.googleapis.com --quota-id=%s%s%s "
        "--preferred-value=%.0f --email=\"$(gcloud config get-value account)\"",
        id.text, region ? " --dimensions=region=" : "", region ? region : "", used + need);
    return false;
}

static bool check_region(const Check *check, const Name *name) {
    const Scope *scope = check->scope;
    int count = 0;
    for (int i = 0; i < check->count; i++)
        count +=
            strcmp(zone_region(&scope->zones[(size_t)i % scope->zone_count]).text, name->text) == 0;
    cJSON *region = check_ask(check, "quota", check_call(check, "/regions/%s", name->text), NULL);
    if (!region)
        return false;
    cJSON *needs = cJSON_CreateObject();
    add_vms(needs, region, check->workers, count);
    if (check->manager && strcmp(zone_region(&scope->zones[0]).text, name->text) == 0)
        add_vms(needs, region, check->manager, 1);
    bool ok = true;
    for (const cJSON *need = needs->child; need; need = need->next) {
        const cJSON *quota = find_quota(region, need->string);
        if (!quota)
            check_note(check, "quota", CHECK_UNKNOWN,
                       "%s does not list %s; see the console's page of quotas", name->text,
                       need->string);
        ok &= quota && judge(check, quota, need->string, need->valuedouble, name->text);
    }
    cJSON_Delete(needs);
    cJSON_Delete(region);
    return ok;
}

void check_quotas(const Check *check) {
    static const char ALL[] = "CPUS_ALL_REGIONS";
    Name regions[MAX_ZONES];
    size_t count = scope_regions(check->scope, regions);
    bool ok = true;
    for (size_t i = 0; i < count; i++)
        ok &= check_region(check, &regions[i]);
    int cores = check->count * machine_type_of(check->workers->machine_type).cores +
                (check->manager ? machine_type_of(check->manager->machine_type).cores : 0);
    cJSON *project = check_ask(check, "quota", check_call(check, "%s", ""), NULL);
    if (project && judge(check, find_quota(project, ALL), ALL, cores, NULL) && ok)
        check_note(check, "quota", CHECK_OK, "there is room for %d cores", cores);
    cJSON_Delete(project);
}
