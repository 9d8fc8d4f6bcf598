// --worker ssh://... and --hosts FILE.
#pragma once

#include "cli/workers/worker_set.h"

bool ssh_workers_check(const Call *call, const char *address, Error *error);
bool ssh_workers_add(Workers *workers, const char *address, Error *error);

// Adds the hosts of each --hosts file, or only checks them if `workers` is NULL.
bool ssh_workers_visit_files(const Call *call, Workers *workers, Error *error);
