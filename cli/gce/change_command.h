// What `cloud start`, `cloud stop` and `cloud delete` share.
#pragma once

#include "cli/gce/view.h"

// Changes the VMs that the arguments name, or without any, all in the scope.
bool change_command_run(const Call *call, ChangeKind kind, Error *error);
