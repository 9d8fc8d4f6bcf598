// The commands of list.def.
#pragma once

#include "cli/args/command.h"

// Every command, in the order of help, then NULL.
extern const Command *const commands[];
