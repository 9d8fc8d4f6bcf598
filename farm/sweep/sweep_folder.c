#include "farm/sweep/sweep_folder.h"

#include <string.h>

#include "base/memory.h"
#include "farm/ledger/ledger_folder.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS sweep (version INTEGER NOT NULL, terms TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, recipe TEXT NOT NULL UNIQUE);";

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

static bool read_name(void *recipes, sqlite3_stmt *row, Error *error) {
    (void)error;
    json_put(recipes, database_text(row, 0), cJSON_CreateString(database_text(row, 1)));
    return true;
}

// `recipes` has one for each name that is taken.
static void name_run(cJSON *recipes, const char *folder, GridRun *run) {
    const char *recipe = buffer_text(&run->recipe);
    for (const cJSON *it = recipes->child; it; it = it->next) {
        if (strcmp(it->valuestring, recipe) == 0) {
            buffer_clear(&run->name);
            buffer_printf(&run->name, "%s", it->string);
            return;
        }
    }
    Path stem = path_format("%s", buffer_text(&run->name));
    for (int rank = 2; json_member(recipes, buffer_text(&run->name)) ||
                       path_exists(sweep_run_folder(folder, run).text);
         rank++) {
        buffer_clear(&run->name);
        buffer_printf(&run->name, "%s_%d", stem.text, rank);
    }
    json_put(recipes, buffer_text(&run->name), cJSON_CreateString(recipe));
}

bool sweep_name_runs(Ledger *ledger, const char *folder, Grid *grid, Error *error) {
    cJSON *recipes = cJSON_CreateObject();
    bool ok =
        !ledger || database_query_table(ledger_database(ledger), "runs",
                                        "SELECT name, recipe FROM runs", read_name, recipes, error);
    for (size_t i = 0; ok && i < grid->count; i++)
        name_run(recipes, folder, &grid->runs[i]);
    cJSON_Delete(recipes);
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
        ok = database_run(database, "INSERT OR IGNORE INTO runs VALUES (?, ?)",
                          VALUES(TEXT(name), TEXT(buffer_text(&run->recipe))), error);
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
