// What may be typed where, read off the tables of commands and options, for any shell's completion.
#pragma once

#include "cli/args/slot.h"

// The options that the command shows, the common ones last, each name once; NULL past the last.
// With no command, those that may come before its name.
const Option *grammar_option(const Command *command, size_t index);

// The next word of a command's name. That of a family, such as "cloud", has no command.
typedef struct {
    char word[MAX_SLOT_TEXT];
    const Command *command;
} NameWord;

// The words that may follow `family`, which is "" at the start of the line. False past the last.
bool grammar_name_word(const char *family, size_t index, NameWord *next);

// Appends the fixed starts of such names, with spaces between. Those that end with ':' or '/' need
// more text.
void grammar_put_players(Buffer *out);
void grammar_put_workers(Buffer *out);
