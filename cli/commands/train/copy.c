// `flipfarm copy`: copy a run, even while it trains.
#include "cli/args/command.h"
#include "cli/runs/run_view.h"
#include "farm/runs/run_copy.h"

static bool run_command(const Call *call, Error *error) {
    Run *copy = run_copy(call->arguments.items[0], call->arguments.items[1], call->stop, error);
    return copy && run_present_copy(copy, call->common.json, error);
}

const Command copy_command = {
    .name = "copy",
    .summary = "Copy a run, even while it trains",
    .usage = "RUN FOLDER",
    .details = "The copy is the run at one moment, and can be played or trained further. FOLDER "
               "must be new, empty or an earlier copy, which is then brought up to date. It shares "
               "no file with the run, and a damaged run is refused.",
    .min_arguments = 2,
    .max_arguments = 2,
    .ignores = "size seed worker evaluator",
    .examples = {{"copy run backup", "Save the run as it is now"}},
    .run = run_command,
};
