#include "farm/sweep/grid.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

enum { LONGEST_IN_NAME = 32, LONGEST_NAME = 160 };

static const char UNSET[] = "default";

static const Option *find_option(const char *name, const PlanPart **part) {
    const Option *option = NULL;
    for (*part = PLAN_PARTS; (*part)->table && !(option = option_find((*part)->table, name));)
        ++*part;
    return option;
}

static bool set_option(TrainPlan *plan, const char *name, const char *text, Error *error) {
    const PlanPart *part;
    const Option *option = find_option(name, &part);
    if (!option || !text)
        return error_set(error, ERROR_INPUT, "the sweep has the unknown setting %s", name);
    return option_parse(option, text, (char *)plan + part->offset, error);
}

bool grid_is_limit(const char *name) {
    return strcmp(name, "time") == 0 || strcmp(name, "iterations") == 0;
}

static cJSON *options_of(const cJSON *terms) {
    return json_member(terms, "options");
}

static cJSON *axes_of(const cJSON *terms) {
    return json_member(terms, "vary");
}

static cJSON *first_of(const cJSON *list) {
    return list ? list->child : NULL;
}

bool grid_mentions(const cJSON *terms, const char *name) {
    return json_member(options_of(terms), name) || json_member(axes_of(terms), name);
}

cJSON *grid_terms_new(void) {
    cJSON *terms = cJSON_CreateObject();
    cJSON_AddObjectToObject(terms, "options");
    cJSON_AddObjectToObject(terms, "vary");
    cJSON_AddObjectToObject(terms, "overridden");
    return terms;
}

void grid_set_options(cJSON *terms, const TrainPlan *plan, const TextList *given) {
    Buffer text = {0};
    for (const PlanPart *part = PLAN_PARTS; part->table; part++)
        for (const Option *option = part->table; option->name; option++)
            if (text_list_has(given, option->name) && plan_format(plan, part, option, &text))
                json_put(options_of(terms), option->name, cJSON_CreateString(buffer_text(&text)));
    buffer_free(&text);
}

static bool check_axis(const cJSON *terms, const char *name, Error *error) {
    if (!find_option(name, &(const PlanPart *){0}))
        return error_set(error, ERROR_INPUT,
                         "'%.100s' is not a setting of a run; 'flipfarm sweep --help' lists them",
                         name);
    if (strcmp(name, "seed") == 0)
        return error_set(error, ERROR_INPUT, "--seeds N varies the seed, from --seed on");
    if (strcmp(name, "size") == 0)
        return error_set(error, ERROR_INPUT,
                         "nets of different sizes cannot play each other; make a sweep for each");
    if (json_member(axes_of(terms), name))
        return error_set(error, ERROR_INPUT, "%s is varied twice; list all its values at once",
                         name);
    return !json_member(options_of(terms), name) ||
           error_set(error, ERROR_INPUT, "--%s is given too; leave one of them out", name);
}

static bool add_value(cJSON *values, const char *name, const char *value, Error *error) {
    TrainPlan plan = plan_default();
    if (!*value)
        return error_set(error, ERROR_INPUT, "a value is empty");
    if (cJSON_GetArraySize(values) == MAX_SWEEP_RUNS)
        return error_set(error, ERROR_INPUT, "a sweep has at most %d runs", MAX_SWEEP_RUNS);
    json_add(values, NULL, cJSON_CreateString(value));
    return strcmp(value, UNSET) == 0 || set_option(&plan, name, value, error);
}

// Moves *text past the next comma, or to NULL. "\," is a comma within the value.
static void take_value(const char **text, Buffer *value) {
    const char *at = *text;
    buffer_clear(value);
    for (; *at && *at != ','; at++) {
        at += at[0] == '\\' && at[1] == ',';
        buffer_put(value, at, 1);
    }
    *text = *at ? at + 1 : NULL;
}

bool grid_add_axis(cJSON *terms, const char *text, Error *error) {
    const char *rest = strchr(text, '=');
    if (!rest)
        return error_set(error, ERROR_INPUT,
                         "expected NAME=A,B,C, such as sims=10,40, not '%.100s'", text);
    Buffer name = {0}, value = {0};
    buffer_put(&name, text, (size_t)(rest++ - text));
    bool ok = check_axis(terms, buffer_text(&name), error);
    cJSON *values = ok ? cJSON_AddArrayToObject(axes_of(terms), buffer_text(&name)) : NULL;
    while (ok && rest) {
        take_value(&rest, &value);
        ok = add_value(values, buffer_text(&name), buffer_text(&value), error) ||
             error_prefix(error, "%s", buffer_text(&name));
    }
    buffer_free(&name);
    buffer_free(&value);
    return ok;
}

// As a run would store it. Empty if it is not set.
static void format_option(const cJSON *terms, const char *name, Buffer *text) {
    TrainPlan plan = plan_default();
    KindName net;
    const PlanPart *part;
    const Option *option = find_option(name, &part);
    const char *value = cJSON_GetStringValue(json_member(options_of(terms), name));
    if (value)
        set_option(&plan, name, value, &(Error){0});
    settings_spell_net(&plan.settings, &net, &(Error){0});
    plan_format(&plan, part, option, text);
}

static bool check_unchanged(const cJSON *terms, const cJSON *earlier, const char *name,
                            Error *error) {
    const PlanPart *part;
    if (!find_option(name, &part) || !part->fixed || json_member(axes_of(earlier), name))
        return true;
    Buffer was = {0}, is = {0};
    format_option(earlier, name, &was);
    format_option(terms, name, &is);
    bool can_vary = check_axis(NULL, name, &(Error){0});
    bool ok = strcmp(buffer_text(&was), buffer_text(&is)) == 0 ||
              error_set(error, ERROR_INPUT,
                        "the sweep was made with other settings: --%s is %s, not %s. Leave it out "
                        "to go on, or %s",
                        name, was.size ? buffer_text(&was) : "unset", buffer_text(&is),
                        can_vary ? "compare the two with --vary" : "name a new folder");
    buffer_free(&was);
    buffer_free(&is);
    return ok;
}

static bool names_limit(const cJSON *object) {
    return json_member(object, "time") || json_member(object, "iterations");
}

static bool has_limit(const cJSON *terms) {
    return names_limit(options_of(terms)) || names_limit(axes_of(terms));
}

// What a new limit does to an earlier one, of either kind, since the two are one choice.
typedef enum { LIMIT_STAYS, LIMIT_IS_OVERRIDDEN, LIMIT_IS_REPLACED } LimitFate;

static void inherit_options(cJSON *terms, const cJSON *options, LimitFate limit) {
    for (const cJSON *it = first_of(options); it && it->string; it = it->next) {
        LimitFate fate = grid_is_limit(it->string) ? limit : LIMIT_STAYS;
        if (json_member(options_of(terms), it->string) || fate == LIMIT_IS_REPLACED)
            continue;
        bool waits = json_member(axes_of(terms), it->string) || fate == LIMIT_IS_OVERRIDDEN;
        json_put(json_member(terms, waits ? "overridden" : "options"), it->string,
                 cJSON_Duplicate(it, true));
    }
}

bool grid_inherit(cJSON *terms, const cJSON *earlier, Error *error) {
    for (const cJSON *it = first_of(options_of(terms)); it; it = it->next)
        if (!check_unchanged(terms, earlier, it->string, error))
            return false;
    LimitFate limit = names_limit(options_of(terms)) ? LIMIT_IS_REPLACED
                      : names_limit(axes_of(terms))  ? LIMIT_IS_OVERRIDDEN
                                                     : LIMIT_STAYS;
    const cJSON *axes = first_of(axes_of(terms)) ? NULL : axes_of(earlier);
    for (const cJSON *it = first_of(axes); it && it->string; it = it->next)
        if (!grid_mentions(terms, it->string) &&
            (limit == LIMIT_STAYS || !grid_is_limit(it->string)))
            json_put(axes_of(terms), it->string, cJSON_Duplicate(it, true));
    inherit_options(terms, options_of(earlier), limit);
    inherit_options(terms, json_member(earlier, "overridden"),
                    limit == LIMIT_STAYS && has_limit(terms) ? LIMIT_IS_OVERRIDDEN : limit);
    for (const cJSON *it = first_of(earlier); it; it = it->next)
        if (!json_member(terms, it->string))
            json_put(terms, it->string, cJSON_Duplicate(it, true));
    return has_limit(terms) || !has_limit(earlier) ||
           error_set(
               error, ERROR_INPUT,
               "this --vary replaces the one that limited the runs; add --iterations or --time");
}

// Commas and '@' would make the folder hard to name as a player.
static void put_in_name(Buffer *name, const char *option, const char *value) {
    if (name->size > LONGEST_NAME)
        return;
    buffer_printf(name, "%s-", option);
    size_t length = strlen(value);
    for (const char *at = value + length - MIN(length, LONGEST_IN_NAME); *at; at++)
        buffer_put_u8(name, isalnum((unsigned char)*at) || *at == '.' ? (uint8_t)*at : '-');
    buffer_put_u8(name, '_');
}

// Defaults are left out, so that varying another setting later finds the runs that there are. With
// --from, though, the default rate stands for one that suits the net.
static void put_recipe(GridRun *run, const cJSON *terms) {
    const TrainPlan usual = plan_default();
    Buffer text = {0}, default_text = {0};
    for (const PlanPart *part = PLAN_PARTS; part->table; part++) {
        for (const Option *option = part->table; option->name; option++) {
            if (!text_list_has(&run->given, option->name) || grid_is_limit(option->name) ||
                !(part->fixed || json_member(axes_of(terms), option->name)))
                continue;
            plan_format(&run->plan, part, option, &text);
            plan_format(&usual, part, option, &default_text);
            if (strcmp(buffer_text(&text), buffer_text(&default_text)) != 0 ||
                (run->plan.settings.from && strcmp(option->name, "learning-rate") == 0))
                buffer_printf(&run->recipe, "%s=%s\n", option->name, buffer_text(&text));
        }
    }
    buffer_free(&text);
    buffer_free(&default_text);
}

static bool give(GridRun *run, const char *name, const char *value, Error *error) {
    text_list_add(&run->given, name);
    return set_option(&run->plan, name, value, error) || error_prefix(error, "--%s", name);
}

// The last axis changes fastest.
static bool make_run(GridRun *run, const cJSON *terms, size_t combinations, size_t index,
                     Error *error) {
    run->plan = plan_default();
    for (const cJSON *it = first_of(options_of(terms)); it; it = it->next)
        if (!give(run, it->string, cJSON_GetStringValue(it), error))
            return false;
    size_t stride = combinations;
    for (const cJSON *axis = first_of(axes_of(terms)); axis; axis = axis->next) {
        size_t count = (size_t)cJSON_GetArraySize(axis);
        stride /= count;
        const char *value =
            cJSON_GetStringValue(cJSON_GetArrayItem(axis, (int)(index / stride % count)));
        value = value ? value : ""; // in damaged terms
        if (!check_axis(NULL, axis->string, error) ||
            (strcmp(value, UNSET) != 0 && !give(run, axis->string, value, error)))
            return false;
        // A run that is taken up again may have had another value.
        if (strcmp(value, UNSET) == 0 && option_find(TRAIN_LIMIT_OPTIONS, axis->string))
            text_list_add(&run->given, axis->string);
        put_in_name(&run->name, axis->string, value);
    }
    run->plan.settings.seed += index / combinations;
    buffer_printf(&run->name, "seed-%" PRIu64, run->plan.settings.seed);
    plan_limit_new_run(&run->plan);
    text_list_add(&run->given, "seed");
    text_list_add(&run->given, "time"); // which may be the usual one
    if (!settings_spell_net(&run->plan.settings, &run->net, error))
        return false;
    put_recipe(run, terms);
    return true;
}

bool grid_run_has_limits(const GridRun *run, double time, int iterations) {
    return run->plan.limits.time == time && run->plan.limits.iterations == iterations;
}

static bool check_distinct(const Grid *grid, const GridRun *run, Error *error) {
    for (const GridRun *other = grid->runs; other < run; other++)
        if (strcmp(buffer_text(&other->recipe), buffer_text(&run->recipe)) == 0 &&
            grid_run_has_limits(other, run->plan.limits.time, run->plan.limits.iterations))
            return error_set(error, ERROR_INPUT,
                             "--vary: %s and %s would be the same run; leave out one of the values",
                             buffer_text(&other->name), buffer_text(&run->name));
    return true;
}

bool grid_expand(Grid *grid, const cJSON *terms, Error *error) {
    double combinations = 1, seeds = json_int(terms, "seeds");
    for (const cJSON *axis = first_of(axes_of(terms)); axis; axis = axis->next)
        combinations *= cJSON_GetArraySize(axis);
    if (!(combinations * seeds >= 1 && combinations * seeds <= MAX_SWEEP_RUNS))
        return error_set(error, ERROR_INPUT,
                         "a sweep has 1 to %d runs, and these are %g combinations with %g seeds; "
                         "give fewer values or --seeds",
                         MAX_SWEEP_RUNS, combinations, seeds);
    grid->count = (size_t)(combinations * seeds);
    grid->varies_limit = names_limit(axes_of(terms));
    grid->runs = memory_new(grid->count, sizeof(GridRun));
    for (size_t i = 0; i < grid->count; i++)
        if (!make_run(&grid->runs[i], terms, (size_t)combinations, i, error) ||
            !check_distinct(grid, &grid->runs[i], error))
            return false;
    return true;
}

void grid_free(Grid *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        free(grid->runs[i].given.items);
        buffer_free(&grid->runs[i].recipe);
        buffer_free(&grid->runs[i].name);
    }
    free(grid->runs);
    *grid = (Grid){0};
}
