#include "cloud/gce/api/advice.h"

#include <string.h>

#include "base/memory.h"

#define RAISE "'flipfarm cloud check' prints the command that raises it"
#define EXEMPT "an administrator can exempt the project; 'flipfarm cloud check' prints the command"

// The first that matches counts.
static const struct {
    const char *sign, *advice;
} REFUSALS[] = {
    {"compute.requireOsLogin",
     "; the organisation requires OS Login, under which VMs ignore flipfarm's key: " EXEMPT},
    {"compute.disableGuestAttributesAccess",
     "; the organisation forbids guest attributes, which carry the VMs' host keys: " EXEMPT},
    {"compute.vmExternalIpAccess",
     "; the organisation forbids external addresses: from inside the VMs' network, add "
     "--internal-ip, or " EXEMPT},
    {"compute.requireShieldedVm",
     "; the organisation requires Shielded VMs: add --secure-boot, with an --image that supports "
     "it"},
    {"'CPUS_ALL_REGIONS'", "; this quota counts the cores of all regions together, so another zone "
                           "does not help: ask for fewer or smaller VMs, or " RAISE},
    {"CPUS'", "; this quota counts one region's cores: ask for fewer or smaller VMs, add a zone of "
              "another region, or " RAISE},
    {"'IN_USE_ADDRESSES'",
     "; each VM takes an external address: ask for fewer and larger VMs, use 'flipfarm deploy "
     "gce', whose workers take none, or " RAISE},
    {"_TOTAL_GB'", "; each VM takes a disk: ask for fewer and larger VMs, or " RAISE},
    {"rateLimitExceeded", ""},
    {"quota", "; ask for fewer or smaller VMs, or raise the project's quota"},
    {"RESOURCE_POOL_EXHAUSTED", "; add another zone, choose another --machine-type, or try later"},
    {"accessNotConfigured", "; enable that API; 'flipfarm cloud check' prints the command"},
    {"SERVICE_DISABLED", "; enable that API; 'flipfarm cloud check' prints the command"},
    {"SERVICE_ACCOUNT_ACCESS_DENIED",
     "; the manager's service account is missing, or you may not act as it; 'flipfarm cloud check "
     "--deploy' prints the commands that mend this"},
    {"forbidden", "; check the project's id, and the permissions with 'flipfarm cloud check'"},
};

const char *refusal_advice(const char *cause) {
    for (size_t i = 0; i < COUNT_OF(REFUSALS); i++)
        if (strcasestr(cause, REFUSALS[i].sign))
            return REFUSALS[i].advice;
    return "";
}
