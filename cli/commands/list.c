#include "cli/commands/list.h"

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands/list.def"
#undef COMMAND

const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands/list.def"
#undef COMMAND
    NULL,
};
