#include "farm/ledger/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    APPLICATION_ID = 0x466c6970, // "Flip"
    PAGE_RESULTS = 256,          // read at one go
    PAGE_BYTES = 4 << 20,
};

// A result's key is its job's number times 2^32 plus its index, so the table needs no other index.
static const char SCHEMA[] =
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " identity BLOB NOT NULL);"
    "CREATE TABLE workers (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"
    "CREATE TABLE games (key INTEGER PRIMARY KEY, worker INTEGER NOT NULL,"
    " simulations INTEGER NOT NULL, evaluations INTEGER NOT NULL,"
    " microseconds_0 INTEGER NOT NULL, microseconds_1 INTEGER NOT NULL, record BLOB NOT NULL);";

struct Ledger {
    Database *database;
    int lock; // or -1
    Path lock_path;
};

static int64_t result_key(int64_t job, uint32_t index) {
    return (int64_t)((uint64_t)job << 32 | index);
}

static Path lock_file(const char *path) {
    return path_format("%s.lock", path);
}

// The lock has its own file: closing a second descriptor of the database would drop SQLite's locks.
static bool ledger_lock(Ledger *ledger, const char *path, Error *error) {
    Path name = lock_file(path);
    ledger->lock = open(name.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (ledger->lock < 0)
        return error_errno(error, "cannot open %s", name.text);
    if (flock(ledger->lock, LOCK_EX | LOCK_NB) == 0) {
        presence_show(ledger->lock, MANAGER_STARTING);
        return true;
    }
    if (errno != EWOULDBLOCK)
        return error_errno(error, "cannot lock %s", name.text);
    return error_set(error, ERROR_INPUT,
                     "%s is in use by another manager; wait for it to end, or stop it", path);
}

// A database is `blank` when new, or when its maker died before the first commit.
static bool check_format(Database *database, const char *path, bool *blank, Error *error) {
    int64_t application = 0, version = 0, tables = 0;
    if (!database_begin(database, error))
        return false;
    bool ok =
        database_integer(database, "PRAGMA application_id", NULL, &application, error) &&
        database_integer(database, "PRAGMA user_version", NULL, &version, error) &&
        database_integer(database, "SELECT count(*) FROM sqlite_master", NULL, &tables, error);
    if (!database_end(database, ok, error))
        return false;
    *blank = application == 0 && tables == 0;
    if (!*blank && application != APPLICATION_ID)
        return error_set(error, ERROR_INPUT, "%s is not a flipfarm ledger", path);
    if (version > LEDGER_VERSION)
        return error_set(error, ERROR_INPUT,
                         "%s has format version %lld, but this program reads up to version %d; "
                         "use a newer flipfarm",
                         path, (long long)version, LEDGER_VERSION);
    return true;
}

static bool make_schema(Database *database, Error *error) {
    if (!database_begin(database, error))
        return false;
    Buffer sql = {0};
    buffer_printf(&sql, "%s PRAGMA application_id = %d; PRAGMA user_version = %d;", SCHEMA,
                  APPLICATION_ID, LEDGER_VERSION);
    bool ok = database_script(database, buffer_text(&sql), error);
    buffer_free(&sql);
    return database_end(database, ok, error);
}

// Opening for writing changes a file's header, so a foreign one is first refused by reading alone.
static bool check_before_writing(const char *path, Error *error) {
    if (!path_exists(path) || path_exists(path_format("%s-journal", path).text))
        return true; // a journal must be rolled back, which takes a writer
    bool blank;
    Database *database = database_open(path, DATABASE_READ, error);
    bool ok = database && check_format(database, path, &blank, error);
    database_close(database);
    return ok;
}

static bool ledger_connect(Ledger *ledger, const char *path, DatabaseMode mode, Error *error) {
    bool writes = mode == DATABASE_WRITE, blank = true;
    if (path && writes && !(ledger_lock(ledger, path, error) && check_before_writing(path, error)))
        return false;
    ledger->database = database_open(path, mode, error);
    if (!ledger->database || (path && !check_format(ledger->database, path, &blank, error)))
        return false;
    if (blank && path && !writes)
        return error_set(error, ERROR_INPUT, "%s holds nothing yet", path);
    return !blank || make_schema(ledger->database, error);
}

Ledger *ledger_open(const char *path, DatabaseMode mode, Error *error) {
    Ledger *ledger = memory_new(1, sizeof *ledger);
    ledger->lock = -1;
    if (path)
        ledger->lock_path = lock_file(path);
    if (ledger_connect(ledger, path, mode, error))
        return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(Ledger *ledger) {
    if (!ledger)
        return;
    database_close(ledger->database);
    if (ledger->lock >= 0)
        close(ledger->lock);
    free(ledger);
}

Database *ledger_database(Ledger *ledger) {
    return ledger->database;
}

void ledger_show_running(Ledger *ledger) {
    if (ledger->lock >= 0)
        presence_show(ledger->lock, MANAGER_RUNNING);
}

Presence ledger_presence(const Ledger *ledger) {
    return ledger->lock >= 0 ? MANAGER_RUNNING : presence_of(ledger->lock_path.text);
}

bool ledger_named_job(Ledger *ledger, const char *name, int64_t *job, Error *error) {
    return database_integer(ledger->database, "SELECT id FROM jobs WHERE name = ?",
                            VALUES(TEXT(name)), job, error);
}

bool ledger_drop_job(Ledger *ledger, const char *job, Error *error) {
    int64_t id;
    // Results go first: a stop between the two steps leaves a job with nothing done.
    return ledger_named_job(ledger, job, &id, error) &&
           database_run(ledger->database, "DELETE FROM games WHERE key BETWEEN ? AND ?",
                        VALUES(INT(result_key(id, 0)), INT(result_key(id, UINT32_MAX))), error) &&
           database_run(ledger->database, "DELETE FROM jobs WHERE id = ?", VALUES(INT(id)), error);
}

bool ledger_find_job(Ledger *ledger, const char *name, Hash identity, int64_t *job, Error *error) {
    return database_integer(ledger->database, "SELECT id FROM jobs WHERE name = ? AND identity = ?",
                            VALUES(TEXT(name), BLOB(identity.bytes, HASH_SIZE)), job, error);
}

bool ledger_open_job(Ledger *ledger, const char *name, Hash identity, int64_t *job, Error *error) {
    if (!ledger_find_job(ledger, name, identity, job, error))
        return false;
    return *job != 0 ||
           (ledger_drop_job(ledger, name, error) &&
            database_run(ledger->database, "INSERT INTO jobs (name, identity) VALUES (?, ?)",
                         VALUES(TEXT(name), BLOB(identity.bytes, HASH_SIZE)), error) &&
            ledger_named_job(ledger, name, job, error));
}

bool ledger_worker(Ledger *ledger, const char *name, int64_t *worker, Error *error) {
    return database_run(ledger->database, "INSERT OR IGNORE INTO workers (name) VALUES (?)",
                        VALUES(TEXT(name)), error) &&
           database_integer(ledger->database, "SELECT id FROM workers WHERE name = ?",
                            VALUES(TEXT(name)), worker, error);
}

bool ledger_put_result(Ledger *ledger, int64_t job, const StoredResult *result, Error *error) {
    const TaskCost *cost = &result->cost;
    return database_run(
        ledger->database, "INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?, ?, ?, ?)",
        VALUES(INT(result_key(job, result->index)), INT(result->worker), INT(cost->simulations),
               INT(cost->evaluations), INT(cost->microseconds[0]), INT(cost->microseconds[1]),
               BLOB(result->record, result->size)),
        error);
}

static bool put_name(void *name, sqlite3_stmt *row, Error *error) {
    (void)error;
    buffer_printf(name, "%s", database_text(row, 0));
    return true;
}

bool ledger_worker_name(Ledger *ledger, int64_t worker, Buffer *name, Error *error) {
    return database_query(ledger->database, "SELECT name FROM workers WHERE id = ?",
                          VALUES(INT(worker)), put_name, name, error);
}

bool ledger_drop_part(Ledger *ledger, int64_t job, int64_t worker, Error *error) {
    return database_run(
        ledger->database, "DELETE FROM games WHERE key BETWEEN ? AND ? AND worker = ?",
        VALUES(INT(result_key(job, 0)), INT(result_key(job, UINT32_MAX)), INT(worker)), error);
}

bool ledger_drop_results_of(Ledger *ledger, int64_t worker, Error *error) {
    return database_run(ledger->database, "DELETE FROM games WHERE worker = ?", VALUES(INT(worker)),
                        error);
}

bool ledger_each_stored_of(Ledger *ledger, const char *job, uint32_t count, StoredVisitor visit,
                           void *context, Error *error) {
    int64_t id;
    return ledger_named_job(ledger, job, &id, error) &&
           ledger_each_stored(ledger, id, 0, count, visit, context, error);
}

typedef struct {
    StoredResult results[PAGE_RESULTS];
    int count;
    bool is_full;
    Buffer records; // one after another
} Page;

static bool page_add(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    Page *page = context;
    const void *record = sqlite3_column_blob(row, 6);
    size_t size = (size_t)sqlite3_column_bytes(row, 6);
    buffer_put(&page->records, record, size);
    page->results[page->count++] = (StoredResult){
        .index = (uint32_t)sqlite3_column_int64(row, 0),
        .worker = sqlite3_column_int64(row, 1),
        .cost = {.simulations = (uint64_t)sqlite3_column_int64(row, 2),
                 .evaluations = (uint64_t)sqlite3_column_int64(row, 3),
                 .microseconds = {(uint64_t)sqlite3_column_int64(row, 4),
                                  (uint64_t)sqlite3_column_int64(row, 5)}},
        .size = size,
    };
    page->is_full = page->count == PAGE_RESULTS || page->records.size >= PAGE_BYTES;
    return !page->is_full; // which ends the query
}

bool ledger_each_stored(Ledger *ledger, int64_t job, uint32_t first, uint32_t end,
                        StoredVisitor visit, void *context, Error *error) {
    Page page = {0};
    bool ok = true;
    while (ok && first < end) {
        page.count = 0;
        page.is_full = false;
        buffer_clear(&page.records);
        ok = database_query(ledger->database,
                            "SELECT * FROM games WHERE key >= ? AND key < ? ORDER BY key",
                            VALUES(INT(result_key(job, first)), INT(result_key(job, end))),
                            page_add, &page, error) ||
             page.is_full;
        Reader records = reader_of(page.records.data, page.records.size);
        for (int i = 0; ok && i < page.count; i++) {
            page.results[i].record = reader_take(&records, page.results[i].size);
            ok = visit(context, &page.results[i], error);
        }
        first = page.is_full ? page.results[page.count - 1].index + 1 : end;
    }
    buffer_free(&page.records);
    return ok;
}
