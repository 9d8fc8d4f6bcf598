// The kind of value that an argument or an option takes, such as a file or a player.
#pragma once

#include "cli/args/command.h"

enum { MAX_SLOT_TEXT = 256 };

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
    char name[MAX_SLOT_TEXT];    // as in help
    char choices[MAX_SLOT_TEXT]; // with spaces between
    bool repeats;                // an argument that stands for all later ones too
} Slot;

Slot slot_of_option(const Option *option); // not for flags

// False past the command's last argument.
bool slot_of_argument(const Command *command, int index, Slot *slot);
