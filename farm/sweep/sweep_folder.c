#include "farm/sweep/sweep_folder.h"

#include <string.h>

#include "base/memory.h"
#include "farm/ledger/ledger_folder.h"
#include "net/files/weight_file.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS sweep (version INTEGER NOT NULL, terms TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, recipe TEXT NOT NULL,"
    " time REAL NOT NULL, iterations INTEGER NOT NULL);";

static const LedgerFolder SWEEP_FOLDER = {"sweep.sqlite", "sweep", "sweep"};

static Path ledger_file(const char *folder) {
    return path_format("%s/%s", folder, SWEEP_FOLDER.file);
}

bool sweep_exists(const char *folder) {
    return path_exists(ledger_file(folder).text);
}

Ledger *sweep_open(const char *folder, DatabaseMode mode, Error *error) {
    return mode == DATABASE_WRITE ? ledger_folder_open(&SWEEP_FOLDER, folder, error)
                                  : ledger_open(ledger_file(folder).text, mode, error);
}

Path sweep_run_folder(const char *folder, const GridRun *run) {
    return path_format("%s/%s", folder, buffer_text(&run->name));
}

Path sweep_start_file(const char *folder, Hash model) {
    return path_format("%s/starts/%s.safetensors", folder, hash_text(model).text);
}

bool sweep_keep_start(const char *folder, const Model *model, Error *error) {
    Path file = sweep_start_file(folder, model_hash(model));
    return path_exists(file.text) || (folder_make(path_format("%s/starts", folder).text, error) &&
                                      weight_file_write(file.text, model, NULL, error));
}

static bool read_terms(void *context, sqlite3_stmt *row, Error *error) {
    cJSON **terms = context;
    if (sqlite3_column_int(row, 0) > SWEEP_VERSION)
        return error_set(error, ERROR_INPUT,
                         "the sweep has format version %d, but this program reads version %d; "
                         "upgrade flipfarm",
                         sqlite3_column_int(row, 0), SWEEP_VERSION);
    *terms = json_parse_text(database_text(row, 1));
    return (cJSON_IsObject(json_member(*terms, "options")) &&
            cJSON_IsObject(json_member(*terms, "vary"))) ||
           error_set(error, ERROR_INPUT, "the sweep's settings are damaged; restore %s from a copy",
                     SWEEP_FOLDER.file);
}

bool sweep_read_terms(Ledger *ledger, cJSON **terms, Error *error) {
    *terms = NULL;
    return database_query_table(ledger_database(ledger), "sweep",
                                "SELECT version, terms FROM sweep LIMIT 1", read_terms, terms,
                                error);
}

typedef struct {
    char *name, *recipe;
    double time; // with `iterations`, the limits that it was last given
    int iterations;
    bool is_taken;
} KnownRun;

typedef struct {
    KnownRun *runs;
    size_t count;
} KnownRuns;

static void add_known(KnownRuns *known, KnownRun run) {
    known->runs = memory_resize(known->runs, known->count + 1, sizeof run);
    known->runs[known->count++] = run;
}

static bool read_run(void *known, sqlite3_stmt *row, Error *error) {
    (void)error;
    add_known(known, (KnownRun){.name = memory_copy_text(database_text(row, 0)),
                                .recipe = memory_copy_text(database_text(row, 1)),
                                .time = database_real(row, 2),
                                .iterations = sqlite3_column_int(row, 3)});
    return true;
}

// The share of the way to the run's limit that the known one was to go; 0 if it was to go further.
static double head_start(const KnownRun *known, const GridRun *run) {
    const TrainLimits *limits = &run->plan.limits;
    double share = MAX(limits->time > 0 ? known->time / limits->time : 0,
                       limits->iterations > 0 ? known->iterations / (double)limits->iterations : 0);
    return share <= 1 ? share : 0;
}

static bool take_known(KnownRuns *known, GridRun *run, bool with_any_limits) {
    KnownRun *best = NULL;
    for (size_t i = 0; i < known->count; i++) {
        KnownRun *it = &known->runs[i];
        if (!it->is_taken && strcmp(it->recipe, buffer_text(&run->recipe)) == 0 &&
            (with_any_limits || grid_run_has_limits(run, it->time, it->iterations)) &&
            (!best || head_start(it, run) > head_start(best, run)))
            best = it;
    }
    if (!best)
        return false;
    best->is_taken = true;
    buffer_clear(&run->name);
    buffer_printf(&run->name, "%s", best->name);
    return true;
}

static bool is_free(const KnownRuns *known, const char *folder, const GridRun *run) {
    for (size_t i = 0; i < known->count; i++)
        if (strcmp(known->runs[i].name, buffer_text(&run->name)) == 0)
            return false;
    return !path_exists(sweep_run_folder(folder, run).text);
}

static void name_anew(KnownRuns *known, const char *folder, GridRun *run) {
    Path stem = path_format("%s", buffer_text(&run->name));
    for (int rank = 2; !is_free(known, folder, run); rank++) {
        buffer_clear(&run->name);
        buffer_printf(&run->name, "%s_%d", stem.text, rank);
    }
    add_known(known,
              (KnownRun){.name = memory_copy_text(buffer_text(&run->name)), .is_taken = true});
}

// A new value of a varied limit is a new run, so that the runs of other values can come back.
bool sweep_name_runs(Ledger *ledger, const char *folder, Grid *grid, Error *error) {
    KnownRuns known = {0};
    bool ok = !ledger ||
              database_query_table(ledger_database(ledger), "runs",
                                   "SELECT name, recipe, time, iterations FROM runs ORDER BY name",
                                   read_run, &known, error);
    for (GridRun *run = grid->runs; ok && run < grid->runs + grid->count; run++)
        if (!take_known(&known, run, false) &&
            (grid->varies_limit || !take_known(&known, run, true)))
            name_anew(&known, folder, run);
    for (size_t i = 0; i < known.count; i++) {
        free(known.runs[i].name);
        free(known.runs[i].recipe);
    }
    free(known.runs);
    return ok;
}

bool sweep_save(Ledger *ledger, cJSON *terms, const Grid *grid, size_t *left_out, Error *error) {
    Database *database = ledger_database(ledger);
    if (!database_begin(database, error))
        return false;
    cJSON *names = cJSON_CreateArray();
    json_put(terms, "runs", names);
    bool ok = database_script(database, SCHEMA, error);
    for (const GridRun *run = grid->runs; ok && run < grid->runs + grid->count; run++) {
        const char *name = buffer_text(&run->name);
        json_add_text(names, NULL, name);
        ok = database_run(database, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)",
                          VALUES(TEXT(name), TEXT(buffer_text(&run->recipe)),
                                 REAL(run->plan.limits.time), INT(run->plan.limits.iterations)),
                          error);
    }
    Buffer text = {0};
    json_put_line(cJSON_Duplicate(terms, true), &text);
    int64_t all = 0;
    ok = ok && database_run(database, "DELETE FROM sweep", NULL, error) &&
         database_run(database, "INSERT INTO sweep VALUES (?, ?)",
                      VALUES(INT(SWEEP_VERSION), TEXT(buffer_text(&text))), error) &&
         database_integer(database, "SELECT count(*) FROM runs", NULL, &all, error);
    buffer_free(&text);
    *left_out = (size_t)all - grid->count;
    return database_end(database, ok, error) && database_sync(database, error);
}
