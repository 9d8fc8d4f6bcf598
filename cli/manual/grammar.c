#include "cli/manual/grammar.h"

#include <stdio.h>
#include <string.h>

#include "cli/args/call.h"
#include "cli/commands/list.h"
#include "cli/players/players.h"
#include "cli/workers/workers.h"

const Option *grammar_option(const Command *command, size_t index) {
    for (const OptionGroup *group = NULL; command && (group = command_next_group(command, group));)
        for (const Option *option = group->table; option->name; option++)
            if (command_find_option(command, option->name) == option &&
                command_shows_option(command, option) && index-- == 0)
                return option;
    for (const Option *option = common_options; option->name; option++)
        if ((!command || (!command_find_option(command, option->name) &&
                          command_shows_option(command, option))) &&
            index-- == 0)
            return option;
    return NULL;
}

static bool word_after(const char *family, const Command *command, NameWord *next) {
    size_t length = strlen(family);
    if (length > 0 && (strncmp(command->name, family, length) != 0 || command->name[length] != ' '))
        return false;
    const char *rest = command->name + length + (length > 0);
    snprintf(next->word, sizeof next->word, "%.*s", (int)strcspn(rest, " "), rest);
    next->command = strchr(rest, ' ') ? NULL : command;
    return true;
}

bool grammar_name_word(const char *family, size_t index, NameWord *next) {
    for (const Command *const *command = commands; *command; command++) {
        bool is_new = word_after(family, *command, next);
        NameWord earlier;
        for (const Command *const *other = commands; is_new && other < command; other++)
            is_new = !word_after(family, *other, &earlier) || strcmp(earlier.word, next->word) != 0;
        if (is_new && index-- == 0)
            return true;
    }
    return false;
}

void grammar_put_players(Buffer *out) {
    bool is_engine;
    const char *name;
    for (size_t i = 0; (name = player_kind_at(i, &is_engine)); i++)
        buffer_printf(out, "%s%s%s", i ? " " : "", name, is_engine ? ":" : "");
}

void grammar_put_workers(Buffer *out) {
    const WorkerKind *kind;
    for (size_t i = 0; (kind = worker_kind_at(i)); i++)
        buffer_printf(out, "%s%s", i ? " " : "", kind->prefix);
}
