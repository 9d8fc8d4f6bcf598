#include "farm/manager/worker_board.h"

#include <stdio.h>
#include <time.h>

#include "base/memory.h"
#include "farm/manager/roster.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS worker_board (name TEXT, state TEXT, threads INTEGER,"
    " games INTEGER, games_per_second REAL, failures INTEGER, last_error TEXT, posted INTEGER,"
    " weight_bytes INTEGER)";

bool worker_board_post(Ledger *ledger, Farm *farm, Error *error) {
    Database *database = ledger_database(ledger);
    if (!database_begin(database, error))
        return false;
    size_t count;
    WorkerReport *reports = farm_workers(farm, &count);
    bool ok = database_run(database, SCHEMA, NULL, error) &&
              database_run(database, "DELETE FROM worker_board", NULL, error);
    for (const WorkerReport *report = reports; ok && report < reports + count; report++)
        ok = database_run(database, "INSERT INTO worker_board VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          VALUES(TEXT(report->name), TEXT(report->state), INT(report->threads),
                                 INT(report->games), REAL(report->games_per_second),
                                 INT(report->failures), TEXT(report->last_error), INT(time(NULL)),
                                 INT(report->weight_bytes)),
                          error);
    free(reports);
    return database_end(database, ok, error);
}

static bool read_report(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    WorkerBoard *board = context;
    board->reports =
        memory_reserve(board->reports, &board->capacity, board->count + 1, sizeof(WorkerReport));
    WorkerReport *report = &board->reports[board->count++];
    *report = (WorkerReport){
        .state = roster_state_name(database_text(row, 1)),
        .threads = sqlite3_column_int(row, 2),
        .games = (uint64_t)sqlite3_column_int64(row, 3),
        .games_per_second = sqlite3_column_double(row, 4),
        .failures = sqlite3_column_int(row, 5),
        .weight_bytes = (uint64_t)sqlite3_column_int64(row, 8),
    };
    snprintf(report->name, sizeof report->name, "%s", database_text(row, 0));
    snprintf(report->last_error, sizeof report->last_error, "%s", database_text(row, 6));
    board->age = MAX(0, (double)time(NULL) - sqlite3_column_double(row, 7));
    return true;
}

bool worker_board_read(Ledger *ledger, WorkerBoard *board, Error *error) {
    *board = (WorkerBoard){0};
    Database *database = ledger_database(ledger);
    int64_t posted = 0;
    return database_integer(database,
                            "SELECT count(*) FROM sqlite_master WHERE name = 'worker_board'", NULL,
                            &posted, error) &&
           (!posted || database_query(database, "SELECT * FROM worker_board ORDER BY rowid", NULL,
                                      read_report, board, error));
}
