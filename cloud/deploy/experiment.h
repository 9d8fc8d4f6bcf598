// One description of an experiment, from which each target makes its containers.
#pragma once

#include <cJSON.h>

#include "cloud/redis/address.h"

#define DATA_FOLDER "/data" // the manager's volume, and Redis's working folder
#define RUN_FOLDER DATA_FOLDER "/run"
#define START_WEIGHTS "start.safetensors" // in DATA_FOLDER, for --from

// Every container gets the password in this variable. redis-cli reads it from the second.
#define PASSWORD_VARIABLE REDIS_PASSWORD_VARIABLE
#define REDIS_CLI_PASSWORD_VARIABLE "REDISCLI_AUTH"

enum { IMAGE_USER = 10001, REDIS_PORT = 6379, MAX_EXPERIMENT_NAME = 30, MAX_REPLICAS = 10000 };

typedef enum { ROLE_REDIS, ROLE_MANAGER, ROLE_WORKER, ROLE_COUNT } Role;

extern const char *const ROLE_NAMES[ROLE_COUNT];

// Limits of one container; 0 for none.
typedef struct {
    double cpus;
    const char *memory;    // as typed
    uint64_t memory_bytes; // set by experiment_check()
} Resources;

typedef struct {
    const char *name; // a DNS label that starts with a letter
    int workers;
    const char *image, *redis_image;
    Resources resources[ROLE_COUNT];
    TextList redis; // URLs of existing servers; with any, the experiment has no Redis of its own
    PasswordFile redis_password_file;
    TextList train_words; // options for `train`, each as --name=value
} Experiment;

extern const Option EXPERIMENT_OPTIONS[];

// Also fills in what follows from the options.
bool experiment_check(Experiment *experiment, Error *error);

static inline bool experiment_has_redis(const Experiment *experiment) {
    return experiment->redis.count == 0;
}

const char *experiment_image(const Experiment *experiment, Role role);

// A new array of a role's words, from the program on, so it replaces the image's entry point.
// `redis_host` names the experiment's own Redis. The words hold `$`, which the target must escape.
// A worker that `waits` outlasts the run; another then exits with code 0.
cJSON *experiment_command(const Experiment *experiment, Role role, const char *redis_host,
                          bool waits);

// The same for a command that exits with code 0 while the container is well.
cJSON *experiment_health_check(Role role);

// Appends a new random password for the experiment's own Redis; a target keeps the one that it made
// first. That of an existing Redis comes from its file or our environment, and may be empty.
bool experiment_password(const Experiment *experiment, Buffer *password, Error *error);
