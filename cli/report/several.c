#include "cli/report/several.h"

#include "base/memory.h"
#include "cli/sweep/comparison.h"
#include "farm/ledger/ledger_folder.h"
#include "farm/runs/run_open.h"
#include "farm/sweep/sweep_folder.h"

static const LedgerFolder RATINGS_FOLDER = {"ratings.sqlite", "rating_matches", "store of ratings"};

typedef struct {
    Comparison comparison;
    cJSON *terms;   // of the first sweep that is named, or NULL
    Ledger *ledger; // temporary, with the sweeps' rating matches; later that of --store, if any
    Bill bill;      // of --store
} Gathering;

static bool add_run(Comparison *comparison, const char *folder, Error *error) {
    const Field *field = &comparison->field;
    for (size_t i = 0; i < field->run_count; i++)
        if (path_is_same_file(field->runs[i].folder.text, folder, false))
            return error_set(error, ERROR_INPUT, "the run %s is named twice", folder);
    if (field->run_count == MAX_SWEEP_RUNS)
        return error_set(error, ERROR_INPUT, "a report compares at most %d runs", MAX_SWEEP_RUNS);
    return comparison_add(comparison, folder, error);
}

// The untrained net of a run that awaits its turn would say nothing of its settings.
static bool add_if_begun(Comparison *comparison, const char *folder, Error *error) {
    Run *run = run_open(folder, DATABASE_READ, &(Error){0});
    bool is_left_out = run ? run_latest(run)->number == 0 && !run_has_games(run, 1)
                           : folder_is_empty(path_format("%s/nets", folder).text, "000000");
    run_close(run);
    if (is_left_out)
        log_line(console_log(comparison->call->console),
                 "note: %s has not trained yet, and is left out", folder);
    return is_left_out || add_run(comparison, folder, error);
}

static bool note_terms(Gathering *gathering, const char *folder, Error *error) {
    cJSON *terms = NULL;
    Ledger *ledger = sweep_open(folder, DATABASE_READ, error);
    bool ok = ledger && sweep_read_terms(ledger, &terms, error);
    ledger_close(ledger);
    field_note_axes(&gathering->comparison.field, json_member(terms, "vary"));
    if (gathering->terms)
        cJSON_Delete(terms);
    else
        gathering->terms = terms;
    return ok;
}

static bool add_sweep(Gathering *gathering, const char *folder, Error *error) {
    size_t before = gathering->comparison.field.run_count;
    cJSON *terms = NULL;
    Ledger *ledger = sweep_open(folder, DATABASE_READ, error);
    bool ok = ledger && sweep_read_terms(ledger, &terms, error);
    for (const cJSON *name = json_first(terms, "runs"); ok && cJSON_IsString(name);
         name = name->next)
        ok = add_if_begun(&gathering->comparison,
                          path_format("%s/%s", folder, name->valuestring).text, error);
    if (ok && gathering->comparison.field.run_count == before)
        ok = error_set(error, ERROR_INPUT,
                       "no run of %s has trained yet; wait for the sweep, or resume it", folder);
    ok = ok && rating_games_copy(ledger, gathering->ledger, error);
    ledger_close(ledger);
    cJSON_Delete(terms);
    return ok;
}

// A dry run only reads it.
static bool open_store(Gathering *gathering, const char *folder, Error *error) {
    bool is_dry_run = workers_is_dry_run(gathering->comparison.call);
    Path file = path_format("%s/%s", folder, RATINGS_FOLDER.file);
    if (is_dry_run && !path_exists(file.text))
        return true;
    Ledger *stored = is_dry_run ? ledger_open(file.text, DATABASE_READ, error)
                                : ledger_folder_open(&RATINGS_FOLDER, folder, error);
    if (!stored)
        return error_prefix(error, "--store");
    Ledger *from = is_dry_run ? stored : gathering->ledger;
    gathering->ledger = is_dry_run ? gathering->ledger : stored;
    bool ok = bill_read(ledger_database(stored), &gathering->bill, error) &&
              rating_games_copy(from, gathering->ledger, error);
    ledger_close(from);
    return ok;
}

static bool play_missing(Gathering *gathering, Error *error) {
    Comparison *comparison = &gathering->comparison;
    const Call *call = comparison->call;
    if (rating_games_are_complete(&comparison->rating) && !workers_is_dry_run(call))
        return true;
    RentalJob job = {.games = rating_games_left(&comparison->rating), .bill = &gathering->bill};
    bool ok = workers_plan(call, &job, error);
    if (!ok || workers_is_dry_run(call))
        return ok;
    log_line(console_log(call->console), "playing about %llu games to put the runs on one scale",
             (unsigned long long)job.games);
    Workers *workers = workers_open(call, gathering->ledger, error);
    return workers_finish(workers, workers && comparison_play(comparison, workers, error), error);
}

bool report_several(const Call *call, const RatingOptions *options, cJSON **data, Error *error) {
    Gathering gathering = {.comparison = {.call = call}};
    const TextList *folders = &call->arguments;
    call->worker_options->gce.run_folder = options->store;
    bool ok =
        workers_check(call, error) && (gathering.ledger = ledger_open(NULL, DATABASE_WRITE, error));
    for (size_t i = 0; ok && i < folders->count; i++)
        ok = !sweep_exists(folders->items[i]) || note_terms(&gathering, folders->items[i], error);
    for (size_t i = 0; ok && i < folders->count; i++)
        ok = sweep_exists(folders->items[i])
                 ? add_sweep(&gathering, folders->items[i], error)
                 : add_run(&gathering.comparison, folders->items[i], error);
    int games = options->games ? options->games : json_int(gathering.terms, "rating_games");
    ok = ok && (!options->store || open_store(&gathering, options->store, error)) &&
         comparison_load(&gathering.comparison, gathering.ledger, games, error) &&
         play_missing(&gathering, error);
    *data = NULL;
    if (ok && !workers_is_dry_run(call)) {
        *data = comparison_json(&gathering.comparison, json_member(gathering.terms, "vary"));
        json_add_text(*data, "kind", "comparison");
        json_add_text(*data, "folder", folders->count == 1 ? folders->items[0] : NULL);
    }
    comparison_free(&gathering.comparison);
    ledger_close(gathering.ledger);
    bill_free(&gathering.bill);
    cJSON_Delete(gathering.terms);
    return ok;
}
