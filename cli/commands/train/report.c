// `flipfarm report`: write a page about a run, a duel or a tournament.
#include <stdlib.h>

#include "cli/args/output_check.h"
#include "cli/report/parts.h"
#include "cli/workers/workers.h"
#include "farm/report/page.h"
#include "farm/runs/run_name.h"
#include "farm/store/match_store.h"

typedef struct {
    const char *out, *values;
} Settings;

static const Option options[] = {
    {"out", OPTION_TEXT, offsetof(Settings, out), "FILE",
     .help = "The page to write; without it, report.html in the folder"},
    {"values", OPTION_TEXT, offsetof(Settings, values), "WEIGHTS",
     .help = "The net whose values the board shows; without it, the run's best or the first net "
             "that played"},
    {0},
};

static bool load_values(Report *report, const char *name, Error *error) {
    NamedPlayer player;
    int size;
    if (!players_load(report->call, &name, 1, &player, &size, error))
        return call_given(report->call, "values") && error_prefix(error, "--values");
    report->model = player.model;
    report->model_name = path_format("%s", name);
    return player.model ||
           error_set(error, ERROR_INPUT, "--values needs weights, and '%s' is not a net", name);
}

static bool gather(Report *report, Error *error) {
    if (run_exists(report->folder))
        return report_run(report, error);
    if (path_exists(store_file(report->folder).text))
        return report_store(report, error);
    return error_set(error, ERROR_INPUT,
                     "there is no run or stored match in %s; `flipfarm train` makes one, and so "
                     "does --store of duel, evaluate and tournament",
                     report->folder);
}

static void print_result(const Call *call, const char *path) {
    if (path_is_standard_output(path))
        return;
    if (call->common.json) {
        cJSON *result = cJSON_CreateObject();
        json_add_text(result, "file", path);
        json_print(result);
    } else {
        console_print(stdout, "wrote %s\n", path);
    }
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    RunName name = run_name_parse(call->arguments.items[0]);
    const char *values = settings->values || name.iteration == RUN_BEST ? settings->values
                                                                        : call->arguments.items[0];
    Report report = {call, name.folder.text, .data = cJSON_CreateObject()};
    Path usual = path_format("%s/report.html", report.folder);
    const char *out = settings->out ? path_of_output(settings->out) : usual.text;
    report.kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    bool ok = report.kernels && output_check_page(call, out, error) &&
              output_check_default(call, out, error) &&
              (!values || load_values(&report, values, error)) && gather(&report, error);
    if (ok) {
        json_add_text(report.data, "folder", report.folder);
        json_add_text(report.data, "values", report.model ? report.model_name.text : NULL);
        json_add(report.data, "workers",
                 worker_reports_json(report.workers.reports, report.workers.count));
        ok = page_write(out, report.data, error);
    } else {
        cJSON_Delete(report.data);
    }
    if (ok)
        print_result(call, out);
    model_release(report.model);
    free(report.workers.reports);
    return ok;
}

const Command report_command = {
    .name = "report",
    .summary = "Write a page about a run, a duel or a tournament",
    .usage = "RUN",
    .details = "The page is one HTML file that needs no network. RUN may also be the folder of a "
               "--store. Either may be in use, and the page then shows it as it is now. RUN@N "
               "reports on the run with the values of that net.",
    .min_arguments = 1,
    .max_arguments = 1,
    .ignores = "size seed worker",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples =
        {
            {"report run --out run.html", "Strength, losses, speed, workers and sample games"},
            {"report test --values run", "A stored duel, with a run's opinion of its games"},
        },
    .run = run,
};
