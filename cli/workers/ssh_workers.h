// --worker ssh://... and --hosts FILE.
#pragma once

#include "cli/workers/worker_set.h"

bool ssh_workers_check(const Call *call, const char *address, Error *error);
bool ssh_workers_add(Workers *workers, const char *address, Error *error);

bool ssh_workers_check_files(const Call *call, Error *error);

// Adds the hosts of each --hosts file, and follows its changes. Another thread then names workers,
// so no other kind may ask for a name afterwards.
bool ssh_workers_follow_files(Workers *workers, Error *error);
