// What `up` remembers of an experiment, so that later commands need only its name: a Compose file
// that holds the password, in a folder that only the user can read.
#pragma once

#include "base/file.h"
#include "cloud/deploy/target.h"

typedef struct {
    const Deployment *deployment;
    Path folder, file;
    cJSON *manifest; // NULL if none is stored
    enum { COMPOSE_UNKNOWN, COMPOSE_PLUGIN, COMPOSE_STANDALONE } program;
} Project;

// Use project_close() whatever the result. Without a stored manifest it fails if `must_exist`.
bool project_open(Project *project, const Deployment *deployment, bool must_exist, Error *error);
void project_close(Project *project);

bool project_save(const Project *project, Error *error);
void project_forget(const Project *project);

// Runs `docker compose`, or else `docker-compose`, on the stored manifest. `out` may be NULL.
bool project_run(Project *project, const char *const *words, FILE *out, Error *error);
