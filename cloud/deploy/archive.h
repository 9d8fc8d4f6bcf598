// Runs travel to and from containers and hosts as tar archives, in temporary files.
#pragma once

#include "cloud/deploy/target.h"
#include "farm/runs/run.h"
#include "net/model.h"

// An archive of what `fill` puts in an empty folder, with links followed. The caller closes it.
typedef bool (*StageFiller)(void *context, const Path *stage, Error *error);
FILE *archive_make(StageFiller fill, void *context, bool compress, const atomic_bool *stop,
                   Error *error);

// The input of SEED_SCRIPT, holding a copy of a run or else starting weights. The caller closes it.
FILE *archive_seed(const char *run_folder, const Model *weights, const atomic_bool *stop,
                   Error *error);

// Brings the experiment's run into `folder`, by the rules of run_copy(), and opens it for reading.
Run *archive_fetch(const DeployTarget *target, const Deployment *deployment, const char *folder,
                   Error *error);
