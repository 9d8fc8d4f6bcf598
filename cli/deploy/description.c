#include "cli/deploy/description.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

cJSON *description_new(const Call *call, const cJSON *stored) {
    const DeployOptions *options = call->settings;
    cJSON *description = stored ? cJSON_Duplicate(stored, true) : cJSON_CreateObject();
    // A run that is brought along has its own settings.
    if (options->from_run)
        cJSON_DeleteItemFromObject(description, "train");
    cJSON *train = json_object(description, "train");
    const TextList *words = &options->experiment.train_words;
    for (size_t i = 0; i < words->count; i++) {
        const char *name = words->items[i] + strlen("--"), *equals = strchr(name, '=');
        json_put(train, path_format("%.*s", (int)(equals - name), name).text,
                 cJSON_CreateString(equals + 1));
    }
    return description;
}

void description_add(cJSON *description, const Call *call, const Option *table,
                     const void *fields) {
    for (const Option *option = table; option->name; option++) {
        if (!call_given(call, option->name))
            continue;
        const TextList *list = (const void *)((const char *)fields + option->offset);
        Buffer text = {0};
        option_format(option, fields, &text);
        json_put(description, option->name,
                 option->type == OPTION_LIST
                     ? cJSON_CreateStringArray(list->items, (int)list->count)
                     : cJSON_CreateString(buffer_text(&text)));
        buffer_free(&text);
    }
}

static bool read_value(const cJSON *value, const Option *option, void *fields, Error *error) {
    char *printed = cJSON_IsString(value) ? NULL : cJSON_PrintUnformatted(value);
    bool is_text = option->type == OPTION_TEXT || option->type == OPTION_LIST;
    bool ok = printed && is_text
                  ? error_set(error, ERROR_INPUT, "expected a text")
                  : option_parse(option, printed ? printed : value->valuestring, fields, error);
    cJSON_free(printed);
    return ok || error_prefix(error, "the stored option %s", option->name);
}

bool description_read(const cJSON *description, const Option *table, void *fields, Error *error) {
    for (const Option *option = table; option->name; option++) {
        const cJSON *value = json_member(description, option->name);
        bool is_list = cJSON_IsArray(value);
        for (value = is_list ? value->child : value; value; value = is_list ? value->next : NULL)
            if (!read_value(value, option, fields, error))
                return false;
    }
    return true;
}

bool description_read_plan(const cJSON *options, TrainPlan *plan, Error *error) {
    for (const PlanPart *part = PLAN_PARTS; part->table; part++)
        if (!description_read(options, part->table, (char *)plan + part->offset, error))
            return false;
    return true;
}

bool description_check_run(const cJSON *description, const cJSON *run, Error *error) {
    const cJSON *train = json_get(description, "train");
    TrainPlan stored = plan_default(), asked = plan_default();
    TextList given = {0};
    for (const cJSON *option = train ? train->child : NULL; option; option = option->next)
        text_list_add(&given, option->string);
    KindName net;
    bool ok = !run || (description_read_plan(json_get(run, "settings"), &stored, error) &&
                       description_read_plan(train, &asked, error) &&
                       settings_spell_net(&asked.settings, &net, error) &&
                       plan_merge(&stored, &asked, &given, error));
    free(given.items);
    return ok;
}

void description_print(cJSON *object, Buffer *manifest) {
    char *text = cJSON_Print(object);
    buffer_printf(manifest, "%s", text);
    cJSON_free(text);
    cJSON_Delete(object);
}

static bool find_place(const char *target, const char *name, Path *folder, Path *file) {
    Path config;
    if (!path_of_config(&config))
        return false;
    *folder = path_format("%s/%s", config.text, target);
    *file = path_format("%s/%s.json", folder->text, name);
    return true;
}

cJSON *place_recall(const char *target, const char *name) {
    Path folder, file;
    return find_place(target, name, &folder, &file) ? json_read_file(file.text) : NULL;
}

void place_remember(const char *target, const char *name, const cJSON *place, Log log) {
    Path folder, file;
    Error error;
    if (find_place(target, name, &folder, &file) &&
        !(folder_make(folder.text, &error) && json_write_file(file.text, place, &error)))
        log_line(log, "later actions must be told again where %s is: %s", name, error.message);
}

void place_forget(const char *target, const char *name) {
    Path folder, file;
    if (find_place(target, name, &folder, &file))
        unlink(file.text);
}
