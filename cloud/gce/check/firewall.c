#include "cloud/gce/check/firewall.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cloud/gce/scope.h"

enum { USUAL_PRIORITY = 1000, NO_PRIORITY = 1 << 16 };

static const char EVERYWHERE[] = "0.0.0.0/0";

static bool is_for_our_vms(const cJSON *rule, const char *network) {
    const char *slash = strrchr(json_text(rule, "network"), '/');
    return slash && strcmp(slash + 1, network) == 0 && !cJSON_IsTrue(json_get(rule, "disabled")) &&
           !json_is(rule, "direction", "EGRESS") && !json_first(rule, "targetServiceAccounts") &&
           (!json_first(rule, "targetTags") || json_lists(rule, "targetTags", OWNER_VALUE));
}

// A range of ports is "22" or "1024-65535", and none at all stands for every port.
static bool has_port(const cJSON *rule, const char *list, int port) {
    for (const cJSON *it = json_first(rule, list); it; it = it->next) {
        if (!json_is(it, "IPProtocol", "tcp") && !json_is(it, "IPProtocol", "6") &&
            !json_is(it, "IPProtocol", "all"))
            continue;
        const cJSON *range = json_first(it, "ports");
        if (!range)
            return true;
        for (char *end; range; range = range->next) {
            long first = strtol(cJSON_IsString(range) ? range->valuestring : "", &end, 10);
            if (first <= port && port <= (*end == '-' ? strtol(end + 1, NULL, 10) : first))
                return true;
        }
    }
    return false;
}

static bool is_of_origin(const char *range, Origin origin) {
    struct in_addr parsed;
    if (inet_pton(AF_INET, path_format("%.*s", (int)strcspn(range, "/"), range).text, &parsed) != 1)
        return false;
    uint32_t address = ntohl(parsed.s_addr);
    bool is_private =
        address >> 24 == 10 || address >> 20 == (172 << 4 | 1) || address >> 16 == (192 << 8 | 168);
    bool is_tunnel =
        strcmp(range, "35.235.240.0/20") == 0; // Google's own, which flipfarm does not use
    return origin == FROM_INTERNET ? !is_private && !is_tunnel : is_private;
}

static bool has_origin(const cJSON *rule, Origin origin) {
    for (const cJSON *it = json_first(rule, "sourceRanges"); it; it = it->next)
        if (cJSON_IsString(it) &&
            (strcmp(it->valuestring, EVERYWHERE) == 0 || is_of_origin(it->valuestring, origin)))
            return true;
    return origin == FROM_OUR_VMS && json_lists(rule, "sourceTags", OWNER_VALUE);
}

static int priority_of(const cJSON *rule) {
    return json_get(rule, "priority") ? json_int(rule, "priority") : USUAL_PRIORITY;
}

const cJSON *firewall_find_opening(const cJSON *rules, const char *network, int port,
                                   Origin origin) {
    const cJSON *opening = NULL;
    int first_denial = NO_PRIORITY;
    for (const cJSON *rule = rules ? rules->child : NULL; rule; rule = rule->next) {
        if (!is_for_our_vms(rule, network))
            continue;
        if (has_port(rule, "denied", port) && json_lists(rule, "sourceRanges", EVERYWHERE) &&
            priority_of(rule) < first_denial)
            first_denial = priority_of(rule);
        if (has_port(rule, "allowed", port) && has_origin(rule, origin) &&
            (!opening || priority_of(rule) < priority_of(opening)))
            opening = rule;
    }
    return opening && priority_of(opening) < first_denial ? opening : NULL;
}
