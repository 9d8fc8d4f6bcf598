#include "cli/args/command.h"

static bool run(const Call *call, Error *error) {
    return error_set(error, ERROR_INPUT, "%s is not built yet", call->command->name);
}

const Command sweep_command = {
    .name = "sweep", .summary = "Train and rate several recipes", .run = run};
