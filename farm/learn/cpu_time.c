#include "farm/learn/cpu_time.h"

#include <math.h>

bool cpu_time_of_job(const Run *run, const char *job, double *seconds, Error *error) {
    int64_t microseconds = 0;
    bool ok = database_integer(ledger_database(run->ledger),
                               "SELECT total(microseconds_0) + total(microseconds_1) FROM jobs"
                               " CROSS JOIN games WHERE name = ? AND key >= id << 32"
                               " AND key < (id + 1) << 32",
                               VALUES(TEXT(job)), &microseconds, error);
    *seconds = (double)microseconds / 1e6;
    return ok;
}

bool cpu_time_put(const Run *run, int iteration, double seconds, Error *error) {
    Database *database = ledger_database(run->ledger);
    return database_script(
               database,
               "CREATE TABLE IF NOT EXISTS cpu_times (iteration INTEGER PRIMARY KEY, seconds REAL)",
               error) &&
           database_run(database, "INSERT OR REPLACE INTO cpu_times VALUES (?, ?)",
                        VALUES(INT(iteration), REAL(seconds)), error);
}

typedef struct {
    double *totals;
    size_t count;
} Reading;

static bool add_time(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    const Reading *reading = context;
    uint64_t number = (uint64_t)sqlite3_column_int64(row, 0);
    if (number > 0 && number < reading->count)
        reading->totals[number] = reading->totals[number - 1] + database_real(row, 1);
    return true;
}

bool cpu_time_read(const Run *run, double *totals, Error *error) {
    for (size_t i = 0; i < run->iteration_count; i++)
        totals[i] = i == 0 ? 0 : NAN;
    return database_query_table(ledger_database(run->ledger), "cpu_times",
                                "SELECT iteration, seconds FROM cpu_times ORDER BY iteration",
                                add_time, &(Reading){totals, run->iteration_count}, error);
}
