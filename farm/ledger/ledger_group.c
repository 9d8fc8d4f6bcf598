#include "farm/ledger/ledger_group.h"

#include <pthread.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "farm/ledger/caught.h"

struct LedgerGroup {
    Ledger *main;
    pthread_mutex_t mutex; // guards the members, and is held throughout a catch
    Ledger **members;
    size_t count, capacity;
};

LedgerGroup *ledger_group_new(Ledger *main) {
    LedgerGroup *group = memory_new(1, sizeof *group);
    group->main = main;
    pthread_mutex_init(&group->mutex, NULL);
    return group;
}

void ledger_group_free(LedgerGroup *group) {
    pthread_mutex_destroy(&group->mutex);
    free((void *)group->members);
    free(group);
}

// A stop before the catch is noted only has it taken twice.
static bool follow_catch(Ledger *ledger, const struct CaughtWorker *caught, Error *error) {
    Database *database = ledger_database(ledger);
    const Value *key = VALUES(INT(caught->number), TEXT(caught->name));
    int64_t known, own;
    if (!database_integer(database,
                          "SELECT count(*) FROM caught_elsewhere WHERE worker = ? AND name = ?",
                          key, &known, error))
        return false;
    return known ||
           (database_integer(database, "SELECT id FROM workers WHERE name = ?",
                             VALUES(TEXT(caught->name)), &own, error) &&
            (own == 0 || caught_add(ledger, own, true, error)) &&
            database_run(database, "INSERT INTO caught_elsewhere VALUES (?, ?)", key, error));
}

bool ledger_follow_catches(Ledger *main, Ledger *ledger, Error *error) {
    CaughtList caught = {0};
    bool ok = caught_read(main, &caught, error) &&
              (caught.count == 0 ||
               database_script(ledger_database(ledger),
                               "CREATE TABLE IF NOT EXISTS caught_elsewhere (worker INTEGER,"
                               " name TEXT, PRIMARY KEY (worker, name))",
                               error));
    for (size_t i = 0; ok && i < caught.count; i++)
        ok = follow_catch(ledger, &caught.items[i], error);
    caught_free(&caught);
    return ok;
}

bool ledger_group_join(LedgerGroup *group, Ledger *ledger, Error *error) {
    pthread_mutex_lock(&group->mutex);
    bool ok = ledger_follow_catches(group->main, ledger, error);
    if (ok) {
        group->members = (Ledger **)memory_reserve((void *)group->members, &group->capacity,
                                                   group->count + 1, sizeof(Ledger *));
        group->members[group->count++] = ledger;
    }
    pthread_mutex_unlock(&group->mutex);
    return ok;
}

void ledger_group_leave(LedgerGroup *group, Ledger *ledger) {
    pthread_mutex_lock(&group->mutex);
    for (size_t i = group->count; i-- > 0;)
        if (group->members[i] == ledger)
            group->members[i] = group->members[--group->count];
    pthread_mutex_unlock(&group->mutex);
}

bool ledger_group_catch(LedgerGroup *group, int64_t worker, bool keeps_games, Error *error) {
    pthread_mutex_lock(&group->mutex);
    // A power cut must not leave a catch in one member that the others can never learn of.
    bool ok = caught_add(group->main, worker, keeps_games, error) &&
              (group->count == 0 || database_sync(ledger_database(group->main), error));
    for (size_t i = 0; ok && i < group->count; i++)
        ok = ledger_follow_catches(group->main, group->members[i], error);
    pthread_mutex_unlock(&group->mutex);
    return ok;
}

bool ledger_translate_worker(Ledger *from, Ledger *to, int64_t *worker, Error *error) {
    if (from == to)
        return true;
    Buffer name = {0};
    CaughtList caught = {0};
    bool ok = ledger_worker_name(from, *worker, &name, error) && caught_read(from, &caught, error);
    if (ok && caught_has(&caught, *worker))
        *worker = 0;
    else
        ok = ok && ledger_worker(to, buffer_text(&name), worker, error);
    caught_free(&caught);
    buffer_free(&name);
    return ok;
}
