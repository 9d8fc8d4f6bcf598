// What --help prints. The man page and the completions are made of the same parts.
#pragma once

#include <stdio.h>

#include "cli/args/command.h"

#define HELP_CONSTANTS "A net's settings for experts (see docs/methods.md)"
#define HELP_USAGE "flipfarm COMMAND [ARGUMENT]... [OPTION]..."
#define HELP_SUMMARY "A self-play farm for Othello: it trains nets and plays matches."

// Both end with {0}.
extern const ExampleLine help_first_examples[];
extern const ExampleLine help_player_names[];

typedef struct {
    char term[128];    // such as "--games N"
    char meaning[512]; // with the default
} OptionHelp;

OptionHelp help_describe_option(const Option *option);
OptionHelp help_describe_setting(const Option *option); // of a player
void help_put_usage(Buffer *text, const Command *command);

// NULL if the group continues the one before it.
const char *help_group_title(const Command *command, const OptionGroup *group);

void help_print_overview(FILE *out, const Command *const *commands);
void help_print_command(FILE *out, const Command *command);

// If `text` names a file under docs/ or examples/, prints a line that says where those are.
void help_locate_files(FILE *out, const char *text);
