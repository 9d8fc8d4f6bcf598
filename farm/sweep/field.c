#include "farm/sweep/field.h"

#include <string.h>

#include "base/memory.h"
#include "farm/learn/cpu_time.h"
#include "farm/learn/loop.h"
#include "farm/runs/run_nets.h"
#include "farm/sweep/divergence.h"
#include "farm/sweep/grid.h"
#include "net/files/weight_file.h"

// "10, 40 from iteration 5". False if the option has never changed.
static bool format_history(const Run *run, const Option *option, Buffer *text) {
    Buffer value = {0};
    buffer_clear(text);
    for (size_t i = 0; i < run->changes.count; i++) {
        const SettingChange *change = &run->changes.items[i];
        if (change->option != option)
            continue;
        if (text->size == 0)
            buffer_printf(text, "%s",
                          setting_change_format(change, change->previous, &value)
                              ? buffer_text(&value)
                              : "default");
        setting_change_format(change, change->value, &value);
        buffer_printf(text, ", %s from iteration %d", buffer_text(&value), change->iteration);
    }
    buffer_free(&value);
    return text->size > 0;
}

void field_note_axes(Field *field, const cJSON *axes) {
    for (int i = 0; TRAIN_LIMIT_OPTIONS[i].name; i++)
        if (json_member(axes, TRAIN_LIMIT_OPTIONS[i].name))
            field->varied_limits |= 1U << i;
}

static bool is_compared(const Field *field, const PlanPart *part, const Option *option) {
    if (part->table != TRAIN_LIMIT_OPTIONS)
        return option->type != OPTION_SEED;
    return grid_is_limit(option->name) || field->varied_limits >> (option - part->table) & 1;
}

static cJSON *settings_json(const Field *field, const Run *run) {
    cJSON *settings = cJSON_CreateObject();
    Buffer text = {0};
    for (const PlanPart *part = PLAN_PARTS; part->table; part++) {
        for (const Option *option = part->table; option->name; option++) {
            bool has_changed = format_history(run, option, &text);
            if (!is_compared(field, part, option) ||
                !(has_changed || plan_format(&run->plan, part, option, &text)))
                continue;
            bool is_word =
                has_changed || (option->type != OPTION_INT && option->type != OPTION_REAL &&
                                option->type != OPTION_FLAG);
            if (is_word)
                json_add_text(settings, option->name, buffer_text(&text));
            else
                cJSON_AddRawToObject(settings, option->name, buffer_text(&text));
        }
    }
    buffer_free(&text);
    return settings;
}

static size_t find_variant(const Field *field, const FieldRun *run) {
    for (size_t variant = 0; variant < field->variant_count; variant++) {
        bool fits = true;
        for (const FieldRun *other = field->runs; fits && other < run; other++)
            fits =
                other->variant != variant ||
                (other->seed != run->seed && cJSON_Compare(other->settings, run->settings, true));
        if (fits)
            return variant;
    }
    return field->variant_count;
}

// Fails if the run no longer has that net. `entrant.next` is already in the field.
static bool add_net(Field *field, const Run *run, int number, Entrant entrant, size_t *net,
                    Error *error) {
    Hash weights = run->iterations[number].weights;
    for (*net = 0; *net < field->net_count; ++*net) {
        if (hash_equal(field->nets[*net].weights, weights)) {
            field->entrants[*net].is_final |= entrant.is_final;
            return true;
        }
    }
    Path file;
    Model *held = NULL;
    if (!run_net_path(run, number, &file, error) ||
        (ledger_presence(run->ledger) != MANAGER_ABSENT &&
         !(held = run_net_read(run, number, error))))
        return false;
    field->nets = memory_resize(field->nets, *net + 1, sizeof(FieldNet));
    field->entrants = memory_resize(field->entrants, *net + 1, sizeof entrant);
    field->nets[*net] = (FieldNet){weights, memory_copy_text(file.text), held};
    field->entrants[field->net_count++] = entrant;
    return true;
}

// 1, 2, 3, 4, 6, 8, 12 and so on. They do not move as a run grows, and pruning favours them.
static bool is_milestone(int iteration) {
    int odd = iteration / (iteration & -iteration);
    return odd == 1 || odd == 3;
}

static bool add_points(Field *field, FieldRun *added, const Run *run, const double *cpu_seconds,
                       Error *error) {
    int latest = run_latest(run)->number;
    Entrant entrant = {.is_final = true};
    for (int number = latest; entrant.is_final || number > 0; number--) {
        const Iteration *it = &run->iterations[number];
        size_t net;
        if (added->point_count == MAX_CURVE_POINTS || (number < latest && !is_milestone(number)))
            continue;
        if (!add_net(field, run, it->best, entrant, &net, error)) {
            if (entrant.is_final)
                return false;
            continue;
        }
        added->points[added->point_count++] =
            (CurvePoint){number, it->games, it->elapsed, cpu_seconds[number], net};
        entrant = (Entrant){.next = net};
    }
    return true;
}

bool field_add(Field *field, const Run *run, Error *error) {
    int size = run->plan.settings.size;
    if (field->run_count > 0 && size != field->size)
        return error_set(
            error, ERROR_INPUT, "%s plays on %dx%d and %s on %dx%d, so they cannot be on one scale",
            field->runs[0].folder.text, field->size, field->size, run->folder.text, size, size);
    field->size = size;
    field->runs = memory_resize(field->runs, field->run_count + 1, sizeof(FieldRun));
    FieldRun *added = &field->runs[field->run_count++];
    *added =
        (FieldRun){run->folder, run->plan.settings.seed, settings_json(field, run),
                   .is_finished = loop_is_finished(run), .diverged_in = divergence_iteration(run)};
    added->variant = find_variant(field, added);
    field->variant_count = MAX(field->variant_count, added->variant + 1);
    double *cpu_seconds = memory_new(run->iteration_count, sizeof(double));
    bool ok =
        cpu_time_read(run, cpu_seconds, error) && add_points(field, added, run, cpu_seconds, error);
    free(cpu_seconds);
    return ok;
}

void field_free(Field *field) {
    for (size_t i = 0; i < field->run_count; i++)
        cJSON_Delete(field->runs[i].settings);
    for (size_t i = 0; i < field->net_count; i++) {
        free(field->nets[i].file);
        model_release(field->nets[i].held);
    }
    free(field->runs);
    free(field->nets);
    free(field->entrants);
    *field = (Field){0};
}

Model *field_load(const Field *field, size_t net, Error *error) {
    const FieldNet *it = &field->nets[net];
    if (it->held)
        return model_retain(it->held);
    Hash hash;
    Model *model = weight_file_read(it->file, &hash, error);
    if (!model || hash_equal(hash, it->weights))
        return model;
    model_release(model);
    error_set(error, ERROR_INPUT, "%s is not the file that its run wrote; put that one back",
              it->file);
    return NULL;
}
