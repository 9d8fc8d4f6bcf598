#include "farm/manager/worker_status.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/manager/roster.h"

static const double POST_SECONDS = 1;

static const char FIRST_POST[] =
    "CREATE TABLE IF NOT EXISTS worker_board (name TEXT, state TEXT, threads INTEGER,"
    " games INTEGER, games_per_second REAL, failures INTEGER, last_error TEXT, posted INTEGER,"
    " weight_bytes INTEGER);"
    "CREATE TABLE IF NOT EXISTS worker_totals (name TEXT PRIMARY KEY, games INTEGER,"
    " failures INTEGER, last_error TEXT);"
    "INSERT INTO worker_totals SELECT name, games, failures, last_error FROM worker_board WHERE 1"
    " ON CONFLICT (name) DO UPDATE SET games = games + excluded.games,"
    " failures = failures + excluded.failures,"
    " last_error = coalesce(nullif(excluded.last_error, ''), last_error);";

void worker_status_post(WorkerPoster *poster) {
    Database *database = ledger_database(poster->ledger);
    Error ignored;
    if (!database_begin(database, &ignored))
        return;
    size_t count;
    WorkerReport *reports = farm_workers(poster->farm, &count);
    bool ok = (poster->posted > 0 || database_script(database, FIRST_POST, &ignored)) &&
              database_run(database, "DELETE FROM worker_board", NULL, &ignored);
    for (const WorkerReport *report = reports; ok && report < reports + count; report++)
        ok = database_run(database, "INSERT INTO worker_board VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          VALUES(TEXT(report->name), TEXT(report->state), INT(report->threads),
                                 INT(report->games), REAL(report->games_per_second),
                                 INT(report->failures), TEXT(report->last_error), INT(time(NULL)),
                                 INT(report->weight_bytes)),
                          &ignored);
    free(reports);
    if (!database_end(database, ok, &ignored))
        return;
    poster->posted = clock_seconds();
    ledger_show_running(poster->ledger);
}

void worker_status_refresh(WorkerPoster *poster) {
    if (clock_seconds() - poster->posted >= POST_SECONDS)
        worker_status_post(poster);
}

static WorkerReport *add_entry(WorkerStatus *board) {
    board->reports =
        memory_reserve(board->reports, &board->capacity, board->count + 1, sizeof(WorkerReport));
    return &board->reports[board->count++];
}

WorkerReport *worker_status_entry(WorkerStatus *board, const char *name) {
    WorkerReport gone = {.state = "gone"};
    snprintf(gone.name, sizeof gone.name, "%s", name);
    for (size_t i = 0; i < board->count; i++)
        if (strcmp(board->reports[i].name, gone.name) == 0)
            return &board->reports[i];
    WorkerReport *report = add_entry(board);
    *report = gone;
    return report;
}

static bool read_report(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    WorkerStatus *board = context;
    WorkerReport *report = add_entry(board);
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

bool worker_status_read(Ledger *ledger, WorkerStatus *board, Error *error) {
    return database_query_table(ledger_database(ledger), "worker_board",
                                "SELECT * FROM worker_board ORDER BY rowid", read_report, board,
                                error);
}

static bool add_total(void *board, sqlite3_stmt *row, Error *error) {
    (void)error;
    WorkerReport *report = worker_status_entry(board, database_text(row, 0));
    report->games += (uint64_t)sqlite3_column_int64(row, 1);
    report->failures += sqlite3_column_int(row, 2);
    if (!report->last_error[0])
        snprintf(report->last_error, sizeof report->last_error, "%s", database_text(row, 3));
    return true;
}

bool worker_status_read_totals(Ledger *ledger, WorkerStatus *board, Error *error) {
    return worker_status_read(ledger, board, error) &&
           database_query_table(ledger_database(ledger), "worker_totals",
                                "SELECT * FROM worker_totals ORDER BY rowid", add_total, board,
                                error);
}
