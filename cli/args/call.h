// Builds a Call from the command line.
#pragma once

#include "cli/args/command.h"

// Takes the command's name out of `words`, which may start with common options. Leaves *command
// NULL if the words name none. `known` ends with NULL.
bool command_take(const Command *const *known, TextList *words, const Command **command,
                  Error *error);

// Fills a zeroed call with defaults and then `words`. Use call_free() whatever the result.
bool call_parse(Call *call, const Command *command, TextList words, Error *error);
bool call_check_arguments(const Call *call, Error *error);
void call_free(Call *call);

// The error suggests a near name, written after `dashes`.
const Option *call_find_option(const Call *call, const char *name, const char *dashes,
                               Error *error);

// Sets an option in every table that has it, and marks it as given. `text` is borrowed.
bool call_set(Call *call, const Option *option, const char *text, Error *error);

// The command's groups, then those of workers if it has any, then NULL. Start with a NULL `group`.
const OptionGroup *command_next_group(const Command *command, const OptionGroup *group);

// In those groups alone.
const Option *command_find_option(const Command *command, const char *name);

// Whether help and completions offer the option.
bool command_shows_option(const Command *command, const Option *option);

// The values of a text or a list option of the group, or of a common option if `group` is NULL.
// Other types have none. The list is borrowed.
TextList call_texts(const Call *call, const OptionGroup *group, const Option *option);
