// A setting is declared once, as a row that ties its name, limits, default and help to a field of
// a struct. The same rows feed flags, config files, --help and the settings stored with a run.
#pragma once

#include <stddef.h>

#include "base/bytes.h"

typedef enum {
    OPTION_FLAG,     // bool
    OPTION_INT,      // int, from min to max
    OPTION_SEED,     // uint64_t
    OPTION_REAL,     // double, from min to max
    OPTION_DURATION, // double, in seconds from min to max; written 90s, 10m, 2h or 1h30m
    OPTION_CHOICE,   // int: the place of the word in `value`, which reads "first|second|third"
    OPTION_TEXT,     // const char *, which points at the parsed text
    OPTION_LIST,     // TextList; each use of the option adds one item
} OptionType;

typedef struct {
    const char **items; // the array is released with free(); the texts are borrowed
    size_t count;
} TextList;

void text_list_add(TextList *list, const char *text);
bool text_list_has(const TextList *list, const char *text);

// A table of options ends with {0}.
typedef struct {
    const char *name; // without dashes
    OptionType type;
    size_t offset;       // of the field
    const char *value;   // stands for the value in help, such as "N" or "FILE"
    const char *initial; // the default, as a user would type it; NULL leaves the field alone
    const char *help;
    double min, max;
} Option;

const Option *option_find(const Option *table, const char *name);
void option_set_defaults(const Option *table, void *target);

// The error says what was expected, and leaves naming the option to the caller.
bool option_parse(const Option *option, const char *text, void *target, Error *error);

// Appends the field as text that option_parse() reads back to the same value. Not for lists.
void option_format(const Option *option, const void *target, Buffer *text);
