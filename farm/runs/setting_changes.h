// The settings that were given anew as a run went on, each with the iteration it holds from.
#pragma once

#include "farm/ledger/database.h"
#include "farm/runs/settings.h"

typedef struct {
    int iteration; // the first with `value`
    const Option *option;
    double previous, value;
} SettingChange;

// By iteration. Starts as {0}, and `items` is released with free().
typedef struct {
    SettingChange *items;
    size_t count, capacity;
} SettingChanges;

// Notes where `after` differs from `before`, the newest settings so far. This replaces what was
// noted of those options from `iteration` on.
void setting_changes_note(SettingChanges *changes, const TrainSettings *before,
                          const TrainSettings *after, int iteration);

// The settings of an iteration, given the newest ones.
TrainSettings setting_changes_undo(const SettingChanges *changes, TrainSettings newest,
                                   int iteration);

// Replaces `text` with a value as a user would type it. False if it stands for an unset option.
bool setting_change_format(const SettingChange *change, double value, Buffer *text);

bool setting_changes_read(Database *database, SettingChanges *changes, Error *error);
bool setting_changes_write(Database *database, const SettingChanges *changes, Error *error);
