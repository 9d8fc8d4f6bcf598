#include "cli/args/command.h"

static bool run(const Call *call, Error *error) {
    return error_set(error, ERROR_INPUT, "%s is not built yet", call->command->name);
}

const Command tune_command = {
    .name = "tune", .summary = "Tune a player's settings", .lists_constants = true, .run = run};
