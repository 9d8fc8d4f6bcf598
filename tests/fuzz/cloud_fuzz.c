// What clouds say: credentials files, and replies of Google's APIs, Kubernetes, Redis and a
// manager's host. Also `deploy`'s options for pods. Nothing is sent.
#include <math.h>

#include "base/json.h"
#include "cloud/deploy/gce/manager_vm.h"
#include "cloud/deploy/host/manager_host.h"
#include "cloud/deploy/kubernetes/pod_options.h"
#include "cloud/deploy/kubernetes/status.h"
#include "cloud/gce/api/credentials.h"
#include "cloud/gce/change.h"
#include "cloud/gce/check/firewall.h"
#include "cloud/gce/instance.h"
#include "cloud/gce/prices/price_list.h"
#include "cloud/redis/mailbox.h"
#include "tests/fuzz/support/fuzz.h"

enum { CREDENTIALS, COMPUTE, POD, LETTERS, POD_OPTIONS, PRICES, MANAGER_VM, HOST_STATUS, PARSERS };

static void parse_credentials(Reader input) {
    Error error = {0};
    Credentials *credentials =
        credentials_open(&(CredentialSource){.path = fuzz_file(input)}, &error);
    if (accepted(credentials, &error))
        REQUIRE(!strpbrk(credentials_quota_project(credentials), " \r\n")); // goes into a header
    credentials_close(credentials);
}

static void parse_compute(const cJSON *reply) {
    const Name zone = {"zone"};
    Scope scope = {0};
    Error error;
    require_ok(scope_add_owner(&scope, &error), &error);
    InstanceList list = {0};
    instances_add_page(&list, &scope, &zone, reply);
    for (size_t i = 0; i < list.count; i++)
        REQUIRE(!strpbrk(list.items[i].name.text, "/?. ")); // goes into a URL
    free(list.items);

    Buffer keys = {0};
    host_keys_parse(reply, &keys);
    REQUIRE(!strpbrk(buffer_text(&keys), "@*,#\r")); // these go into a file of known hosts
    buffer_free(&keys);

    Change change = {.kind = CHANGE_DELETE};
    change_update(&change, reply);
    REQUIRE(change.state == CHANGE_DONE || change.error.message[0]);
}

// The same object is also taken for a remembered list, and its `items` for firewall rules.
static void parse_prices(const cJSON *page) {
    cJSON *list = price_list_new(&(Name){"r"}, 0);
    price_list_add_skus(list, page);
    price_list_add_machine_types(list, page);
    VmSpec spec = {.machine_type = json_text(json_first(page, "items"), "name"), .disk_size = 10};
    REQUIRE(!(price_of_vm_hour(list, &spec) < 0) && !(price_of_disk_month(list, &spec) < 0));
    REQUIRE(!(price_of_vm_hour(page, &spec) < 0));
    const cJSON *rule = firewall_find_opening(json_get(page, "items"), "n", 22, FROM_INTERNET);
    REQUIRE(!rule || json_first(rule, "allowed"));
    cJSON_Delete(list);
}

static void parse_manager_vm(const cJSON *page) {
    ManagerVm manager = {.name = "a"};
    Error error = {0};
    if (accepted(manager_vm_take_page(&manager, json_first(page, "items") ? &(Name){"z"} : NULL,
                                      page, &error),
                 &error) &&
        manager.resource) {
        REQUIRE(!(bill_spending(&manager.rental.bill, INFINITY).cost < 0));
        RunEnd end;
        REQUIRE(!manager_vm_read_end(&manager, &end) || !(end.workers.cost < 0));
    }
    manager_vm_free(&manager);
}

static void parse_host_status(Reader input) {
    Buffer printed = {0};
    buffer_put(&printed, input.data, input.left);
    HostStatus status = {0};
    host_status_parse(&status, printed);
    REQUIRE(!strchr(status.key, '\n') && status.restarts >= 0); // the key goes into a file of keys
    host_status_free(&status);
}

static void parse_pod(const cJSON *reply) {
    Container container = {.role = ROLE_WORKER};
    status_of_pod(json_get(reply, "pod"), json_get(reply, "events"), &container);
    REQUIRE(container.state[0] && !strpbrk(container.detail, "\n\x1b"));
}

// A reply of Redis as hiredis gives it, from arrays, strings and anything else for nil.
static redisReply *reply_new(const cJSON *json) {
    redisReply *reply = memory_new(1, sizeof *reply);
    reply->type = REDIS_REPLY_NIL;
    if (cJSON_IsString(json)) {
        reply->type = REDIS_REPLY_STRING;
        reply->str = memory_copy_text(json->valuestring);
        reply->len = strlen(reply->str);
    } else if (cJSON_IsArray(json)) {
        reply->type = REDIS_REPLY_ARRAY;
        reply->element = memory_new((size_t)cJSON_GetArraySize(json), sizeof(redisReply *));
        for (const cJSON *item = json->child; item; item = item->next)
            reply->element[reply->elements++] = reply_new(item);
    }
    return reply;
}

static void check_letter(void *context, const Letter *letter) {
    (void)context;
    REQUIRE(letter->data[letter->size] == 0);
    Error error = {0};
    accepted(worker_name_check(letter->data, &error), &error);
}

static void parse_letters(const cJSON *json) {
    redisReply *reply = reply_new(json_get(json, "reply"));
    letters_each(reply, check_letter, NULL);
    freeReplyObject(reply);
}

// The first line is also a size of memory, and every line is given to one option.
static void parse_pod_options(Reader input) {
    KubernetesOptions options = {0};
    TextList *lists[] = {&options.volumes,        &options.variables, &options.tolerations,
                         &options.node_selectors, &options.secrets,   &options.limits};
    TextList *lines = lists[reader_u8(&input) % COUNT_OF(lists)];
    *lines = take_lines(&input);
    cJSON *spec = cJSON_CreateObject();
    json_append(spec, "containers");
    Error error = {0};
    if (accepted(pod_apply_options(spec, ROLE_WORKER, &options, &error), &error))
        REQUIRE(!json_find(pod_container(spec), "env", "name", PASSWORD_VARIABLE));
    Experiment experiment = {.name = "a", .resources[0].memory = lines->items[0]};
    if (accepted(experiment_check(&experiment, &error), &error))
        REQUIRE(experiment.resources[0].memory_bytes >= 16 << 20);
    cJSON_Delete(spec);
    lines_free(*lines);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    if (parser == CREDENTIALS) {
        parse_credentials(input);
    } else if (parser == POD_OPTIONS) {
        parse_pod_options(input);
    } else if (parser == HOST_STATUS) {
        parse_host_status(input);
    } else {
        static void (*const OF_JSON[])(const cJSON *) = {[COMPUTE] = parse_compute,
                                                         [POD] = parse_pod,
                                                         [LETTERS] = parse_letters,
                                                         [PRICES] = parse_prices,
                                                         [MANAGER_VM] = parse_manager_vm};
        Buffer text = {0};
        buffer_put(&text, input.data, input.left);
        cJSON *reply = json_parse_object(&text);
        OF_JSON[parser](reply);
        cJSON_Delete(reply);
        buffer_free(&text);
    }
}

static void seed(void) {
    seed_json(CREDENTIALS,
              "{'type':'authorized_user','client_id':'a','client_secret':'b',\n"
              "'refresh_token':'c','quota_project_id':'d','token_uri':'http://[::1]/'}");
    seed_json(CREDENTIALS, "{'type':'service_account','client_email':'a','private_key':'b'}");
    seed_json(COMPUTE, "{'items':[{'name':'vm','id':'1','status':'RUNNING','machineType':'a/b',"
                       "'labels':{'managed-by':'flipfarm'},'networkInterfaces':[{'networkIP':"
                       "'192.0.2.1','accessConfigs':[{'natIP':'192.0.2.2'}]}]}]}");
    seed_json(COMPUTE, "{'queryValue':{'items':[{'namespace':'hostkeys','key':'a','value':'A='}]},"
                       "'status':'DONE','error':{'errors':[{'code':'QUOTA_EXCEEDED'}]}}");
    seed_json(POD, "{'pod':{'metadata':{'name':'a','uid':'u'},'status':{'phase':'Pending',"
                   "'conditions':[{'type':'PodScheduled','status':'False','message':'m'}],"
                   "'containerStatuses':[{'restartCount':2,'ready':true,'state':{'waiting':"
                   "{'reason':'ErrImagePull'}},'lastState':{'terminated':{'exitCode':137}}}]}},"
                   "'events':{'items':[{'involvedObject':{'uid':'u'},'message':'m'}]}}");
    seed_json(PRICES,
              "{'skus':[{'description':'Spot Preemptible N2D AMD Instance Core running in X',"
              "'category':{'usageType':'Preemptible'},'serviceRegions':['r'],'pricingInfo':[{'"
              "pricingExpression':"
              "{'usageUnit':'h','tieredRates':[{'unitPrice':{'currencyCode':'USD','units':'0','"
              "nanos':5}}]}}]}],"
              "'items':[{'name':'n2d-highcpu-8','memoryMb':8192,'network':'/"
              "n','sourceRanges':['192.0.2.0/24'],"
              "'allowed':[{'IPProtocol':'tcp','ports':['20-30']}]}]}");
    seed_json(MANAGER_VM,
              "{'items':[{'name':'flipfarm-manager-a','status':'TERMINATED','lastStopTimestamp':"
              "'2026-01-02T03:04:05.6-08:00','labels':{'flipfarm-manager':'a','flipfarm-end':'1_"
              "spent_2_3_4'},"
              "'metadata':{'items':[{'key':'flipfarm-record','value':'{\\'session\\':1,\\'rental\\'"
              ":{\\'reserve\\':0,"
              "\\'until\\':9,\\'starts\\':[{\\'name\\':\\'n\\',\\'price\\':1,\\'began\\':2,\\'"
              "seconds\\':3}]}}'}]}}]}");
    seed_json(MANAGER_VM, "{'items':{'zones/z':{'instances':[{'name':'flipfarm-manager-a'}]}}}");
    seed_text(HOST_STATUS, "system Linux x86_64\nstate running\nrestarts 2\nkey.pub a b\nactive "
                           "yes\nrun {}\ntext\nrun x\n");
    seed_json(LETTERS, "{'reply':[['key',[['1-0',['session','v','join','box']],['2-0',null]]]]}");
    seed_text(POD_OPTIONS, "\6/a=claim:b\nworker:/c=nfs:d:/e\n/f=host:/g\n/h=empty\n/i=secret:j");
    seed_text(POD_OPTIONS, "\1A=$(B)\nworker:A=c");
    seed_text(POD_OPTIONS, "\2key=value:NoSchedule\nredis:key");
    seed_text(POD_OPTIONS, "\4"
                           "1.5 GiB");
}

const FuzzTarget TARGET = {parse, seed,
                           "null|[]|{}|1e99|-1|\\n|\\u001b|\"running\"|\"terminated\"|\"Failed\"|"
                           "\"deletionTimestamp\"|\"frames\"|RESOURCE_NOT_FOUND|https://|manager:",
                           1500};
