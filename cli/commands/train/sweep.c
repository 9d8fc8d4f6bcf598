// `flipfarm sweep`: train several recipes on one farm, and rate them on one scale.
#include <math.h>
#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "cli/runs/setting_groups.h"
#include "cli/sweep/comparison.h"
#include "cli/sweep/side_by_side.h"
#include "cli/sweep/sweep_runs.h"

enum { USUAL_SEEDS = 3, USUAL_AT_ONCE = 4 };

typedef struct {
    TextList vary;
    int seeds, at_once, rating_games;
    TrainerOptions trainer;
    TrainPlan plan;
} Settings;

static const Option options[] = {
    {"vary", OPTION_LIST, offsetof(Settings, vary), "NAME=A,B,C",
     .help =
         "The values to try for a setting of `train`, where 'default' leaves it out. With several, "
         "every combination is tried"},
    {"seeds", OPTION_INT, offsetof(Settings, seeds), "N", NULL,
     "Runs of each combination, from --seed on; without it, 3", 1, MAX_SWEEP_RUNS},
    {"at-once", OPTION_INT, offsetof(Settings, at_once), "N", NULL,
     "Runs that train side by side, and share the trainer's threads; without it 4, or 1 if --time "
     "limits runs that differ in --lag or play their games on this machine's threads",
     1, MAX_SWEEP_RUNS},
    {0},
};

typedef struct {
    SweepRuns runs;
    Ledger *ledger;
    Workers *workers;
    Comparison comparison;
} Sweep;

// Those of this command, with what earlier ones add to them.
static bool settle_terms(Sweep *sweep, Error *error) {
    const Call *call = sweep->runs.call;
    const Settings *settings = call->settings;
    cJSON *terms = sweep->runs.terms = grid_terms_new(), *earlier = NULL;
    grid_set_options(terms, &settings->plan, &call->given);
    for (size_t i = 0; i < settings->vary.count; i++)
        if (!grid_add_axis(terms, settings->vary.items[i], error))
            return error_prefix(error, "--vary");
    if (settings->seeds)
        json_set_int(terms, "seeds", settings->seeds);
    if (settings->rating_games)
        json_set_int(terms, "rating_games", settings->rating_games);
    bool ok = !sweep->ledger || (sweep_read_terms(sweep->ledger, &earlier, error) &&
                                 (!earlier || grid_inherit(terms, earlier, error)));
    cJSON_Delete(earlier);
    if (!json_member(terms, "seeds"))
        json_set_int(terms, "seeds", USUAL_SEEDS);
    // As in `train`, but stored, so that a later command without --trainer makes the same nets.
    if (!earlier && settings->trainer.command && !grid_mentions(terms, "net") &&
        !grid_mentions(terms, "from"))
        json_set_text(terms, "options.net", "resnet");
    return ok || error_prefix(error, "%s", sweep->runs.folder);
}

// Its length is that of the runs one after another, which side by side can only shorten.
static bool plan_workers(const Sweep *sweep, Error *error) {
    const SweepRuns *runs = &sweep->runs;
    TrainPlan plan = runs->grid.runs[0].plan;
    plan.limits = (TrainLimits){.time = isnan(runs->seconds_left) ? 0 : runs->seconds_left};
    Iteration first;
    Run preview = plan_preview_run(&plan, &first);
    Bill bill = {0};
    bool ok = (!sweep->ledger || bill_read(ledger_database(sweep->ledger), &bill, error)) &&
              workers_plan(runs->call, &(RentalJob){.run = &preview, .bill = &bill}, error);
    bill_free(&bill);
    return ok;
}

static bool load_comparison(Sweep *sweep, Error *error) {
    Comparison *comparison = &sweep->comparison;
    comparison_free(comparison);
    field_note_axes(&comparison->field, json_member(sweep->runs.terms, "vary"));
    for (size_t i = 0; i < sweep->runs.grid.count; i++)
        if (!comparison_add(comparison, sweep->runs.folders[i].text, error))
            return false;
    return comparison_load(comparison, sweep->ledger, json_int(sweep->runs.terms, "rating_games"),
                           error);
}

// A mistake in the options must not leave a folder behind, and a finished sweep rents no VM.
static bool prepare(Sweep *sweep, Error *error) {
    const Call *call = sweep->runs.call;
    const char *folder = sweep->runs.folder;
    bool is_dry_run = workers_is_dry_run(call), is_new = !sweep_exists(folder);
    if (!workers_check(call, error) ||
        !(is_new || (sweep->ledger =
                         sweep_open(folder, is_dry_run ? DATABASE_READ : DATABASE_WRITE, error))) ||
        !settle_terms(sweep, error) || !sweep_runs_check(&sweep->runs, sweep->ledger, error) ||
        ((is_new || is_dry_run) && !plan_workers(sweep, error)))
        return false;
    if (is_dry_run)
        return true;
    if ((is_new && !(sweep->ledger = sweep_open(folder, DATABASE_WRITE, error))) ||
        !sweep_runs_begin(&sweep->runs, sweep->ledger, error) ||
        (sweep->runs.unfinished == 0 && !load_comparison(sweep, error)))
        return false;
    call->worker_options->gce.run_is_over =
        sweep->runs.unfinished == 0 && rating_games_are_complete(&sweep->comparison.rating);
    return is_new || plan_workers(sweep, error);
}

// Why runs side by side would not get the same from equal --time, or NULL.
static const char *unfairness(const SweepRuns *runs) {
    if (!runs->has_time_limit)
        return NULL;
    if (json_get(runs->terms, "vary.lag"))
        return "side by side, the overlap that --lag gives earns no time";
    return workers_include_threads(runs->call)
               ? "runs that share this machine's cores slow each other"
               : NULL;
}

static int runs_at_once(const SweepRuns *runs) {
    int asked = ((const Settings *)runs->call->settings)->at_once;
    const char *cause = unfairness(runs);
    if (cause && asked > 1)
        log_line(console_log(runs->call->console),
                 "note: %s, so equal --time is fair only with --at-once 1", cause);
    return asked ? asked : cause ? 1 : USUAL_AT_ONCE;
}

// A worker that is caught late may have played for runs that had ended, and in rated matches.
static bool train_and_rate(Sweep *sweep, Error *error) {
    const SweepRuns *runs = &sweep->runs;
    SideBySide setup = {runs->call,       sweep->workers,     runs->folders,
                        runs->grid.count, runs_at_once(runs), runs->trainer};
    int training = MAX(1, MIN(setup.at_once, (int)runs->unfinished));
    if (!setup.trainer.threads)
        setup.trainer.threads = MAX(1, cpu_count() / training);
    if (runs->unfinished > 0)
        log_line(console_log(runs->call->console),
                 "training %zu of %zu runs, %d at a time, with --trainer-threads %d",
                 runs->unfinished, setup.count, training, setup.trainer.threads);
    Farm *farm = workers_farm(sweep->workers);
    size_t caught;
    do {
        caught = farm_caught(farm);
        if (!side_by_side_train(&setup, error))
            return false;
        if (farm_caught(farm) == caught &&
            !(load_comparison(sweep, error) &&
              comparison_play(&sweep->comparison, sweep->workers, error)))
            return false;
    } while (farm_caught(farm) != caught);
    return true;
}

static void print_result(const Sweep *sweep) {
    cJSON *result = comparison_json(&sweep->comparison, json_member(sweep->runs.terms, "vary"));
    if (sweep->runs.call->common.json) {
        json_add(result, "workers", workers_json(workers_farm(sweep->workers)));
        workers_add_cost(sweep->workers, result);
        json_print(result);
        return;
    }
    comparison_print(result);
    cJSON_Delete(result);
    workers_print_cost(sweep->workers);
}

static void advise(const Call *call, Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        error_set(error, ERROR_INTERRUPTED,
                  "stopped, with every finished game kept; run the same command again to resume");
    else if (error->kind == ERROR_SPENT)
        error_set(error, ERROR_SPENT,
                  "the budget was used up before the sweep was done; every finished game is kept, "
                  "and a higher --budget goes on");
    else if (error->kind == ERROR_SYSTEM)
        log_line(console_log(call->console),
                 "every finished game is kept; the same command resumes the sweep from there");
}

static bool run(const Call *call, Error *error) {
    Sweep sweep = {.runs = {.call = call,
                            .folder = call->arguments.items[0],
                            .trainer = ((const Settings *)call->settings)->trainer},
                   .comparison = {.call = call}};
    call->worker_options->gce.run_folder = sweep.runs.folder;
    bool ok = prepare(&sweep, error);
    if (ok && !workers_is_dry_run(call)) {
        ok = (sweep.workers = workers_open(call, sweep.ledger, error)) &&
             train_and_rate(&sweep, error);
        if (ok)
            print_result(&sweep);
        else
            advise(call, error);
    }
    ok = workers_finish(sweep.workers, ok, error);
    comparison_free(&sweep.comparison);
    ledger_close(sweep.ledger);
    sweep_runs_free(&sweep.runs);
    return ok;
}

const Command sweep_command = {
    .name = "sweep",
    .summary = "Train several recipes and rate them on one scale",
    .usage = "DIR",
    .details = "Each combination and seed is an ordinary run in DIR, and limits are those of each "
               "run. The same command resumes the sweep. Another value, another seed or a higher "
               "limit trains only what is new. `flipfarm report DIR` plots the result.",
    .min_arguments = 1,
    .max_arguments = 1,
    .workers = &worker_options,
    .settings_size = sizeof(Settings),
    .groups = {{.table = options},
               {.table = RATING_GAMES_OPTIONS, .offset = offsetof(Settings, rating_games)},
               {.table = TRAIN_LIMIT_OPTIONS, .offset = offsetof(Settings, plan.limits)},
               {.table = TRAINER_OPTIONS, .offset = offsetof(Settings, trainer)},
               TRAIN_SETTING_GROUPS(offsetof(Settings, plan))},
    .examples =
        {
            {"sweep trial --vary sims=4,16 --iterations 4", "Which is better, game for game?"},
            {"sweep trial --vary sims=4,16,32 --seeds 5", "The same sweep, with more of both"},
            {"sweep race --vary uses=1,2 --vary lag=0,1 --time 10m --hosts hosts.txt",
             "Four recipes, each with ten minutes of a farm"},
        },
    .run = run,
};
