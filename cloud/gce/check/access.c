#include "cloud/gce/check/access.h"

#include <string.h>

#include "base/memory.h"

#define MANAGER_ROLE "flipfarmManager"

// It keeps the manager from any VM that flipfarm did not name.
#define ONLY_OUR_VMS                                                                               \
    "title=flipfarm,expression=resource.type != \"compute.googleapis.com/Instance\" || "           \
    "resource.name.extract(\"/instances/{name}\").startsWith(\"flipfarm-\")"

// What a manager needs to keep up a fleet of VMs without external addresses, and to stop its own.
static const char *const FLEET[] = {
    "compute.instances.create",
    "compute.instances.delete",
    "compute.instances.getGuestAttributes",
    "compute.instances.list",
    "compute.instances.setLabels",
    "compute.instances.setMetadata",
    "compute.instances.setTags",
    "compute.instances.stop",
    "compute.disks.create",
    "compute.images.useReadOnly",
    "compute.subnetworks.use",
    "compute.zoneOperations.get",
};
static const char *const DEPLOYING[] = {"compute.instances.start",
                                        "compute.instances.setScheduling",
                                        "compute.instances.setServiceAccount"};

// Deletes the body.
static cJSON *post(const Check *check, const char *name, Service service, const char *rest,
                   cJSON *body, bool *missing) {
    ApiCall call = check_call(check, "%s", rest);
    call.service = service;
    call.method = "POST";
    call.body = body;
    cJSON *reply = check_ask(check, name, call, missing);
    cJSON_Delete(body);
    return reply;
}

static bool needs_address(const Check *check) {
    return !(check->manager ? check->manager : check->workers)->internal_ip;
}

static void check_permissions(const Check *check) {
    cJSON *body = cJSON_CreateObject(), *wanted = cJSON_CreateStringArray(FLEET, COUNT_OF(FLEET));
    json_add(body, "permissions", wanted);
    for (size_t i = 0; check->manager && i < COUNT_OF(DEPLOYING); i++)
        json_add_text(wanted, NULL, DEPLOYING[i]);
    if (needs_address(check))
        json_add_text(wanted, NULL, "compute.subnetworks.useExternalIp");
    cJSON *held = post(check, "permissions", SERVICE_PROJECTS, ":testIamPermissions",
                       cJSON_Duplicate(body, true), NULL);
    Buffer lacking = {0};
    for (const cJSON *it = wanted->child; it; it = it->next)
        if (!json_lists(held, "permissions", it->valuestring))
            buffer_printf(&lacking, " %s", it->valuestring);
    if (held && lacking.size == 0) {
        check_note(check, "permissions", CHECK_OK, "you have all that are needed");
    } else if (held) {
        check_note(check, "permissions", CHECK_FAILED, "you lack%s", buffer_text(&lacking));
        check_fix_role(check, "compute.instanceAdmin.v1");
    }
    buffer_free(&lacking);
    cJSON_Delete(held);
    cJSON_Delete(body);
}

typedef struct {
    const char *constraint, *effect;
    bool matters;
} Policy;

// Sets *binds. False if the policy could not be read.
static bool check_policy(const Check *check, const Policy *policy, bool *binds) {
    cJSON *body = cJSON_CreateObject();
    json_set_format(body, "constraint", "constraints/compute.%s", policy->constraint);
    cJSON *reply = post(check, "policies", SERVICE_PROJECTS, ":getEffectiveOrgPolicy", body, NULL);
    bool is_enforced = cJSON_IsTrue(json_get(reply, "booleanPolicy.enforced"));
    bool is_limited = json_is(reply, "listPolicy.allValues", "DENY") ||
                      json_first(reply, "listPolicy.allowedValues");
    if (is_enforced || is_limited)
        check_note(check, "policies", CHECK_FAILED,
                   "compute.%s %s; an administrator of the organisation can exempt the project",
                   policy->constraint, policy->effect);
    if (is_enforced)
        check_fix_gcloud(check, "resource-manager org-policies disable-enforce compute.%s",
                         policy->constraint);
    if (is_limited) {
        check_fix(check,
                  "echo '{\"constraint\": \"constraints/compute.%s\", \"listPolicy\": "
                  "{\"allValues\": \"ALLOW\"}}' >flipfarm-policy.json",
                  policy->constraint);
        check_fix_gcloud(check, "resource-manager org-policies set-policy flipfarm-policy.json");
    }
    *binds |= is_enforced || is_limited;
    bool ok = reply != NULL;
    cJSON_Delete(reply);
    return ok;
}

static void check_policies(const Check *check) {
    const Policy policies[] = {
        {"requireOsLogin", "makes VMs ignore flipfarm's key", true},
        {"disableGuestAttributesAccess", "hides the VMs' host keys", true},
        {"vmExternalIpAccess", "forbids external addresses, which --internal-ip does without",
         needs_address(check)},
        {"requireShieldedVm", "demands what --secure-boot gives",
         !vm_spec_has_secure_boot(check->workers) ||
             (check->manager && !vm_spec_has_secure_boot(check->manager))},
    };
    bool binds = false;
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        if (policies[i].matters && !check_policy(check, &policies[i], &binds))
            return;
    if (!binds)
        check_note(check, "policies", CHECK_OK, "none of the organisation's is in the way");
}

static void fix_account_role(const Check *check) {
    const char *project = check->scope->project;
    Buffer permissions = {0};
    for (size_t i = 0; i < COUNT_OF(FLEET); i++)
        buffer_printf(&permissions, "%s%s", i ? "," : "", FLEET[i]);
    check_fix_gcloud(check, "iam roles create " MANAGER_ROLE " --permissions=%s",
                     buffer_text(&permissions));
    check_fix(check,
              "gcloud projects add-iam-policy-binding %s --member=serviceAccount:%s "
              "--role=projects/%s/roles/" MANAGER_ROLE " --condition='" ONLY_OUR_VMS "'",
              project, check->account, project);
    buffer_free(&permissions);
}

static void fix_acting(const Check *check) {
    check_fix_gcloud(check,
                     "iam service-accounts add-iam-policy-binding %s --member=%s "
                     "--role=roles/iam.serviceAccountUser",
                     check->account, check_member(check).text);
}

static void check_account_role(const Check *check) {
    cJSON *body = cJSON_CreateObject();
    json_set_int(body, "options.requestedPolicyVersion", 3); // the one that has conditions
    cJSON *policy = post(check, "account", SERVICE_PROJECTS, ":getIamPolicy", body, NULL);
    Path member = path_format("serviceAccount:%s", check->account);
    const char *role = NULL;
    bool is_ours = false;
    for (const cJSON *it = json_first(policy, "bindings"); it && !is_ours; it = it->next) {
        if (json_lists(it, "members", member.text)) {
            role = json_text(it, "role");
            is_ours = strstr(role, "/roles/" MANAGER_ROLE) != NULL;
        }
    }
    if (is_ours)
        check_note(check, "account", CHECK_OK, "%s has %s", check->account, role);
    else if (role)
        check_note(check, "account", CHECK_UNKNOWN,
                   "%s has %s, which may allow too little or too much", check->account, role);
    else if (policy)
        check_note(check, "account", CHECK_FAILED, "%s has no role in the project", check->account);
    if (policy && !is_ours)
        fix_account_role(check);
    cJSON_Delete(policy);
}

static void check_account(const Check *check) {
    static const char ACT_AS[] = "iam.serviceAccounts.actAs";
    cJSON *body = cJSON_CreateObject();
    json_add_text(cJSON_AddArrayToObject(body, "permissions"), NULL, ACT_AS);
    bool missing;
    cJSON *held = post(check, "account", SERVICE_IAM,
                       path_format("/serviceAccounts/%s:testIamPermissions", check->account).text,
                       body, &missing);
    if (missing) {
        check_note(check, "account", CHECK_FAILED, "the manager's VM needs the service account %s",
                   check->account);
        check_fix_gcloud(check, "iam service-accounts create %.*s",
                         (int)strcspn(check->account, "@"), check->account);
        fix_account_role(check);
        fix_acting(check);
    } else if (held && !json_lists(held, "permissions", ACT_AS)) {
        check_note(check, "account", CHECK_FAILED, "you may not attach %s to a VM", check->account);
        fix_acting(check);
    } else if (held) {
        check_account_role(check);
    }
    cJSON_Delete(held);
}

void check_access(const Check *check) {
    check_permissions(check);
    check_policies(check);
    if (check->manager)
        check_account(check);
}
