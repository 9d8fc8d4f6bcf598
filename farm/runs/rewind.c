#include "farm/runs/rewind.h"

#include "farm/runs/doubtful_iterations.h"

// Only its hash tells a net of the run from a user's file, and a backup from another run, so that
// outlives the iteration's row. Rows are only ever added.
static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS dropped_nets (number INTEGER, weights TEXT)";

bool rewind_run(Run *run, int last, Error *error) {
    Database *database = ledger_database(run->ledger);
    const Value *values = VALUES(INT(last));
    size_t evaluations = run->evaluation_count;
    while (evaluations > 0 && run->evaluations[evaluations - 1].iteration > last)
        evaluations--;
    if (!database_begin(database, error))
        return false;
    bool ok =
        database_script(database, SCHEMA, error) &&
        database_run(database,
                     "INSERT INTO dropped_nets SELECT number, weights FROM iterations"
                     " WHERE number > ?",
                     values, error) &&
        database_run(database, "DELETE FROM iterations WHERE number > ?", values, error) &&
        database_run(database, "DELETE FROM dates WHERE iteration > ?", values, error) &&
        database_run(database, "DELETE FROM evaluations WHERE iteration > ?", values, error) &&
        doubts_forget_after(run, last, error) &&
        rated_nets_cut(database, &run->ratings, last, (size_t)last + 1 + evaluations, error);
    if (!database_end(database, ok, error))
        return false;
    run->iteration_count = (size_t)last + 1;
    run->evaluation_count = evaluations;
    return true;
}

static bool delete_net(void *run, sqlite3_stmt *row, Error *error) {
    (void)error;
    Iteration dropped = {.number = sqlite3_column_int(row, 0)};
    if (hash_parse(database_text(row, 1), &dropped.weights) && !run_has_net(run, &dropped))
        run_net_delete(run, &dropped);
    return true;
}

bool rewind_finish(const Run *run, Error *error) {
    Database *database = ledger_database(run->ledger);
    bool found;
    return database_has_table(database, "dropped_nets", &found, error) &&
           (!found || (database_sync(database, error) &&
                       database_query(database, "SELECT * FROM dropped_nets", NULL, delete_net,
                                      (void *)run, error) &&
                       path_sync(path_format("%s/nets", run->folder.text).text, error)));
}

static bool ask_of_dropped(const Run *run, const char *sql, const Value *values, int64_t *answer,
                           Error *error) {
    Database *database = ledger_database(run->ledger);
    bool found;
    *answer = 0;
    return database_has_table(database, "dropped_nets", &found, error) &&
           (!found || database_integer(database, sql, values, answer, error));
}

bool rewind_has_dropped(const Run *run, const Run *earlier, bool *dropped, Error *error) {
    const Iteration *latest = run_latest(earlier);
    HashText weights = hash_text(latest->weights);
    int64_t known, count = 0;
    bool ok =
        ask_of_dropped(earlier, "SELECT max(rowid) FROM dropped_nets", NULL, &known, error) &&
        ask_of_dropped(
            run, "SELECT count(*) FROM dropped_nets WHERE rowid > ? AND number = ? AND weights = ?",
            VALUES(INT(known), INT(latest->number), TEXT(weights.text)), &count, error);
    *dropped = count > 0;
    return ok;
}

bool rewrite_promotion_score(Run *run, int iteration, double score, Error *error) {
    run->iterations[iteration].promotion_score = score;
    return database_run(ledger_database(run->ledger),
                        "UPDATE iterations SET promotion_score = ? WHERE number = ?",
                        VALUES(REAL(score), INT(iteration)), error);
}

bool rewrite_evaluation(Run *run, size_t place, const MatchScore *score, Error *error) {
    Evaluation *evaluation = &run->evaluations[place];
    evaluation->score = *score;
    const uint64_t *pairs = score->pentanomial;
    return database_run(ledger_database(run->ledger),
                        "UPDATE evaluations SET (wins, draws, losses, margin_sum, pairs0, pairs1,"
                        " pairs2, pairs3, pairs4) = (?, ?, ?, ?, ?, ?, ?, ?, ?)"
                        " WHERE iteration = ? AND opponent = ?",
                        VALUES(INT(score->wins), INT(score->draws), INT(score->losses),
                               INT(score->margin_sum), INT(pairs[0]), INT(pairs[1]), INT(pairs[2]),
                               INT(pairs[3]), INT(pairs[4]), INT(evaluation->iteration),
                               TEXT(evaluation->opponent)),
                        error);
}
