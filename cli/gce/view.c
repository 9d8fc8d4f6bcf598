#include "cli/gce/view.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/output/json.h"

static const char *text_or(const Name *name, const char *otherwise) {
    return name->text[0] ? name->text : otherwise;
}

static cJSON *instance_json(const Instance *instance) {
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "name", instance->name.text);
    json_add_text(json, "zone", instance->zone.text);
    json_add_text(json, "status", instance->status.text);
    json_add_text(json, "machine_type", text_or(&instance->machine_type, NULL));
    json_add(json, "spot", cJSON_CreateBool(instance->spot));
    json_add_text(json, "internal_ip", text_or(&instance->internal_ip, NULL));
    json_add_text(json, "external_ip", text_or(&instance->external_ip, NULL));
    return json;
}

void gce_print_instances(const Call *call, const InstanceList *list, const RentalPlan *plan) {
    if (call->common.json) {
        cJSON *result = cJSON_CreateObject();
        cJSON *vms = cJSON_AddArrayToObject(result, "vms");
        for (size_t i = 0; i < list->count; i++)
            json_add(vms, NULL, instance_json(&list->items[i]));
        if (plan)
            plan_add_json(plan, result);
        json_print(result);
        return;
    }
#define ROW "%-22s %-18s %-12s %-16s %-4s %-15s %s\n"
    if (list->count == 0)
        puts("no VMs");
    else
        printf(ROW, "name", "zone", "status", "machine type", "spot", "internal", "external");
    for (size_t i = 0; i < list->count; i++) {
        const Instance *vm = &list->items[i];
        printf(ROW, vm->name.text, vm->zone.text, vm->status.text, text_or(&vm->machine_type, "-"),
               vm->spot ? "yes" : "no", text_or(&vm->internal_ip, "-"),
               text_or(&vm->external_ip, "-"));
    }
}

static void add_request(cJSON *requests, const Buffer *endpoint, ApiCall call) {
    cJSON *request = cJSON_CreateObject();
    json_add_text(request, "method", call.method);
    json_set_format(request, "url", "%s%s", buffer_text(endpoint), buffer_text(&call.path));
    json_add(request, "body", call.body ? cJSON_Duplicate(call.body, true) : cJSON_CreateNull());
    json_add(requests, NULL, request);
    api_call_free(&call);
}

static void print_request(const cJSON *request) {
    printf("%s %s\n", json_text(request, "method"), json_text(request, "url"));
    if (cJSON_IsNull(json_get(request, "body")))
        return;
    char *body = cJSON_Print(json_get(request, "body"));
    puts(body);
    cJSON_free(body);
}

bool gce_print_requests(const Call *call, const Scope *scope, bool lists, const ChangeList *changes,
                        const RentalPlan *plan, Error *error) {
    const GceOptions *options = call->settings;
    Buffer endpoint = {0};
    if (!api_endpoint(&options->api, &endpoint, error))
        return false;
    cJSON *result = cJSON_CreateObject();
    cJSON *requests = cJSON_AddArrayToObject(result, "requests");
    for (size_t i = 0; lists && i < scope->zone_count; i++)
        add_request(requests, &endpoint, instances_list_call(scope, &scope->zones[i]));
    for (size_t i = 0; changes && i < changes->count; i++)
        add_request(requests, &endpoint, change_call(&changes->items[i], scope));
    buffer_free(&endpoint);
    if (call->common.json) {
        if (plan)
            plan_add_json(plan, result);
        json_print(result);
        return true;
    }
    for (const cJSON *request = requests->child; request; request = plan ? NULL : request->next)
        print_request(request);
    if (plan && plan->workers.count > 1)
        printf("and %d more like it, which --json lists\n", plan->workers.count - 1);
    if (plan) {
        putchar('\n');
        plan_print(plan, false);
    }
    cJSON_Delete(result);
    return true;
}
