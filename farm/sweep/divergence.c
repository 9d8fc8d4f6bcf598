#include "farm/sweep/divergence.h"

#include "farm/learn/loop.h"
#include "farm/ledger/caught.h"

bool divergence_note(const Run *run, size_t caught, Error *error) {
    Database *database = ledger_database(run->ledger);
    const Iteration *latest = run_latest(run);
    HashText weights = hash_text(latest->weights);
    return database_script(database,
                           "CREATE TABLE IF NOT EXISTS divergences (iteration INTEGER PRIMARY KEY,"
                           " weights_before TEXT, caught INTEGER)",
                           error) &&
           database_run(database, "INSERT OR REPLACE INTO divergences VALUES (?, ?, ?)",
                        VALUES(INT(latest->number + 1), TEXT(weights.text), INT(caught)), error) &&
           database_sync(database, error);
}

size_t divergence_suspects(const Run *run) {
    CaughtList caught = {0};
    size_t count = caught_read(run->ledger, &caught, &(Error){0}) ? caught.count : 0;
    caught_free(&caught);
    return count;
}

// A note that cannot be read only has the run tried again.
int divergence_iteration(const Run *run) {
    Database *database = ledger_database(run->ledger);
    const Iteration *latest = run_latest(run);
    HashText weights = hash_text(latest->weights);
    Error ignored;
    bool has_table;
    int64_t iteration = 0;
    bool ok = !loop_is_finished(run) &&
              database_has_table(database, "divergences", &has_table, &ignored) && has_table &&
              database_integer(database,
                               "SELECT iteration FROM divergences"
                               " WHERE iteration = ? AND weights_before = ? AND caught = ?",
                               VALUES(INT(latest->number + 1), TEXT(weights.text),
                                      INT(divergence_suspects(run))),
                               &iteration, &ignored);
    return ok ? (int)iteration : 0;
}

bool divergence_leaves_work(const Run *run) {
    return divergence_iteration(run) == 0 && loop_needs_workers(run);
}
