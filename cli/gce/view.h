// What the `cloud` commands print.
#pragma once

#include "cli/args/command.h"
#include "cli/gce/options.h"
#include "cloud/gce/change.h"
#include "cloud/gce/instance.h"

// A table, or with --json an object with `vms`.
void gce_print_instances(const Call *call, const InstanceList *list);

// The result of --dry-run: the requests that list the scope if `lists`, then those of the changes.
bool gce_print_requests(const Call *call, const Scope *scope, bool lists, const ChangeList *changes,
                        Error *error);
