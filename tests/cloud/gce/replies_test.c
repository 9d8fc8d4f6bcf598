// What the API says is read with care.
#include <stdlib.h>

#include "cloud/gce/change.h"
#include "cloud/gce/instance.h"
#include "tests/support/suite.h"

static const Name zone = {"z"}, name = {"vm"};

// Reads JSON that is written with single quotes.
static cJSON *json_of(const char *text) {
    Buffer json = {0};
    for (; *text; text++)
        buffer_put_u8(&json, *text == '\'' ? '"' : *text);
    cJSON *object = json_parse_object(&json);
    ck_assert_ptr_nonnull(object);
    buffer_free(&json);
    return object;
}

START_TEST(a_page_gives_only_well_named_vms_with_our_label) {
    Error error;
    Scope scope = {0};
    ASSERT_OK(scope_add_owner(&scope, &error));
    cJSON *page =
        json_of("{'items': [7, {'name': 'bare'},"
                "{'name': 'other', 'labels': {'managed-by': 'x'}},"
                "{'name': '../up', 'labels': {'managed-by': 'flipfarm'}},"
                "{'name': 'vm', 'labels': {'managed-by': 'flipfarm'}, 'status': 'STAGING',"
                " 'networkInterfaces': [{'networkIP': '10.0.0.2',"
                "                        'accessConfigs': [{'natIP': 'a.example'}]}]}]}");
    InstanceList list = {0};
    instances_add_page(&list, &scope, &zone, page);
    instances_add_page(&list, &scope, &zone, page);
    ck_assert_uint_eq(list.count, 1);
    ck_assert_str_eq(list.items[0].name.text, "vm");
    ck_assert_str_eq(list.items[0].internal_ip.text, "10.0.0.2");
    ck_assert_str_eq(list.items[0].external_ip.text, "");
    ck_assert(instance_is_alive(list.items) && !instance_is_running(list.items));
    free(list.items);
    cJSON_Delete(page);
}

START_TEST(only_well_formed_host_keys_are_taken) {
    cJSON *reply = json_of("{'queryValue': {'items': ["
                           "{'namespace': 'hostkeys', 'key': 'ssh-ed25519', 'value': 'AA+/='},"
                           "{'namespace': 'hostkeys', 'key': 'ssh-rsa', 'value': 'A\\nssh-rsa B'},"
                           "{'namespace': 'other', 'key': 'ssh-rsa', 'value': 'C'}]}}");
    Buffer keys = {0};
    host_keys_parse(reply, &keys);
    ck_assert_str_eq(buffer_text(&keys), "ssh-ed25519 AA+/=\n");
    buffer_free(&keys);
    cJSON_Delete(reply);
}

static Change after(ChangeKind kind, const char *text) {
    Change change = change_new(kind, &zone, &name, NULL);
    cJSON *operation = json_of(text);
    change_update(&change, operation);
    cJSON_Delete(operation);
    return change;
}

START_TEST(an_operation_that_is_done_may_have_failed) {
    Change change = after(CHANGE_INSERT, "{'name': 'op', 'status': 'RUNNING'}");
    ck_assert_int_eq(change.state, CHANGE_UNSURE);
    ck_assert_str_eq(change.operation, "op");
    ck_assert_int_eq(after(CHANGE_INSERT, "{'status': 'DONE'}").state, CHANGE_DONE);

    change = after(CHANGE_INSERT, "{'status': 'DONE', 'error': {'errors': "
                                  "[{'code': 'ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS'}]}}");
    ck_assert(change_is_stock_out(&change));
    Error error;
    ASSERT_FAILS(changes_check(&(ChangeList){&change, 1, 1}, &error), ERROR_SYSTEM,
                 "cannot create vm: ZONE_RESOURCE_POOL_EXHAUSTED");

    const char *gone = "{'status': 'DONE', 'error': {'errors': [{'code': 'RESOURCE_NOT_FOUND'}]}}";
    ck_assert_int_eq(after(CHANGE_DELETE, gone).state, CHANGE_DONE);
    ck_assert_int_eq(after(CHANGE_START, gone).state, CHANGE_FAILED);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_page_gives_only_well_named_vms_with_our_label);
    tcase_add_test(tests, only_well_formed_host_keys_are_taken);
    tcase_add_test(tests, an_operation_that_is_done_may_have_failed);
}
