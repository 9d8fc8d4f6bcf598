#include "base/option.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

// Largest first.
static const struct {
    const char *name;
    double seconds;
} units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 0.001}};

bool text_list_has(const TextList *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

const Option *option_find(const Option *table, const char *name) {
    for (const Option *option = table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

void option_set_defaults(const Option *table, void *target) {
    for (const Option *option = table; option->name; option++) {
        Error error;
        if (option->initial && !option_parse(option, option->initial, target, &error))
            assert(!"a default breaks the limits of its own option");
    }
}

// Reads a finite decimal number and returns what follows it, or NULL.
static const char *read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    bool decimal = strspn(text, "+-.0123456789eE") >= (size_t)(end - text);
    return end > text && decimal && isfinite(*number) ? end : NULL;
}

static bool read_in_range(const Option *option, const char *text, double *number) {
    const char *end = read_number(text, number);
    return end && !*end && *number >= option->min && *number <= option->max;
}

// The fewest digits that read back to the same number.
static void format_real(double number, Buffer *text) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    buffer_printf(text, "%s", digits);
}

static void format_duration(double seconds, Buffer *text) {
    size_t unit = 1; // days are read, but hours are easier to compare
    while (units[unit].seconds > 1 && (seconds == 0 || fmod(seconds, units[unit].seconds) != 0))
        unit++;
    format_real(seconds / units[unit].seconds, text);
    buffer_printf(text, "%s", units[unit].name);
}

// Adds up parts such as "1h" and "30m". Only zero may go without a unit.
static bool read_duration(const char *text, double *seconds) {
    *seconds = 0;
    if (strcmp(text, "0") == 0)
        return true;
    do {
        double number;
        text = read_number(text, &number);
        if (!text || number < 0)
            return false;
        size_t length = strspn(text, "dhms");
        size_t unit = 0;
        while (unit < COUNT_OF(units) &&
               (strlen(units[unit].name) != length || strncmp(text, units[unit].name, length) != 0))
            unit++;
        if (unit == COUNT_OF(units))
            return false;
        *seconds += number * units[unit].seconds;
        text += length;
    } while (*text);
    return true;
}

static bool parse_duration(const Option *option, const char *text, double *field, Error *error) {
    double seconds;
    if (!read_duration(text, &seconds))
        return error_set(error, ERROR_INPUT,
                         "expected a duration with its unit, such as 90s, 10m or 2h, not '%s'",
                         text);
    if (seconds >= option->min && seconds <= option->max) {
        *field = seconds;
        return true;
    }
    Buffer range = {0};
    format_duration(option->min, &range);
    buffer_printf(&range, " to ");
    format_duration(option->max, &range);
    error_set(error, ERROR_INPUT, "expected a duration from %s, not '%s'", buffer_text(&range),
              text);
    buffer_free(&range);
    return false;
}

// The place of `text` among words that are joined by '|', or -1.
static int choice_index(const char *words, const char *text) {
    for (int index = 0;; index++) {
        size_t length = strcspn(words, "|");
        if (length == strlen(text) && strncasecmp(words, text, length) == 0)
            return index;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

static void format_choice(const char *words, int index, Buffer *text) {
    for (; index > 0 && strchr(words, '|'); index--)
        words = strchr(words, '|') + 1;
    buffer_put(text, words, strcspn(words, "|"));
}

static bool parse_choice(const Option *option, const char *text, int *field, Error *error) {
    int index = choice_index(option->value, text);
    if (index < 0)
        return error_set(error, ERROR_INPUT, "expected one of %s, not '%s'", option->value, text);
    *field = index;
    return true;
}

static bool parse_flag(const char *text, bool *field, Error *error) {
    int index = choice_index("false|true|no|yes|off|on|0|1", text);
    if (index < 0)
        return error_set(error, ERROR_INPUT, "expected true or false, not '%s'", text);
    *field = index % 2 == 1;
    return true;
}

static bool parse_int(const Option *option, const char *text, int *field, Error *error) {
    double number;
    if (!read_in_range(option, text, &number) || number != floor(number))
        return error_set(error, ERROR_INPUT, "expected a whole number from %.0f to %.0f, not '%s'",
                         option->min, option->max, text);
    *field = (int)number;
    return true;
}

static bool parse_real(const Option *option, const char *text, double *field, Error *error) {
    double number;
    if (!read_in_range(option, text, &number))
        return error_set(error, ERROR_INPUT, "expected a number from %g to %g, not '%s'",
                         option->min, option->max, text);
    *field = number;
    return true;
}

static bool parse_seed(const char *text, uint64_t *field, Error *error) {
    errno = 0;
    uint64_t seed = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno == ERANGE)
        return error_set(error, ERROR_INPUT,
                         "expected a whole number from 0 to %" PRIu64 ", not '%s'", UINT64_MAX,
                         text);
    *field = seed;
    return true;
}

void text_list_add(TextList *list, const char *text) {
    list->items = memory_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

bool option_parse(const Option *option, const char *text, void *target, Error *error) {
    void *field = (char *)target + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        return parse_flag(text, field, error);
    case OPTION_INT:
        return parse_int(option, text, field, error);
    case OPTION_SEED:
        return parse_seed(text, field, error);
    case OPTION_REAL:
        return parse_real(option, text, field, error);
    case OPTION_DURATION:
        return parse_duration(option, text, field, error);
    case OPTION_CHOICE:
        return parse_choice(option, text, field, error);
    case OPTION_TEXT:
        *(const char **)field = text;
        break;
    case OPTION_LIST:
        text_list_add(field, text);
        break;
    }
    return true;
}

void option_format(const Option *option, const void *target, Buffer *text) {
    const void *field = (const char *)target + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        buffer_printf(text, "%s", *(const bool *)field ? "true" : "false");
        break;
    case OPTION_INT:
        buffer_printf(text, "%d", *(const int *)field);
        break;
    case OPTION_SEED:
        buffer_printf(text, "%" PRIu64, *(const uint64_t *)field);
        break;
    case OPTION_REAL:
        format_real(*(const double *)field, text);
        break;
    case OPTION_DURATION:
        format_duration(*(const double *)field, text);
        break;
    case OPTION_CHOICE:
        format_choice(option->value, *(const int *)field, text);
        break;
    case OPTION_TEXT:
        if (*(const char *const *)field)
            buffer_printf(text, "%s", *(const char *const *)field);
        break;
    case OPTION_LIST:
        break;
    }
}
