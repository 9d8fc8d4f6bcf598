#include "farm/tune/tuning_terms.h"

#include <string.h>

// As a store's other terms, these bind only once a game is stored.
static const char SCHEMA[] = "CREATE TABLE IF NOT EXISTS tuning (version INTEGER, options TEXT);"
                             "DELETE FROM tuning WHERE NOT EXISTS (SELECT 1 FROM games);";

static bool compare(void *options, sqlite3_stmt *row, Error *error) {
    if (sqlite3_column_int(row, 0) != TUNING_VERSION)
        return error_set(error, ERROR_INPUT,
                         "its tuning has version %d, but this program tunes by version %d; use "
                         "the flipfarm that began it, or name another folder",
                         sqlite3_column_int(row, 0), TUNING_VERSION);
    return strcmp(database_text(row, 1), buffer_text(options)) == 0 ||
           error_set(error, ERROR_INPUT,
                     "the stored games have other options. Name another folder, or go on with%s",
                     database_text(row, 1));
}

bool tuning_terms_agree(Ledger *ledger, const SpsaPlan *plan, Error *error) {
    Buffer options = {0};
    for (size_t i = 0; i < plan->count; i++) {
        buffer_printf(&options, " --vary ");
        range_format(&plan->ranges[i], &options);
    }
    buffer_printf(&options, " --parallel %d --spread %s --rate %s", plan->parallel,
                  number_text(plan->spread).text, number_text(plan->rate).text);
    Database *database = ledger_database(ledger);
    bool ok = database_script(database, SCHEMA, error) &&
              database_run(database,
                           "INSERT INTO tuning SELECT ?, ? WHERE NOT EXISTS (SELECT 1 FROM tuning)",
                           VALUES(INT(TUNING_VERSION), TEXT(buffer_text(&options))), error) &&
              database_query(database, "SELECT * FROM tuning", NULL, compare, &options, error);
    buffer_free(&options);
    return ok;
}
