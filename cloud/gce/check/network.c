#include "cloud/gce/check/network.h"

#include <string.h>

#include "cloud/gce/check/firewall.h"

enum { SSH_PORT = 22, RELAY_PORT = 40000 }; // the relay takes any port that is not reserved

static void take_rules(void *rules, const cJSON *page) {
    for (const cJSON *rule = json_first(page, "items"); rule; rule = rule->next)
        json_add(rules, NULL, cJSON_Duplicate(rule, true));
}

// The rule comes first, so that none that denies can stand in its way.
static void fix_rule(const Check *check, const char *network, const char *name, const char *what) {
    check_fix_gcloud(check,
                     "compute firewall-rules create flipfarm-%s-%.40s --network=%s --priority=0 "
                     "--target-tags=" OWNER_VALUE " %s",
                     name, network, network, what);
}

static void judge_rules(const Check *check, const char *network, const cJSON *rules) {
    bool is_inside = (check->manager ? check->manager : check->workers)->internal_ip;
    const cJSON *ssh = firewall_find_opening(rules, network, SSH_PORT,
                                             is_inside ? FROM_PRIVATE_NETWORK : FROM_INTERNET);
    if (ssh) {
        char *ranges = cJSON_PrintUnformatted(json_get(ssh, "sourceRanges"));
        check_note(check, "firewall", CHECK_OK, "%s lets SSH in from %s", json_text(ssh, "name"),
                   ranges);
        cJSON_free(ranges);
    } else {
        check_note(check, "firewall", CHECK_FAILED,
                   "no rule of %s lets SSH in; put this machine's address for YOUR_ADDRESS",
                   network);
        fix_rule(check, network, "ssh", "--allow=tcp:22 --source-ranges=YOUR_ADDRESS/32");
    }
    bool lacks_ssh =
        check->manager && !firewall_find_opening(rules, network, SSH_PORT, FROM_OUR_VMS);
    if (!lacks_ssh && firewall_find_opening(rules, network, RELAY_PORT, FROM_OUR_VMS))
        return;
    check_note(check, "firewall", lacks_ssh ? CHECK_FAILED : CHECK_OK, "%s",
               lacks_ssh ? "the manager cannot reach its workers"
                         : "VMs cannot pass weights on, so the manager sends them to each");
    fix_rule(check, network, "peers", "--allow=tcp:22,tcp:1024-65535 --source-tags=" OWNER_VALUE);
}

void check_network(const Check *check) {
    const VmSpec *spec = check->workers;
    const char *network = spec->network ? spec->network : "default";
    if (strchr(network, '/') || (spec->subnet && !spec->network)) {
        check_note(check, "firewall", CHECK_UNKNOWN,
                   "it is tested only if --network is a name in this project");
        return;
    }
    bool missing;
    cJSON *found =
        check_ask(check, "firewall", check_call(check, "/global/networks/%s", network), &missing);
    if (missing) {
        check_note(check, "network", CHECK_FAILED,
                   "there is no network %s; name another with --network, or make it", network);
        check_fix_gcloud(check, "compute networks create %s --subnet-mode=auto", network);
    }
    cJSON *rules = cJSON_CreateArray();
    Error error;
    if (found && !api_each_page(check->api, check_call(check, "/global/firewalls?maxResults=500"),
                                take_rules, rules, check->stop, &error)) {
        check_note(check, "firewall", CHECK_UNKNOWN, "%s", check_cause(&error).text);
        check_fix_role(check, "compute.instanceAdmin.v1");
    } else if (found || missing) {
        judge_rules(check, network, rules);
    }
    cJSON_Delete(rules);
    cJSON_Delete(found);
}
