#include <string.h>

#include "cli/command.h"
#include "cli/run_view.h"
#include "farm/learn/loop.h"
#include "farm/learn/run_nets.h"

static void print_details(const Run *run) {
    Buffer text = {0};
    run_nets_list(run, &text);
    printf("kept nets    %s\n", buffer_text(&text));
    printf("settings    ");
    TrainPlan defaults = plan_default();
    Buffer usual = {0};
    for (const PlanPart *part = PLAN_PARTS; part->table; part++) {
        for (const Option *option = part->table; option->name; option++) {
            plan_format(&defaults, part, option, &usual);
            if (plan_format(&run->plan, part, option, &text) &&
                strcmp(buffer_text(&text), buffer_text(&usual)) != 0)
                printf(" --%s=%s", option->name, buffer_text(&text));
        }
    }
    printf(", and defaults otherwise\n");
    printf("limit        %s\n", loop_is_finished(run) ? "reached" : "not reached yet");
    buffer_free(&usual);
    buffer_free(&text);
}

static bool run_command(const Call *call, Error *error) {
    Run *run = run_open(call->arguments.items[0], DATABASE_READ, error);
    if (!run)
        return false;
    if (call->common.json) {
        json_print(run_json(run));
    } else {
        run_print_summary(run);
        print_details(run);
    }
    run_close(run);
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Show how far a run has come",
    .usage = "RUN",
    .details = "It changes nothing, and works while the run is training.",
    .min_arguments = 1,
    .max_arguments = 1,
    .examples =
        {
            {"status run", "Progress, strength, the nets that are kept and the settings"},
            {"status run --json", "The same, with every evaluation, for scripts"},
        },
    .run = run_command,
};
