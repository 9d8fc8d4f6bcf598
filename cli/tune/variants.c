#include "cli/tune/variants.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process/words.h"
#include "cli/args/suggest.h"

bool variants_read_ranges(Variants *variants, TextList texts, Error *error) {
    if (texts.count == 0)
        return error_set(error, ERROR_INPUT, "say what to tune, as with --vary cpuct=0.2:3");
    if (texts.count > MAX_RANGES)
        return error_set(error, ERROR_INPUT, "--vary may be given %d times at most", MAX_RANGES);
    for (size_t i = 0; i < texts.count; i++) {
        Range *range = &variants->ranges[variants->count++];
        if (!range_parse(texts.items[i], range, error))
            return error_prefix(error, "--vary '%.100s'", texts.items[i]);
        for (const Range *other = variants->ranges; other < range; other++)
            if (strcmp(other->name, range->name) == 0)
                return error_set(error, ERROR_INPUT, "--vary names %s twice; keep one",
                                 range->name);
    }
    return true;
}

static Path placeholder(const Range *range) {
    return path_format("{%s}", range->name);
}

static void replace_span(Buffer *text, const char *at, size_t length, const char *with) {
    Buffer result = {0};
    const char *old = buffer_text(text);
    buffer_printf(&result, "%.*s%s%s", (int)(at - old), old, with, at + length);
    buffer_free(text);
    *text = result;
}

static void fill(const Variants *variants, const double *values, const char *text, Buffer *out) {
    while (*text) {
        size_t i = *text == '{' ? 0 : variants->count;
        for (; i < variants->count; i++) {
            size_t length = strlen(variants->ranges[i].name);
            if (strncmp(text + 1, variants->ranges[i].name, length) == 0 && text[length + 1] == '}')
                break;
        }
        if (i == variants->count) {
            buffer_put(out, text++, 1);
            continue;
        }
        buffer_printf(out, "%s", number_text(values[i]).text);
        text += strlen(variants->ranges[i].name) + 2;
    }
}

static bool fill_field(const Variants *variants, const double *values, const char *text,
                       char *field, size_t size, Error *error) {
    Buffer filled = {0};
    fill(variants, values, text, &filled);
    bool fits = (size_t)snprintf(field, size, "%s", buffer_text(&filled)) < size;
    buffer_free(&filled);
    return fits || error_set(error, ERROR_INPUT,
                             "with its values, a part of the engine's name has more than %zu "
                             "bytes; use a script",
                             size - 1);
}

// An engine's files are not read again, so that all variants have the same.
static bool make_engine(const Variants *variants, const double *values, NamedPlayer *variant,
                        Error *error) {
    const Player *base = &variants->base->player;
    Player *player = &variant->player;
    EngineSetup *setup = &player->setup;
    *player = *base;
    variant->files = variants->base->files ? blob_retain(variants->base->files) : NULL;
    return fill_field(variants, values, base->command, player->command, sizeof player->command,
                      error) &&
           fill_field(variants, values, base->setup.folder, setup->folder, sizeof setup->folder,
                      error) &&
           fill_field(variants, values, buffer_text(&variants->init), setup->init,
                      sizeof setup->init, error);
}

static bool make_own(const Variants *variants, const char *settings, NamedPlayer *variant,
                     Error *error) {
    const NamedPlayer *base = variants->base;
    if (!player_configure(variant, base->player.kind, settings, error))
        return false;
    variant->player.model = base->player.model;
    variant->model = base->model ? model_retain(base->model) : NULL;
    return player_check_search(variant, error);
}

bool variants_make(const Variants *variants, const double *values, NamedPlayer *variant,
                   Error *error) {
    *variant = (NamedPlayer){0};
    Buffer name = {0};
    buffer_put(&name, buffer_text(&variants->name), variants->settings_at);
    fill(variants, values, buffer_text(&variants->name) + variants->settings_at, &name);
    bool ok = player_is_outside(&variants->base->player)
                  ? make_engine(variants, values, variant, error)
                  : make_own(variants, buffer_text(&name) + variants->settings_at, variant, error);
    variant->typed = variant->name = variant->label = memory_copy_text(buffer_text(&name));
    buffer_free(&name);
    return ok;
}

// Puts the placeholder in the place of the number in each "set NAME NUMBER", and gives
// the last of these numbers. A command starts after one of `starts`, and ends with one of `ends`.
static bool take_set_command(Buffer *text, const Range *range, const char *starts, const char *ends,
                             NumberText *number) {
    Path command = path_format("set %s ", range->name);
    bool found = false;
    for (size_t from = 0;;) {
        const char *all = buffer_text(text), *at = strstr(all + from, command.text);
        if (!at)
            return found;
        const char *value = at + strlen(command.text);
        size_t length = strspn(value, "+-.0123456789eE");
        from = (size_t)(value - all);
        if ((at > all && !strchr(starts, at[-1])) || !strchr(ends, value[length]) || length == 0 ||
            length >= sizeof number->text)
            continue;
        snprintf(number->text, sizeof number->text, "%.*s", (int)length, value);
        replace_span(text, value, length, placeholder(range).text);
        found = true;
    }
}

static void add_set_command(Variants *variants, const Range *range) {
    Path setting = path_format(",init=\"set %s %s\"", range->name, placeholder(range).text);
    Buffer word = {0};
    replace_span(&variants->name, words_read_one(buffer_text(&variants->name), ":", &word), 0,
                 setting.text);
    buffer_free(&word);
    buffer_printf(&variants->init, "set %s %s\n", range->name, placeholder(range).text);
}

static bool bind_option(Variants *variants, Range *range, Error *error) {
    const Player *player = &variants->base->player;
    Path mark = placeholder(range);
    if (strstr(player->command, mark.text) || strstr(player->setup.init, mark.text))
        return true;
    if (player->kind != PLAYER_NBOARD)
        return error_set(
            error, ERROR_INPUT,
            "write %s where the engine takes its value, in the command or in init=", mark.text);
    NumberText number;
    if (!take_set_command(&variants->init, range, "\n", "\n", &number)) {
        add_set_command(variants, range);
        return true;
    }
    if (isnan(range->start)) {
        const Option option = {"start", OPTION_REAL, .min = -1e9, .max = 1e9};
        if (!option_parse(&option, number.text, &range->start, error))
            return error_prefix(error, "its value in init=");
        range->is_whole &= !strpbrk(number.text, ".eE");
    }
    return take_set_command(&variants->name, range, "=\"'", "\"',:", &number) ||
           error_set(error, ERROR_INPUT, "write %s for its value in init=", mark.text);
}

static bool is_number(const Option *option) {
    return option->type == OPTION_INT || option->type == OPTION_REAL;
}

static bool refuse_setting(const Option *table, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const Option *option = table; option->name; option++)
        if (is_number(option))
            suggestion_offer(&suggestion, option->name);
    if (suggestion.best)
        return error_set(error, ERROR_INPUT, "this player has no such number; did you mean %s?",
                         suggestion.best);
    return error_set(error, ERROR_INPUT,
                     "this player has no such number; 'flipfarm help tune' lists its settings");
}

static bool bind_setting(Variants *variants, Range *range, Error *error) {
    const Player *player = &variants->base->player;
    const Option *table = player_settings_table(player->kind);
    const Option *option = option_find(table, range->name);
    if (!option || !is_number(option))
        return refuse_setting(table, range->name, error);
    range->is_whole = option->type == OPTION_INT;
    if (isnan(range->start)) // players hold floats
        range->start = strtod(path_format("%.7g", player_setting_value(player, option)).text, NULL);
    Buffer others = {0};
    const char *settings = buffer_text(&variants->name) + variants->settings_at;
    player_settings_omit(player->kind, settings, range->name, &others);
    buffer_printf(&others, ",%s=%s", range->name, placeholder(range).text);
    replace_span(&variants->name, settings, strlen(settings), buffer_text(&others));
    buffer_free(&others);
    return true;
}

// `player` has the highest values.
static bool check_effect(const Range *range, const Player *player, Error *error) {
    const Option *option = option_find(CONSTANT_OPTIONS, range->name);
    if (!option || player->kind != PLAYER_NET)
        return true;
    ConstantUse use = constant_use((SearchConstant)(option - CONSTANT_OPTIONS));
    const char *lack = NULL;
    if (use == FOR_SELFPLAY)
        lack = "in a match; try its values in training, with `flipfarm sweep`";
    else if (use == FOR_GUMBEL && (player->search.root != ROOT_GUMBEL || player_has_clock(player)))
        lack = "unless the player has root=gumbel and no clock";
    else if (use == FOR_SOLVED_LEAVES && player->exact < 2)
        lack = "unless the player has exact=2 or more";
    return !lack || error_set(error, ERROR_INPUT, "--vary: %s has no effect %s", range->name, lack);
}

// Every value between two that are allowed is allowed too.
static bool check_limits(const Variants *variants, Error *error) {
    enum { STARTS, LOWS, HIGHS, TRIALS };
    bool ok = true;
    for (int trial = 0; ok && trial < TRIALS; trial++) {
        double values[MAX_RANGES];
        for (size_t i = 0; i < variants->count; i++) {
            const Range *range = &variants->ranges[i];
            values[i] = trial == STARTS ? range->start : trial == LOWS ? range->low : range->high;
        }
        NamedPlayer variant;
        ok = variants_make(variants, values, &variant, error) || error_prefix(error, "--vary");
        for (size_t i = 0; ok && trial == HIGHS && i < variants->count; i++)
            ok = check_effect(&variants->ranges[i], &variant.player, error);
        players_free(&variant, 1);
    }
    return ok;
}

// Variants would all have the one of name=, and could not meet the player that has it.
static void name_without_label(Variants *variants) {
    const NamedPlayer *base = variants->base;
    bool is_engine = player_is_outside(&base->player);
    size_t at =
        is_engine ? strcspn(base->typed, ",:") : strlen(base->typed) - base->settings_length;
    Path settings = path_format("%.*s", (int)base->settings_length, base->typed + at);
    buffer_put(&variants->name, base->typed, at);
    player_settings_omit(base->player.kind, settings.text, "name", &variants->name);
    buffer_printf(&variants->name, "%s", base->typed + at + base->settings_length);
    variants->settings_at = is_engine ? 0 : at;
}

bool variants_bind(Variants *variants, const NamedPlayer *base, Error *error) {
    bool is_engine = player_is_outside(&base->player);
    variants->base = base;
    name_without_label(variants);
    buffer_printf(&variants->init, "%s", base->player.setup.init);
    for (Range *range = variants->ranges; range < variants->ranges + variants->count; range++) {
        if (!(is_engine ? bind_option : bind_setting)(variants, range, error))
            return error_prefix(error, "--vary %s", range->name);
        if (isnan(range->start))
            range->start = range_round(range, range_value(range, 0.5));
    }
    return check_limits(variants, error);
}

void variants_free(Variants *variants) {
    buffer_free(&variants->name);
    buffer_free(&variants->init);
}
