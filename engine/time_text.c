#include "engine/time_text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"

#define DIGITS "0123456789"

enum { MOST_DIGITS = 6, MOST_ZONE_BYTES = 10 };

PRINTF_LIKE(1, 2) static TimeText time_text(const char *format, ...) {
    TimeText result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static double to_milliseconds(double seconds) {
    return fmax(round(seconds * 1000), 1) / 1000;
}

TimeText clock_text(double game, double increment, double move) {
    if (game > 0 && increment > 0)
        return time_text("%.9g+%.9g", to_milliseconds(game), to_milliseconds(increment));
    if (game > 0)
        return time_text("%.9g", to_milliseconds(game));
    return move > 0 ? time_text("%.9g/move", to_milliseconds(move)) : time_text("-");
}

// Takes a plain decimal off the front of *text, and rounds it up.
static bool take_seconds(const char **text, int *seconds) {
    size_t whole = strspn(*text, DIGITS);
    if (whole == 0 || whole > MOST_DIGITS)
        return false;
    *seconds = (int)strtol(*text, NULL, 10);
    *text += whole;
    if (**text == '.') {
        size_t decimals = strspn(++*text, DIGITS);
        *seconds += strspn(*text, "0") < decimals;
        *text += decimals;
    }
    return true;
}

static TimeText span_text(int seconds) {
    if (seconds < 3600)
        return time_text("%02d:%02d", seconds / 60, seconds % 60);
    return time_text("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static TimeText ggf_clock(int game, int increment) {
    return increment > 0 ? time_text("%s/%s", span_text(game).text, span_text(increment).text)
                         : span_text(game);
}

bool clock_to_ggf(const char *text, TimeText *ggf) {
    int game = 0, increment = 0;
    *ggf = (TimeText){0};
    if (strcmp(text, "-") == 0)
        return true;
    if (!take_seconds(&text, &game) || game == 0)
        return false;
    if (strcmp(text, "/move") == 0)
        return true;
    bool has_increment = *text == '+';
    text += has_increment;
    if ((has_increment && !take_seconds(&text, &increment)) || *text)
        return false;
    *ggf = ggf_clock(game, increment);
    return true;
}

// Reads up to "HOURS:MINUTES:SECONDS", and returns what follows it.
static const char *scan_span(const char *text, int *seconds) {
    *seconds = 0;
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(text, DIGITS);
        if (digits == 0 || digits > 2)
            break;
        *seconds = 60 * *seconds + (int)strtol(text, NULL, 10);
        text += digits + (text[digits] == ':');
    }
    return text;
}

bool clock_from_ggf(const char *ggf, TimeText *text) {
    int game, increment = 0;
    const char *rest = scan_span(ggf, &game);
    if (*rest == '/')
        scan_span(rest + 1, &increment);
    if (game == 0 || strcmp(ggf, ggf_clock(game, increment).text) != 0)
        return false;
    *text = clock_text(game, increment, 0);
    return true;
}

TimeText date_text(int64_t seconds) {
    TimeText date = {0};
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)seconds}, &parts) && seconds >= 0 && parts.tm_year < 8100)
        strftime(date.text, sizeof date.text, "%Y.%m.%d_%H:%M:%S.UTC", &parts);
    return date;
}

// What follows the shape, in which 0 is any digit; NULL if the text has another.
static const char *skip_shape(const char *text, const char *shape) {
    for (; *shape; shape++, text++)
        if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape)
            return NULL;
    return text;
}

static bool is_zone(const char *text) {
    size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-:" DIGITS);
    return length > 0 && length <= MOST_ZONE_BYTES && !text[length];
}

bool date_to_pgn(const char *date, TimeText *day, TimeText *start) {
    const char *zone = skip_shape(date, "0000.00.00_00:00:00.");
    if (!zone || !is_zone(zone))
        return false;
    *day = time_text("%.10s", date);
    *start = time_text("%.4s-%.2s-%.2sT%.8s %s", date, date + 5, date + 8, date + 11, zone);
    return true;
}

bool date_from_pgn(const char *start, TimeText *date) {
    const char *rest = skip_shape(start, "0000-00-00T00:00:00");
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, DIGITS);
    if (!rest || *rest != ' ' || !is_zone(rest + 1))
        return false;
    *date = time_text("%.4s.%.2s.%.2s_%.8s.%s", start, start + 5, start + 8, start + 11, rest + 1);
    return true;
}
