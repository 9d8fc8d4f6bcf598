#include "cli/runs/changes_view.h"

#include <stdlib.h>

static Path change_text(const SettingChange *change) {
    Buffer value = {0}, previous = {0};
    setting_change_format(change, change->value, &value);
    bool was_set = setting_change_format(change, change->previous, &previous);
    Path text = path_format("--%s is %s from iteration %d; it was %s", change->option->name,
                            buffer_text(&value), change->iteration,
                            was_set ? buffer_text(&previous) : "unset");
    buffer_free(&value);
    buffer_free(&previous);
    return text;
}

void changes_announce(Log log, const Run *run, const TrainSettings *before) {
    SettingChanges news = {0};
    setting_changes_note(&news, before, &run->plan.settings, run_latest(run)->number + 1);
    for (size_t i = 0; i < news.count; i++)
        log_line(log, "%s", change_text(&news.items[i]).text);
    free(news.items);
}

void changes_print(FILE *out, const Run *run) {
    for (size_t i = 0; i < run->changes.count; i++)
        fprintf(out, "%-12s %s\n", i == 0 ? "changes" : "",
                change_text(&run->changes.items[i]).text);
}

static void add_value(cJSON *item, const char *key, const SettingChange *change, double value) {
    Buffer text = {0};
    bool is_set = setting_change_format(change, value, &text);
    json_add(item, key, is_set ? cJSON_CreateRaw(buffer_text(&text)) : cJSON_CreateNull());
    buffer_free(&text);
}

cJSON *changes_json(const Run *run) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < run->changes.count; i++) {
        const SettingChange *change = &run->changes.items[i];
        cJSON *item = cJSON_CreateObject();
        json_add_count(item, "iteration", (uint64_t)change->iteration);
        json_add_text(item, "name", change->option->name);
        add_value(item, "value", change, change->value);
        add_value(item, "previous", change, change->previous);
        json_add(list, NULL, item);
    }
    return list;
}
