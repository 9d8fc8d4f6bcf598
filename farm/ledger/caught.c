#include "farm/ledger/caught.h"

#include "base/memory.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS caught (worker INTEGER PRIMARY KEY, name TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS caught_jobs (job INTEGER, last INTEGER, PRIMARY KEY (job, last))";

bool caught_add(Ledger *ledger, int64_t worker, bool keeps_games, Error *error) {
    Database *database = ledger_database(ledger);
    if (!database_begin(database, error))
        return false;
    bool ok =
        database_script(database, SCHEMA, error) &&
        database_run(database,
                     "INSERT OR IGNORE INTO caught SELECT id, name FROM workers WHERE id = ?",
                     VALUES(INT(worker)), error) &&
        database_run(database,
                     "UPDATE workers SET name = (SELECT name FROM caught WHERE worker = id)"
                     " || ' (caught as ' || id || ')' WHERE id = ?",
                     VALUES(INT(worker)), error) &&
        database_run(database,
                     "INSERT OR IGNORE INTO caught_jobs SELECT key >> 32, max(key & 0xffffffff)"
                     " FROM games WHERE worker = ? GROUP BY 1",
                     VALUES(INT(worker)), error) &&
        (keeps_games || ledger_drop_results_of(ledger, worker, error));
    return database_end(database, ok, error);
}

bool caught_reach(Ledger *ledger, int64_t job, uint32_t *end, Error *error) {
    Database *database = ledger_database(ledger);
    bool found;
    int64_t games = 0;
    bool ok =
        database_has_table(database, "caught_jobs", &found, error) &&
        (!found || database_integer(database, "SELECT max(last) + 1 FROM caught_jobs WHERE job = ?",
                                    VALUES(INT(job)), &games, error));
    *end = (uint32_t)games;
    return ok;
}

static bool read_worker(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    CaughtList *list = context;
    list->items =
        memory_reserve(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct CaughtWorker){sqlite3_column_int64(row, 0),
                                                       memory_copy_text(database_text(row, 1))};
    return true;
}

bool caught_read(Ledger *ledger, CaughtList *list, Error *error) {
    return database_query_table(ledger_database(ledger), "caught",
                                "SELECT worker, name FROM caught ORDER BY worker", read_worker,
                                list, error);
}

bool caught_read_returned(Ledger *ledger, CaughtList *list, Error *error) {
    return database_query_table(ledger_database(ledger), "caught",
                                "SELECT DISTINCT id, name FROM caught JOIN workers USING (name)",
                                read_worker, list, error);
}

bool caught_has(const CaughtList *list, int64_t worker) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].number == worker)
            return true;
    return false;
}

void caught_free(CaughtList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
    *list = (CaughtList){0};
}
