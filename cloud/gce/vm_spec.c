#include "cloud/gce/vm_spec.h"

#include <math.h>
#include <string.h>

#define WORD "abcdefghijklmnopqrstuvwxyz0123456789-_."

enum { MAX_RESOURCE = 400, MAX_USER = 32 };

static bool check_resource(const char *text, const char *option, Error *error) {
    return !text || (strlen(text) <= MAX_RESOURCE && !text[strspn(text, WORD "/:")]) ||
           error_set(error, ERROR_INPUT,
                     "--%s: '%.80s' is neither a name nor a path such as projects/P/global/...",
                     option, text);
}

bool vm_spec_check(const VmSpec *spec, Error *error) {
    const char *user = spec->user;
    if (strlen(user) > MAX_USER || user[strspn(user, WORD)] || user[0] == '-')
        return error_set(error, ERROR_INPUT,
                         "--ssh-user: '%.80s' is not a user name; use up to %d lower-case letters, "
                         "digits and dashes",
                         user, MAX_USER);
    Name type;
    return name_parse(spec->machine_type, "machine type", &type, error) &&
           check_resource(spec->image, "image", error) &&
           check_resource(spec->network, "network", error) &&
           check_resource(spec->subnet, "subnet", error);
}

static void add_image(cJSON *disk, const char *image) {
    const char *slash = strchr(image, '/');
    if (!slash)
        member_printf(disk, "sourceImage", "global/images/%s", image);
    else if (strchr(slash + 1, '/'))
        member_printf(disk, "sourceImage", "%s", image);
    else
        member_printf(disk, "sourceImage", "projects/%.*s/global/images/family%s",
                      (int)(slash - image), image, slash);
}

static void add_disk(cJSON *instance, const VmSpec *spec) {
    cJSON *disk = member_append(instance, "disks");
    cJSON_AddTrueToObject(disk, "boot");
    cJSON_AddTrueToObject(disk, "autoDelete");
    cJSON *contents = cJSON_AddObjectToObject(disk, "initializeParams");
    add_image(contents, spec->image);
    member_printf(contents, "diskSizeGb", "%d", spec->disk_size);
}

static void add_network(cJSON *instance, const VmSpec *spec, const Name *zone) {
    cJSON *interface = member_append(instance, "networkInterfaces");
    const char *subnet = spec->subnet;
    const char *network = spec->network ? spec->network : "default";
    if (spec->network || !subnet) // a subnet implies its network
        member_printf(interface, "network", "%s%s", strchr(network, '/') ? "" : "global/networks/",
                      network);
    const char *region_end = strrchr(zone->text, '-');
    if (subnet && strchr(subnet, '/'))
        member_printf(interface, "subnetwork", "%s", subnet);
    else if (subnet)
        member_printf(interface, "subnetwork", "regions/%.*s/subnetworks/%s",
                      region_end ? (int)(region_end - zone->text) : MAX_NAME, zone->text, subnet);
    if (spec->internal_ip)
        return;
    cJSON *access = member_append(interface, "accessConfigs");
    member_printf(access, "type", "ONE_TO_ONE_NAT");
    member_printf(access, "name", "External NAT");
}

static void add_scheduling(cJSON *instance, const VmSpec *spec) {
    cJSON *scheduling = cJSON_AddObjectToObject(instance, "scheduling");
    member_printf(scheduling, "provisioningModel", "%s", spec->spot ? "SPOT" : "STANDARD");
    member_printf(cJSON_AddObjectToObject(scheduling, "maxRunDuration"), "seconds", "%.0f",
                  floor(spec->max_lifetime));
    member_printf(scheduling, "instanceTerminationAction", "DELETE");
    cJSON_AddFalseToObject(scheduling, "automaticRestart");
    if (spec->spot)
        member_printf(scheduling, "onHostMaintenance", "TERMINATE");
}

static cJSON *add_item(cJSON *metadata, const char *key) {
    cJSON *item = member_append(metadata, "items");
    member_printf(item, "key", "%s", key);
    return item;
}

static void add_metadata(cJSON *instance, const VmSpec *spec) {
    cJSON *metadata = cJSON_AddObjectToObject(instance, "metadata");
    member_printf(add_item(metadata, "enable-guest-attributes"), "value", "TRUE");
    member_printf(add_item(metadata, "enable-oslogin"), "value", "FALSE");
    member_printf(add_item(metadata, "ssh-keys"), "value", "%s:%s flipfarm", spec->user,
                  spec->public_key);
}

cJSON *vm_spec_instance(const VmSpec *spec, const Scope *scope, const Name *zone,
                        const Name *name) {
    cJSON *instance = cJSON_CreateObject();
    member_printf(instance, "name", "%s", name->text);
    member_printf(instance, "machineType", "zones/%s/machineTypes/%s", zone->text,
                  spec->machine_type);
    cJSON *labels = cJSON_AddObjectToObject(instance, "labels");
    for (size_t i = 0; i < scope->label_count; i++)
        member_printf(labels, scope->labels[i].key.text, "%s", scope->labels[i].value.text);
    // A firewall rule can name this tag. With no serviceAccounts member, the VM gets none.
    cJSON_AddItemToArray(cJSON_AddArrayToObject(cJSON_AddObjectToObject(instance, "tags"), "items"),
                         cJSON_CreateString(OWNER_VALUE));
    add_disk(instance, spec);
    add_network(instance, spec, zone);
    add_scheduling(instance, spec);
    add_metadata(instance, spec);
    return instance;
}
