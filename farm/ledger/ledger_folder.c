#include "farm/ledger/ledger_folder.h"

#include "base/file.h"

static bool check_folder(const LedgerFolder *kind, const char *folder, const char *path,
                         Error *error) {
    bool empty = folder_is_empty(folder, kind->file);
    if (!path_exists(path))
        return empty || error_set(error, ERROR_INPUT,
                                  "%s holds other files and no %s, as it lacks %s; name a new or "
                                  "empty folder",
                                  folder, kind->noun, kind->file);
    // Rolling a journal back takes a writer.
    if (path_exists(path_format("%s-journal", path).text))
        return true;
    bool claimed = false, has_games = false;
    Database *database = database_open(path, DATABASE_READ, error);
    bool ok = database && database_has_rows(database, kind->table, &claimed, error) &&
              database_has_rows(database, "games", &has_games, error);
    database_close(database);
    return ok && (claimed || (empty && !has_games) ||
                  error_set(error, ERROR_INPUT,
                            "%s is empty or is not the ledger of a %s, so the files in %s are left "
                            "alone; name a new folder, also to restore a backup in",
                            path, kind->noun, folder));
}

Ledger *ledger_folder_open(const LedgerFolder *kind, const char *folder, Error *error) {
    Path path = path_format("%s/%s", folder, kind->file);
    if (!check_folder(kind, folder, path.text, error) || !folder_make(folder, error))
        return NULL;
    Ledger *ledger = ledger_open(path.text, DATABASE_WRITE, error);
    if (ledger && database_sync(ledger_database(ledger), error) && path_sync(folder, error))
        return ledger;
    ledger_close(ledger);
    return NULL;
}
