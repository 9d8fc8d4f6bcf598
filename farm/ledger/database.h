// A thin layer over one SQLite connection, which threads may share.
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Database Database;

typedef enum { DATABASE_READ, DATABASE_WRITE } DatabaseMode;

// DATABASE_WRITE makes the file if it is missing. A NULL path gives a private database that spills
// to a temporary file. Reading works beside a writer in another process, and on a full disk.
Database *database_open(const char *path, DatabaseMode mode, Error *error);
void database_close(Database *database);

// Runs statements that have no parameters, such as a schema.
bool database_script(Database *database, const char *sql, Error *error);

typedef struct {
    enum { VALUE_END, VALUE_INT, VALUE_REAL, VALUE_TEXT, VALUE_BLOB } type;
    int64_t integer; // or the size of a blob
    double real;
    const void *data;
} Value;

// The parameters of a statement: VALUES(INT(3), TEXT(name)), or NULL for none.
#define VALUES(...) ((const Value[]){__VA_ARGS__, {.type = VALUE_END}})
#define INT(x)                                                                                     \
    { .type = VALUE_INT, .integer = (int64_t)(x) }
#define REAL(x)                                                                                    \
    { .type = VALUE_REAL, .real = (x) }
#define TEXT(x)                                                                                    \
    { .type = VALUE_TEXT, .data = (x) }
#define BLOB(x, size)                                                                              \
    { .type = VALUE_BLOB, .data = (x), .integer = (int64_t)(size) }

typedef bool (*RowVisitor)(void *context, sqlite3_stmt *row, Error *error);

// `sql` must be a string literal: its prepared form is kept, keyed by its address.
bool database_run(Database *database, const char *sql, const Value *values, Error *error);
bool database_query(Database *database, const char *sql, const Value *values, RowVisitor visit,
                    void *context, Error *error);

bool database_has_table(Database *database, const char *table, bool *found, Error *error);
bool database_has_rows(Database *database, const char *table, bool *found, Error *error);

// A query of a table that the file may lack, and which then has no rows.
bool database_query_table(Database *database, const char *table, const char *sql, RowVisitor visit,
                          void *context, Error *error);

// The first column of the last row; 0 if there is no row.
bool database_integer(Database *database, const char *sql, const Value *values, int64_t *result,
                      Error *error);

// A transaction holds the connection against other threads. database_end() commits if `ok`, rolls
// back otherwise, and returns whether it committed. Call it only if database_begin() succeeded.
bool database_begin(Database *database, Error *error);
bool database_end(Database *database, bool ok, Error *error);

// A commit survives the death of the process at once, but a power cut only after this call. Commits
// are lost newest first. Call it, outside a transaction, before you write, replace or delete a file
// on the strength of a commit. It waits for the disk, so it is not for every game.
bool database_sync(Database *database, Error *error);

// Replaces all that `to` holds in one commit. `from` may be in a transaction that only reads.
bool database_copy(Database *from, Database *to, Error *error);

// Reads every page, and fails if their structure is broken.
bool database_check(Database *database, Error *error);

const char *database_text(sqlite3_stmt *row, int column); // "" for NULL
double database_real(sqlite3_stmt *row, int column); // NaN for NULL, which is how NaN is stored
