#include "cloud/gce/check/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cloud/gce/check/access.h"
#include "cloud/gce/check/network.h"
#include "cloud/gce/check/quota.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/machine_type.h"
#include "cloud/gce/prices/catalogue.h"
#include "cloud/ssh/programs.h"
#include "farm/ledger/bill.h"

// Whether the other checks are worth making.
static bool check_zone(const Check *check, const Name *zone) {
    ApiCall call = instances_list_call(check->scope, zone);
    api_send(check->api, &call, 1, check->stop);
    bool is_disabled = api_call_found_disabled(&call);
    bool ok = call.reply || (call.status == 403 && !is_disabled);
    if (!ok)
        check_note(check, "api", CHECK_FAILED, "%s", check_cause(&call.error).text);
    if (is_disabled)
        check_fix_gcloud(check,
                         "services enable compute.googleapis.com cloudbilling.googleapis.com "
                         "cloudresourcemanager.googleapis.com iam.googleapis.com");
    else if (call.status == 404)
        check_fix(check, "gcloud projects list");
    else if (call.status == 400)
        check_fix_gcloud(check, "compute zones list");
    else if (!ok && !*credentials_account(api_credentials(check->api)))
        check_fix(check, "gcloud auth application-default login");
    api_call_free(&call);
    return ok;
}

static void check_machine(const Check *check, const VmSpec *spec) {
    const Scope *scope = check->scope;
    for (const Name *zone = scope->zones; zone < scope->zones + scope->zone_count; zone++) {
        bool missing;
        cJSON *type = check_ask(
            check, "machine",
            check_call(check, "/zones/%s/machineTypes/%s", zone->text, spec->machine_type),
            &missing);
        if (missing) {
            check_note(check, "machine", CHECK_FAILED,
                       "%s does not offer %s; choose another type, or one of these zones",
                       zone->text, spec->machine_type);
            check_fix_gcloud(check, "compute machine-types list --filter=name=%s",
                             spec->machine_type);
        }
        if (!type)
            return;
        cJSON_Delete(type);
    }
    Error error;
    if (programs_check_for(check->programs, machine_type_of(spec->machine_type).cpu, &error))
        check_note(check, "machine", CHECK_OK, "%s is offered, and there is a program for it",
                   spec->machine_type);
    else
        check_note(check, "machine", CHECK_FAILED, "%s: %s", spec->machine_type, error.message);
}

static void judge_image(const Check *check, const VmSpec *spec, const cJSON *image) {
    const char *name = json_text(image, "name");
    const char *wanted = machine_type_of(spec->machine_type).is_arm ? "ARM64" : "X86_64";
    bool is_arm = json_is(image, "architecture", "ARM64");
    long size = strtol(json_text(image, "diskSizeGb"), NULL, 10);
    if (is_arm != machine_type_of(spec->machine_type).is_arm) {
        check_note(check, "image", CHECK_FAILED,
                   "%s is not for the CPU of %s; leave out --image, or choose one of these", name,
                   spec->machine_type);
        check_fix_gcloud(check, "compute images list --filter=architecture=%s", wanted);
    } else if (vm_spec_has_secure_boot(spec) &&
               !json_find(image, "guestOsFeatures", "type", "UEFI_COMPATIBLE")) {
        check_note(
            check, "image", CHECK_FAILED,
            "%s does not support Secure Boot; leave out --secure-boot, or choose one of these",
            name);
        check_fix_gcloud(check,
                         "compute images list --filter=guestOsFeatures[].type=UEFI_COMPATIBLE");
    } else if (size > spec->disk_size) {
        check_note(check, "image", CHECK_FAILED, "%s needs a larger disk; add --%sdisk-size %ld",
                   name, spec == check->manager ? "manager-" : "", size);
    } else {
        check_note(check, "image", CHECK_OK, "%s suits %s", name, spec->machine_type);
    }
}

static void check_image(const Check *check, const VmSpec *spec) {
    Path path = vm_spec_image(spec);
    const char *whole = strstr(path.text, "projects/");
    ApiCall call = check_call(check, "/%s", path.text);
    if (whole) {
        buffer_clear(&call.path);
        buffer_printf(&call.path, "/%s", whole);
    }
    bool missing;
    cJSON *image = check_ask(check, "image", call, &missing);
    if (image)
        judge_image(check, spec, image);
    if (missing) {
        check_note(check, "image", CHECK_FAILED,
                   "there is no %s; leave out --image, or choose one of these", path.text);
        check_fix_gcloud(check, "compute images list");
    }
    cJSON_Delete(image);
}

static void note_price(const Check *check, const Catalogue *catalogue, const VmSpec *spec,
                       bool is_manager) {
    double hour = catalogue_quote(catalogue, spec, is_manager).hour;
    if (isnan(hour))
        check_note(check, "price", CHECK_UNKNOWN,
                   "the catalogue has none for %s, so a budget needs --%sprice", spec->machine_type,
                   is_manager ? "manager-" : "");
    else
        check_note(check, "price", CHECK_OK, "%s an hour for %s%s", money_text(hour).text,
                   spec->spot ? "a Spot " : "", spec->machine_type);
}

static void check_prices(const Check *check) {
    Catalogue catalogue;
    catalogue_open(&catalogue, check->api, check->scope, check->stop);
    if (catalogue.failure.kind == ERROR_NONE) {
        note_price(check, &catalogue, check->workers, false);
        if (check->manager)
            note_price(check, &catalogue, check->manager, true);
    } else {
        check_note(check, "price", CHECK_UNKNOWN, "%s", check_cause(&catalogue.failure).text);
        if (strstr(catalogue.failure.message, "Cloud Billing answered"))
            check_fix_gcloud(check, "services enable cloudbilling.googleapis.com");
        else
            check_fix_role(check, "compute.instanceAdmin.v1");
    }
    catalogue_close(&catalogue);
}

cJSON *check_project(Check *check) {
    check->findings = cJSON_CreateArray();
    for (size_t i = 0; i < check->scope->zone_count; i++)
        if (!check_zone(check, &check->scope->zones[i]))
            return check->findings;
    check_note(check, "api", CHECK_OK, "Compute Engine answers");
    check_access(check);
    check_quotas(check);
    check_network(check);
    check_machine(check, check->workers);
    check_image(check, check->workers);
    if (check->manager) {
        check_machine(check, check->manager);
        check_image(check, check->manager);
    }
    check_prices(check);
    return check->findings;
}
