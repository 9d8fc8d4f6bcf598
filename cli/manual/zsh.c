// The tables of zsh's completion, which zsh_tail.zsh reads.
#include <string.h>

#include "cli/args/help.h"
#include "cli/manual/formats.h"
#include "cli/manual/grammar.h"

// Within single quotes. `special` lists what has a meaning in this part of a specification.
static void put_escaped(Buffer *out, const char *text, const char *special) {
    for (; *text; text++) {
        if (*text == '\'')
            buffer_printf(out, "'\\''");
        else
            buffer_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void put_slot(Buffer *out, const Slot *slot) {
    static const char *const actions[] = {
        [SLOT_OTHER] = " ",
        [SLOT_FILE] = "_files",
        [SLOT_FOLDER] = "_files -/",
        [SLOT_PROGRAM] = "_command_names -e",
        [SLOT_PLAYER] = "_flipfarm_players",
        [SLOT_WORKER] = "_flipfarm_workers",
    };
    buffer_printf(out, ":");
    put_escaped(out, slot->name, ":\\");
    if (slot->kind == SLOT_CHOICE)
        buffer_printf(out, ":(%s)", slot->choices);
    else
        buffer_printf(out, ":%s", actions[slot->kind]);
}

static void put_option(Buffer *out, const Option *option) {
    bool is_flag = option->type == OPTION_FLAG;
    buffer_printf(out, "            '%s--%s%s[", option->type == OPTION_LIST ? "*" : "",
                  option->name, is_flag ? "" : "=");
    put_escaped(out, help_describe_option(option).meaning, "[]:\\");
    buffer_printf(out, "]");
    if (!is_flag) {
        Slot slot = slot_of_option(option);
        put_slot(out, &slot);
    }
    buffer_printf(out, "'\n");
}

static void put_specs(Buffer *out, const Command *command) {
    buffer_printf(out, "        specs=(\n");
    Slot slot;
    for (int i = 0; command && slot_of_argument(command, i, &slot); i++) {
        buffer_printf(out, "            '%s", slot.repeats ? "*" : "");
        put_slot(out, &slot);
        buffer_printf(out, "'\n");
    }
    const Option *option;
    for (size_t i = 0; (option = grammar_option(command, i)); i++)
        put_option(out, option);
    buffer_printf(out, "        )\n");
}

// A family is described by its members.
static void put_name(Buffer *out, const NameWord *name) {
    buffer_printf(out, "            '%s:", name->word);
    if (name->command)
        put_escaped(out, name->command->summary, "\\");
    NameWord member;
    for (size_t i = 0; !name->command && grammar_name_word(name->word, i, &member); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", member.word);
    buffer_printf(out, "'\n");
}

// With all that belongs to it.
static void put_family(Buffer *out, const char *family) {
    buffer_printf(out, "    '%s')\n        names=(\n", family);
    NameWord next;
    for (size_t i = 0; grammar_name_word(family, i, &next); i++)
        put_name(out, &next);
    buffer_printf(out, "        )\n");
    if (!*family)
        put_specs(out, NULL);
    buffer_printf(out, "        ;;\n");
    for (size_t i = 0; grammar_name_word(family, i, &next); i++) {
        if (next.command) {
            buffer_printf(out, "    '%s')\n", next.command->name);
            put_specs(out, next.command);
            buffer_printf(out, "        ;;\n");
        } else {
            put_family(out, next.word);
        }
    }
}

void zsh_completion_write(Buffer *out) {
    buffer_printf(out, "#compdef flipfarm\n"
                       "# Completion for flipfarm " FLIPFARM_VERSION ", made by its build.\n\n"
                       "_flipfarm_describe() {\n    players=(");
    grammar_put_players(out);
    buffer_printf(out, ")\n    workers=(");
    grammar_put_workers(out);
    buffer_printf(out, ")\n    case $1 in\n");
    put_family(out, "");
    buffer_printf(out, "    esac\n}\n\n");
}
