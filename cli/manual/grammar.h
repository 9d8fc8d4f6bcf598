// What may be typed where, read off the tables of commands and options, for any shell's completion.
#pragma once

#include "cli/args/command.h"

enum { MAX_GRAMMAR_TEXT = 256 };

// Apart from SLOT_CHOICE, these go by the word that stands for the value in help, such as FILE.
typedef enum {
    SLOT_OTHER, // there is nothing to offer
    SLOT_CHOICE,
    SLOT_FILE,
    SLOT_FOLDER,
    SLOT_PROGRAM,
    SLOT_PLAYER,
    SLOT_WORKER,
} SlotKind;

// The place of an argument, or of an option's value.
typedef struct {
    SlotKind kind;
    char name[MAX_GRAMMAR_TEXT];    // as in help
    char choices[MAX_GRAMMAR_TEXT]; // with spaces between
    bool repeats;                   // an argument that stands for all later ones too
} Slot;

Slot grammar_option_slot(const Option *option); // not for flags

// False past the command's last argument.
bool grammar_argument(const Command *command, int index, Slot *slot);

// The options that the command shows, the common ones last, each name once; NULL past the last.
// With no command, those that may come before its name.
const Option *grammar_option(const Command *command, size_t index);

// The next word of a command's name. That of a family, such as "cloud", has no command.
typedef struct {
    char word[MAX_GRAMMAR_TEXT];
    const Command *command;
} NameWord;

// The words that may follow `family`, which is "" at the start of the line. False past the last.
bool grammar_name_word(const char *family, size_t index, NameWord *next);

// Appends the fixed starts of such names, with spaces between. Those that end with ':' or '/' need
// more text.
void grammar_put_players(Buffer *out);
void grammar_put_workers(Buffer *out);
