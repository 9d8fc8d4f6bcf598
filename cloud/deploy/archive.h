// Runs travel to and from containers as tar archives, in temporary files.
#pragma once

#include "cloud/deploy/target.h"
#include "farm/runs/run.h"
#include "net/model.h"

// The input of SEED_SCRIPT, holding a copy of a run or else starting weights. The caller closes it.
FILE *archive_seed(const char *run_folder, const Model *weights, const atomic_bool *stop,
                   Error *error);

// Brings the experiment's run into `folder`, by the rules of run_copy(), and opens it for reading.
Run *archive_fetch(const DeployTarget *target, const Deployment *deployment, const char *folder,
                   Error *error);
