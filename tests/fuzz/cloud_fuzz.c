// What clouds say: credentials files, and replies of Compute Engine, Kubernetes and Redis. Also
// `deploy`'s options for pods. Nothing is sent.
#include "base/json.h"
#include "cloud/deploy/kubernetes/pod_options.h"
#include "cloud/deploy/kubernetes/status.h"
#include "cloud/gce/change.h"
#include "cloud/gce/credentials.h"
#include "cloud/gce/instance.h"
#include "cloud/redis/mailbox.h"
#include "tests/fuzz/support/fuzz.h"

enum { CREDENTIALS, COMPUTE, POD, LETTERS, POD_OPTIONS, PARSERS };

static void parse_credentials(Reader input) {
    Error error = {0};
    Credentials *credentials = credentials_open(fuzz_file(input), NULL, NULL, &error);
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
    } else {
        Buffer text = {0};
        buffer_put(&text, input.data, input.left);
        cJSON *reply = json_parse_object(&text);
        (parser == COMPUTE ? parse_compute : parser == POD ? parse_pod : parse_letters)(reply);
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
