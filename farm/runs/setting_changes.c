#include "farm/runs/setting_changes.h"

#include "base/memory.h"

static const char SCHEMA[] = "CREATE TABLE IF NOT EXISTS setting_changes (iteration INTEGER,"
                             " name TEXT, value NUMERIC, previous NUMERIC)";

static double value_of(const TrainSettings *settings, const Option *option) {
    const void *field = (const char *)settings + option->offset;
    return option->type == OPTION_INT ? *(const int *)field : *(const double *)field;
}

static void set_value(TrainSettings *settings, const Option *option, double value) {
    void *field = (char *)settings + option->offset;
    if (option->type == OPTION_INT)
        *(int *)field = (int)value;
    else
        *(double *)field = value;
}

static void insert(SettingChanges *changes, SettingChange change) {
    changes->items =
        memory_reserve(changes->items, &changes->capacity, changes->count + 1, sizeof change);
    size_t place = changes->count++;
    for (; place > 0 && changes->items[place - 1].iteration > change.iteration; place--)
        changes->items[place] = changes->items[place - 1];
    changes->items[place] = change;
}

static void forget_from(SettingChanges *changes, const Option *option, int iteration) {
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].option != option || changes->items[i].iteration < iteration)
            changes->items[kept++] = changes->items[i];
    changes->count = kept;
}

void setting_changes_note(SettingChanges *changes, const TrainSettings *before,
                          const TrainSettings *after, int iteration) {
    TrainSettings recorded = setting_changes_undo(changes, *before, iteration - 1);
    for (const Option *option = TRAIN_OPTIONS; option->name; option++) {
        if (!settings_may_change(option) || value_of(before, option) == value_of(after, option))
            continue;
        forget_from(changes, option, iteration);
        SettingChange change = {iteration, option, value_of(&recorded, option),
                                value_of(after, option)};
        if (change.previous != change.value)
            insert(changes, change);
    }
}

TrainSettings setting_changes_undo(const SettingChanges *changes, TrainSettings newest,
                                   int iteration) {
    for (size_t i = changes->count; i-- > 0 && changes->items[i].iteration > iteration;)
        set_value(&newest, changes->items[i].option, changes->items[i].previous);
    return newest;
}

bool setting_change_format(const SettingChange *change, double value, Buffer *text) {
    TrainPlan plan = {0};
    set_value(&plan.settings, change->option, value);
    return plan_format(&plan, &(PlanPart){TRAIN_OPTIONS, offsetof(TrainPlan, settings), true},
                       change->option, text);
}

static bool is_allowed(const Option *option, double value) {
    TrainSettings defaults = plan_default().settings;
    return (value >= option->min && value <= option->max) || value == value_of(&defaults, option);
}

static bool read_change(void *changes, sqlite3_stmt *row, Error *error) {
    const char *name = database_text(row, 1);
    SettingChange change = {sqlite3_column_int(row, 0), option_find(TRAIN_OPTIONS, name),
                            database_real(row, 3), database_real(row, 2)};
    if (!change.option || !settings_may_change(change.option) || change.iteration < 1 ||
        !is_allowed(change.option, change.previous) || !is_allowed(change.option, change.value))
        return error_set(error, ERROR_INPUT, "a change of its setting %s is malformed", name);
    insert(changes, change);
    return true;
}

bool setting_changes_read(Database *database, SettingChanges *changes, Error *error) {
    return database_query_table(database, "setting_changes",
                                "SELECT * FROM setting_changes ORDER BY rowid", read_change,
                                changes, error);
}

bool setting_changes_write(Database *database, const SettingChanges *changes, Error *error) {
    bool ok = database_script(database, SCHEMA, error) &&
              database_run(database, "DELETE FROM setting_changes", NULL, error);
    for (size_t i = 0; ok && i < changes->count; i++) {
        const SettingChange *it = &changes->items[i];
        ok = database_run(
            database, "INSERT INTO setting_changes VALUES (?, ?, ?, ?)",
            VALUES(INT(it->iteration), TEXT(it->option->name), REAL(it->value), REAL(it->previous)),
            error);
    }
    return ok;
}
