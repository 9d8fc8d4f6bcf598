#include "farm/ledger/database.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

enum { BUSY_MILLISECONDS = 10000, CHECKPOINT_PAGES = 1000 };

static const char FILE_SETTINGS[] = "PRAGMA page_size = 8192;"
                                    "PRAGMA journal_mode = WAL;"
                                    "PRAGMA synchronous = NORMAL;"
                                    "PRAGMA journal_size_limit = 16777216;";
static const char PRIVATE_SETTINGS[] = "PRAGMA page_size = 8192;"
                                       "PRAGMA journal_mode = MEMORY;"
                                       "PRAGMA synchronous = OFF;";
// Setting the cache's size reads the schema, so this also finds a file that is no database.
static const char COMMON_SETTINGS[] = "PRAGMA cache_size = -2048;"
                                      "PRAGMA secure_delete = OFF;";

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

struct Database {
    sqlite3 *connection;
    pthread_mutex_t mutex; // recursive; held from database_begin() to database_end()
    Prepared *prepared;
    size_t prepared_count, prepared_capacity;
    Path name; // for messages
};

static bool database_damaged(const Database *database, Error *error) {
    return error_set(error, ERROR_INPUT, "%s is damaged; restore it from a copy",
                     database->name.text);
}

static bool database_fail(const Database *database, Error *error) {
    const char *name = database->name.text;
    int system = sqlite3_system_errno(database->connection);
    int code = sqlite3_errcode(database->connection) & 0xff;
    bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    if (code == SQLITE_FULL || (from_system && (system == ENOSPC || system == EDQUOT)))
        return error_set(error, ERROR_SYSTEM,
                         "cannot write %s: the disk is full; what was recorded is safe, so free "
                         "some space and run the command again",
                         name);
    if (code == SQLITE_IOERR || (from_system && system != 0)) {
        errno = system ? system : EIO;
        return error_errno(error, "cannot %s %s", code == SQLITE_IOERR ? "read or write" : "open",
                           name);
    }
    if (code == SQLITE_NOTADB)
        return error_set(error, ERROR_INPUT, "%s is not a flipfarm ledger", name);
    if (code == SQLITE_CORRUPT)
        return database_damaged(database, error);
    return error_set(error, code == SQLITE_READONLY ? ERROR_INPUT : ERROR_SYSTEM, "%s: %s", name,
                     sqlite3_errmsg(database->connection));
}

// SQLite's own hook hides a failed sync. The system reports one only once, so the next would seem
// to have saved what was lost.
static int checkpoint_if_due(void *context, sqlite3 *connection, const char *name, int pages) {
    (void)context;
    if (pages < CHECKPOINT_PAGES || sqlite3_wal_checkpoint(connection, name) == SQLITE_OK)
        return SQLITE_OK;
    return sqlite3_extended_errcode(connection) == SQLITE_IOERR_FSYNC ? SQLITE_IOERR_FSYNC
                                                                      : SQLITE_OK;
}

static bool database_connect(Database *database, const char *path, int flags, const char *vfs,
                             const char *settings, Error *error) {
    // SQLite gives a meaning to names such as "file:x" and ":memory:".
    Path plain = path_format("%s%s", *path && *path != '/' ? "./" : "", path);
    sqlite3_close(database->connection);
    if (sqlite3_open_v2(plain.text, &database->connection, flags | SQLITE_OPEN_NOMUTEX, vfs))
        return database_fail(database, error);
    sqlite3_busy_timeout(database->connection, BUSY_MILLISECONDS);
    sqlite3_wal_hook(database->connection, checkpoint_if_due, NULL);
    // With the log's files left in place, a reader needs no right to make them.
    int persist = 1;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_PERSIST_WAL, &persist);
    if (flags & SQLITE_OPEN_READONLY)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return database_script(database, settings, error) &&
           database_script(database, COMMON_SETTINGS, error);
}

static bool database_connect_reader(Database *database, const char *path, Error *error) {
    if (database_connect(database, path, SQLITE_OPEN_READONLY, NULL, "", error))
        return true;
    // On a full disk the log's shared index cannot be built. A live writer would have built it, so
    // there is none, and the index can be kept in memory without locks.
    int code = sqlite3_errcode(database->connection) & 0xff;
    return (code == SQLITE_IOERR || code == SQLITE_FULL) &&
           database_connect(database, path, SQLITE_OPEN_READONLY, "unix-none",
                            "PRAGMA locking_mode = EXCLUSIVE", error);
}

static bool has_bytes(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_size > 0;
}

Database *database_open(const char *path, DatabaseMode mode, Error *error) {
    // SQLite would delete the log, even to read.
    if (path && has_bytes(path_format("%s-wal", path).text) && !has_bytes(path)) {
        error_set(error, ERROR_INPUT,
                  "%s is empty or missing, but its -wal file is not; restore both from a copy",
                  path);
        return NULL;
    }
    Database *database = memory_new(1, sizeof *database);
    database->name = path_format("%s", path ? path : "the temporary ledger");
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&database->mutex, &recursive);
    pthread_mutexattr_destroy(&recursive);

    int writable = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    bool ok;
    if (!path)
        ok = database_connect(database, "", writable, NULL, PRIVATE_SETTINGS, error);
    else if (mode == DATABASE_WRITE)
        ok = database_connect(database, path, writable, NULL, FILE_SETTINGS, error);
    else
        ok = database_connect_reader(database, path, error);
    if (ok)
        return database;
    database_close(database);
    return NULL;
}

void database_close(Database *database) {
    if (!database)
        return;
    for (size_t i = 0; i < database->prepared_count; i++)
        sqlite3_finalize(database->prepared[i].statement);
    sqlite3_close(database->connection);
    pthread_mutex_destroy(&database->mutex);
    free(database->prepared);
    free(database);
}

bool database_script(Database *database, const char *sql, Error *error) {
    pthread_mutex_lock(&database->mutex);
    bool ok = sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK ||
              database_fail(database, error);
    pthread_mutex_unlock(&database->mutex);
    return ok;
}

// A statement in mid-query is passed over, so that a visitor may run the same query.
static sqlite3_stmt *database_prepare(Database *database, const char *sql) {
    for (size_t i = 0; i < database->prepared_count; i++) {
        const Prepared *prepared = &database->prepared[i];
        if (prepared->sql == sql && !sqlite3_stmt_busy(prepared->statement))
            return prepared->statement;
    }
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                           NULL) != SQLITE_OK)
        return NULL;
    database->prepared = memory_reserve(database->prepared, &database->prepared_capacity,
                                        database->prepared_count + 1, sizeof(Prepared));
    database->prepared[database->prepared_count++] = (Prepared){sql, statement};
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int place, const Value *value) {
    switch (value->type) {
    case VALUE_INT:
        return sqlite3_bind_int64(statement, place, value->integer);
    case VALUE_REAL:
        return sqlite3_bind_double(statement, place, value->real);
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, place, value->data, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, place, value->data ? value->data : "",
                                   (sqlite3_uint64)value->integer, SQLITE_STATIC);
    }
}

static bool database_step(Database *database, sqlite3_stmt *statement, const Value *values,
                          RowVisitor visit, void *context, Error *error) {
    for (int i = 0; values && values[i].type != VALUE_END; i++)
        if (bind_value(statement, i + 1, &values[i]) != SQLITE_OK)
            return database_fail(database, error);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit && !visit(context, statement, error))
            return false;
    return code == SQLITE_DONE || database_fail(database, error);
}

bool database_query(Database *database, const char *sql, const Value *values, RowVisitor visit,
                    void *context, Error *error) {
    pthread_mutex_lock(&database->mutex);
    sqlite3_stmt *statement = database_prepare(database, sql);
    bool ok = statement ? database_step(database, statement, values, visit, context, error)
                        : database_fail(database, error);
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
    pthread_mutex_unlock(&database->mutex);
    return ok;
}

bool database_run(Database *database, const char *sql, const Value *values, Error *error) {
    return database_query(database, sql, values, NULL, NULL, error);
}

static bool take_integer(void *context, sqlite3_stmt *row, Error *error) {
    (void)error;
    *(int64_t *)context = sqlite3_column_int64(row, 0);
    return true;
}

bool database_integer(Database *database, const char *sql, const Value *values, int64_t *result,
                      Error *error) {
    *result = 0;
    return database_query(database, sql, values, take_integer, result, error);
}

bool database_has_table(Database *database, const char *table, bool *found, Error *error) {
    int64_t count;
    bool ok = database_integer(database, "SELECT count(*) FROM sqlite_master WHERE name = ?",
                               VALUES(TEXT(table)), &count, error);
    *found = count > 0;
    return ok;
}

static int note_row(void *found, int count, char **values, char **names) {
    (void)count, (void)values, (void)names;
    *(bool *)found = true;
    return 0;
}

bool database_has_rows(Database *database, const char *table, bool *found, Error *error) {
    bool exists;
    *found = false;
    if (!database_has_table(database, table, &exists, error))
        return false;
    Path sql = path_format("SELECT 1 FROM %s LIMIT 1", table);
    pthread_mutex_lock(&database->mutex);
    bool ok = !exists ||
              sqlite3_exec(database->connection, sql.text, note_row, found, NULL) == SQLITE_OK ||
              database_fail(database, error);
    pthread_mutex_unlock(&database->mutex);
    return ok;
}

bool database_query_table(Database *database, const char *table, const char *sql, RowVisitor visit,
                          void *context, Error *error) {
    bool found;
    return database_has_table(database, table, &found, error) &&
           (!found || database_query(database, sql, NULL, visit, context, error));
}

bool database_begin(Database *database, Error *error) {
    pthread_mutex_lock(&database->mutex);
    if (database_run(database, "BEGIN", NULL, error))
        return true;
    pthread_mutex_unlock(&database->mutex);
    return false;
}

bool database_end(Database *database, bool ok, Error *error) {
    ok = ok && database_run(database, "COMMIT", NULL, error);
    if (!ok && !sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&database->mutex);
    return ok;
}

static bool sync_log(Database *database, Error *error) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(database->connection, NULL, SQLITE_FCNTL_JOURNAL_POINTER, &log);
    return log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
           error_errno(error, "cannot write %s-wal", database->name.text);
}

// A checkpoint syncs the log and then the main file, which is whole even if the log goes astray.
// A reader can hold it back, and then the log alone keeps the commits.
bool database_sync(Database *database, Error *error) {
    pthread_mutex_lock(&database->mutex);
    int logged, moved;
    int code = sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_PASSIVE,
                                         &logged, &moved);
    bool ok;
    if (code == SQLITE_BUSY || (code == SQLITE_OK && moved < logged))
        ok = sync_log(database, error);
    else
        ok = code == SQLITE_OK || database_fail(database, error);
    pthread_mutex_unlock(&database->mutex);
    return ok;
}

bool database_copy(Database *from, Database *to, Error *error) {
    pthread_mutex_lock(&from->mutex);
    pthread_mutex_lock(&to->mutex);
    sqlite3_backup *backup = sqlite3_backup_init(to->connection, "main", from->connection, "main");
    bool done = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    bool ok = (sqlite3_backup_finish(backup) == SQLITE_OK && done) || database_fail(to, error);
    pthread_mutex_unlock(&to->mutex);
    pthread_mutex_unlock(&from->mutex);
    return ok;
}

static bool take_verdict(void *database, sqlite3_stmt *row, Error *error) {
    return strcmp(database_text(row, 0), "ok") == 0 || database_damaged(database, error);
}

bool database_check(Database *database, Error *error) {
    return database_query(database, "PRAGMA integrity_check(1)", NULL, take_verdict, database,
                          error);
}

const char *database_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

double database_real(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}
