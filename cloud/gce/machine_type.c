#include "cloud/gce/machine_type.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { MOST_CORES = 4096, LAST_OLD_GENERATION = 2, FIRST_HYPERDISK_GENERATION = 4 };

static const struct {
    const char *name;
    int cores;
    double billed_cores;
} SHARED[] = {{"e2-micro", 2, 0.25},
              {"e2-small", 2, 0.5},
              {"e2-medium", 2, 1},
              {"f1-micro", 1, 0.2},
              {"g1-small", 1, 0.5}};

// The first part that is a number, as in c3-standard-8-lssd and n2-custom-8-16384.
static int cores_in(const char *name) {
    for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-')) {
        char *end;
        long cores = isdigit((unsigned char)dash[1]) ? strtol(dash + 1, &end, 10) : 0;
        if (cores > 0)
            return cores <= MOST_CORES && (!*end || *end == '-') ? (int)cores : 0;
    }
    return 0;
}

MachineType machine_type_of(const char *name) {
    MachineType type = {.series = {"n1"}, .cores = cores_in(name)};
    if (strncmp(name, "custom-", strlen("custom-")) != 0)
        snprintf(type.series.text, sizeof type.series.text, "%.*s", (int)strcspn(name, "-"), name);
    const char *series = type.series.text;
    char *suffix;
    long generation = strtol(series + (series[0] != 0), &suffix, 10);
    type.is_arm = strcmp(suffix, "a") == 0 || strcmp(series, "a4x") == 0;
    type.cpu = type.is_arm ? "aarch64" : "x86_64";
    type.needs_disk_type = generation >= 1 && generation <= LAST_OLD_GENERATION;
    type.has_hyperdisk = generation >= FIRST_HYPERDISK_GENERATION;
    type.billed_cores = type.cores;
    for (size_t i = 0; i < COUNT_OF(SHARED); i++) {
        if (strcmp(name, SHARED[i].name) == 0) {
            type.cores = SHARED[i].cores;
            type.billed_cores = SHARED[i].billed_cores;
        }
    }
    return type;
}
