#include "cloud/deploy/experiment.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>

#include "base/memory.h"

#define FIELD(name) offsetof(Experiment, name)
#define MEBIBYTE (1024.0 * 1024.0)

const char *const ROLE_NAMES[ROLE_COUNT] = {"redis", "manager", "worker"};

const Option EXPERIMENT_OPTIONS[] = {
    {"workers", OPTION_INT, FIELD(workers), "N", "2", "Worker containers", 0, MAX_REPLICAS},
    {"image", OPTION_TEXT, FIELD(image), "NAME", "flipfarm:" FLIPFARM_VERSION,
     .help = "The image made from docker/Dockerfile"},
    {"redis-image", OPTION_TEXT, FIELD(redis_image), "NAME",
     .help = "An image with sh, redis-server and redis-cli; without it, --image"},
    {"worker-cpus", OPTION_REAL, FIELD(resources[ROLE_WORKER].cpus), "X", NULL,
     "Cores for each worker, which sizes its threads by them", 0.01, 1024},
    {"worker-memory", OPTION_TEXT, FIELD(resources[ROLE_WORKER].memory), "SIZE",
     .help = "Memory for each worker, such as 512Mi or 2Gi"},
    {"manager-cpus", OPTION_REAL, FIELD(resources[ROLE_MANAGER].cpus), "X", NULL,
     "Cores for the manager, which trains", 0.01, 1024},
    {"manager-memory", OPTION_TEXT, FIELD(resources[ROLE_MANAGER].memory), "SIZE",
     .help = "Memory for the manager"},
    {"redis-cpus", OPTION_REAL, FIELD(resources[ROLE_REDIS].cpus), "X", NULL, "Cores for Redis",
     0.01, 1024},
    {"redis-memory", OPTION_TEXT, FIELD(resources[ROLE_REDIS].memory), "SIZE",
     .help = "Memory for Redis"},
    {"redis", OPTION_LIST, FIELD(redis), "URL",
     .help = "Use this Redis, as containers reach it, and start none; several are shards"},
    {"redis-password-file", OPTION_TEXT, FIELD(redis_password_file.path), "FILE",
     .help = "Holds the password of that Redis"},
    {0},
};

// The password reaches Redis on its standard input, so that no command line shows it. Nothing is
// saved, since the manager's ledger is the only authority.
static const char REDIS_SCRIPT[] = "exec redis-server - <<END\n"
                                   "requirepass \"${" PASSWORD_VARIABLE ":?}\"\n"
                                   "save \"\"\n"
                                   "END\n";

static bool check_name(const char *name, Error *error) {
    size_t length = strlen(name);
    if (islower((unsigned char)name[0]) && length <= MAX_EXPERIMENT_NAME &&
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length && name[length - 1] != '-')
        return true;
    return error_set(error, ERROR_INPUT,
                     "'%.100s' cannot name an experiment: use up to %d lower-case letters, digits "
                     "and inner dashes, starting with a letter",
                     name, MAX_EXPERIMENT_NAME);
}

static bool check_image(const char *option, const char *image, Error *error) {
    bool ok = !image || isalnum((unsigned char)image[0]);
    for (const char *at = image; ok && at && *at; at++)
        ok = isalnum((unsigned char)*at) || strchr("._-/:@[]", *at);
    return ok || error_set(error, ERROR_INPUT,
                           "--%s: expected an image such as HOST/flipfarm:TAG, not '%.200s'",
                           option, image);
}

// Docker's and Kubernetes's spellings are all read as powers of 1024.
static bool parse_memory(Resources *resources, Error *error) {
    static const char UNITS[] = "mgt";
    if (!resources->memory)
        return true;
    char *end;
    double mebibytes = strtod(resources->memory, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(UNITS, tolower((unsigned char)*end)) : NULL;
    bool ok = unit && (!end[1] || strcasecmp(end + 1, "i") == 0 || strcasecmp(end + 1, "b") == 0 ||
                       strcasecmp(end + 1, "ib") == 0);
    for (; ok && unit > UNITS; unit--)
        mebibytes *= 1024;
    if (!(ok && mebibytes >= 16 && mebibytes <= 16 * MEBIBYTE))
        return error_set(error, ERROR_INPUT,
                         "expected a size from 16Mi to 16Ti, such as 512Mi or 2Gi, not '%.100s'",
                         resources->memory);
    resources->memory_bytes = (uint64_t)(mebibytes * MEBIBYTE);
    return true;
}

static bool check_redis(const Experiment *experiment, Error *error) {
    if (experiment->redis_password_file.path && experiment_has_redis(experiment))
        return error_set(error, ERROR_INPUT,
                         "--redis-password-file goes with --redis; an experiment's own Redis gets "
                         "a generated password");
    if (!experiment_has_redis(experiment) &&
        !redis_addresses_check(experiment->redis, experiment->redis_password_file.path, error))
        return error_prefix(error, "--redis");
    for (size_t i = 0; i < experiment->redis.count; i++)
        if (redis_url_has_password(experiment->redis.items[i]))
            return error_set(error, ERROR_INPUT,
                             "--redis: a password in the URL would show in manifests; put it in "
                             "--redis-password-file");
    return true;
}

bool experiment_check(Experiment *experiment, Error *error) {
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!parse_memory(&experiment->resources[role], error))
            return error_prefix(error, "--%s-memory", ROLE_NAMES[role]);
    return check_name(experiment->name, error) && check_image("image", experiment->image, error) &&
           check_image("redis-image", experiment->redis_image, error) &&
           check_redis(experiment, error);
}

const char *experiment_image(const Experiment *experiment, Role role) {
    return role == ROLE_REDIS && experiment->redis_image ? experiment->redis_image
                                                         : experiment->image;
}

static void add_word(cJSON *words, const char *word) {
    cJSON_AddItemToArray(words, cJSON_CreateString(word));
}

static cJSON *shell_words(const char *script) {
    return cJSON_CreateStringArray((const char *[]){"sh", "-c", script}, 3);
}

// The pool has the experiment's name, so that experiments can share a Redis.
static void add_pools(cJSON *words, const Experiment *experiment, const char *option,
                      const char *redis_host) {
    for (size_t i = 0; i < MAX(experiment->redis.count, 1); i++) {
        Buffer url = {0};
        if (experiment_has_redis(experiment))
            buffer_printf(&url, "redis://%s:%d", redis_host, REDIS_PORT);
        else
            buffer_printf(&url, "%s", experiment->redis.items[i]);
        const char *login_end = strrchr(buffer_text(&url), '@');
        if (!strchr(login_end ? login_end : buffer_text(&url), '?'))
            buffer_printf(&url, "?pool=%s", experiment->name);
        add_word(words, option);
        add_word(words, buffer_text(&url));
        buffer_free(&url);
    }
}

cJSON *experiment_command(const Experiment *experiment, Role role, const char *redis_host,
                          bool waits) {
    if (role == ROLE_REDIS)
        return shell_words(REDIS_SCRIPT);
    cJSON *words = cJSON_CreateArray();
    add_word(words, "flipfarm");
    if (role == ROLE_MANAGER) {
        add_word(words, "train");
        add_word(words, RUN_FOLDER);
        for (size_t i = 0; i < experiment->train_words.count; i++)
            add_word(words, experiment->train_words.items[i]);
        add_pools(words, experiment, "--worker", redis_host);
    } else {
        add_word(words, "worker");
        add_pools(words, experiment, "--redis", redis_host);
        // Cached files would go with the container, and until then count towards its limit: of
        // memory on a tmpfs, or of ephemeral storage in a pod.
        add_word(words, "--cache-mb=0");
        add_word(words, "--after-run");
        add_word(words, waits ? "wait" : "exit");
    }
    return words;
}

cJSON *experiment_health_check(Role role) {
    static const char *const SCRIPTS[ROLE_COUNT] = {
        "test \"$(" REDIS_CLI_PASSWORD_VARIABLE "=$" PASSWORD_VARIABLE " redis-cli ping)\" = PONG",
        "flipfarm status " RUN_FOLDER " >/dev/null",
        "flipfarm --version",
    };
    return shell_words(SCRIPTS[role]);
}

static bool read_password(const Experiment *experiment, Buffer *password, Error *error) {
    RedisAddresses addresses;
    if (!redis_addresses_parse(experiment->redis, &experiment->redis_password_file, &addresses,
                               error))
        return error_prefix(error, "--redis-password-file");
    buffer_printf(password, "%s", addresses.items[0].password);
    free(addresses.items);
    return true;
}

bool experiment_password(const Experiment *experiment, Buffer *password, Error *error) {
    if (!experiment_has_redis(experiment))
        return read_password(experiment, password, error);
    uint8_t bytes[24];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return error_errno(error, "cannot generate a password");
    for (size_t i = 0; i < sizeof bytes; i++)
        buffer_printf(password, "%02x", bytes[i]);
    return true;
}
