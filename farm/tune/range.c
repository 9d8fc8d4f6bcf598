#include "farm/tune/range.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/option.h"
#include "base/portable_math.h"

static const double LARGEST = 1e9, NARROWEST = 1e-9;

static bool parse_name(const char *text, size_t length, Range *range, Error *error) {
    bool ok = length > 0 && length <= MAX_RANGE_NAME;
    for (size_t i = 0; ok && i < length; i++)
        ok = isalnum((unsigned char)text[i]) || strchr("_-.", text[i]);
    if (ok)
        memcpy(range->name, text, length);
    return ok || error_set(error, ERROR_INPUT,
                           "a name has 1 to %d letters, digits, dashes, dots and underscores",
                           MAX_RANGE_NAME);
}

static bool parse_number(const char *text, size_t length, double *number, Error *error) {
    const Option option = {"number", OPTION_REAL, .min = -LARGEST, .max = LARGEST};
    NumberText word;
    if (length >= sizeof word.text)
        return error_set(error, ERROR_INPUT, "a number has too many digits");
    snprintf(word.text, sizeof word.text, "%.*s", (int)length, text);
    if (!option_parse(&option, word.text, number, error))
        return false;
    *number = strtod(number_text(*number).text, NULL);
    return true;
}

bool range_parse(const char *text, Range *range, Error *error) {
    *range = (Range){.start = NAN};
    const char *at = text + strcspn(text, "=");
    size_t count = 1;
    for (const char *colon = at; (colon = strchr(colon, ':')); colon++)
        count++;
    if (count < 2 || count > 3)
        return error_set(error, ERROR_INPUT,
                         "expected NAME=LOW:HIGH or NAME=LOW:HIGH:START, such as cpuct=0.2:3");
    if (!parse_name(text, (size_t)(at - text), range, error))
        return false;
    range->is_whole = !strpbrk(at, ".eE");
    double *numbers[] = {&range->low, &range->high, &range->start};
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(++at, ":");
        if (!parse_number(at, length, numbers[i], error))
            return false;
        at += length;
    }
    return range->high - range->low >= NARROWEST * MAX(1, fabs(range->low)) ||
           error_set(error, ERROR_INPUT, "LOW must be less than HIGH");
}

void range_format(const Range *range, Buffer *text) {
    NumberText low = number_text(range->low);
    bool needs_point = !range->is_whole && !strpbrk(low.text, ".e");
    buffer_printf(text, "%s=%s%s:%s", range->name, low.text, needs_point ? ".0" : "",
                  number_text(range->high).text);
    if (!isnan(range->start))
        buffer_printf(text, ":%s", number_text(range->start).text);
}

static bool is_logarithmic(const Range *range) {
    return range->low >= NARROWEST && range->high > 10 * range->low;
}

static double within(const Range *range, double value) {
    return MAX(range->low, MIN(value, range->high));
}

static float log_above_low(const Range *range, double value) {
    return portable_log((float)(value / range->low));
}

double range_place(const Range *range, double value) {
    value = within(range, value);
    return is_logarithmic(range)
               ? MIN(1, log_above_low(range, value) / log_above_low(range, range->high))
               : (value - range->low) / (range->high - range->low);
}

double range_value(const Range *range, double place) {
    return within(range,
                  is_logarithmic(range)
                      ? range->low * portable_exp((float)place * log_above_low(range, range->high))
                      : range->low + place * (range->high - range->low));
}

double range_round(const Range *range, double value) {
    double size = is_logarithmic(range) ? value : range->high - range->low, parts = 1;
    while (!range->is_whole && size * parts < 1000)
        parts *= 10;
    return within(range, floor(value * parts + 0.5) / parts);
}

NumberText number_text(double value) {
    NumberText number;
    snprintf(number.text, sizeof number.text, "%.15g", value == 0 ? 0 : value);
    return number;
}
