// The tables of bash's completion, which bash_tail.sh reads.
#include "cli/manual/formats.h"
#include "cli/manual/grammar.h"

static void put_slot(Buffer *out, const Slot *slot) {
    static const char *const kinds[] = {
        [SLOT_OTHER] = "other",     [SLOT_FILE] = "file",     [SLOT_FOLDER] = "folder",
        [SLOT_PROGRAM] = "program", [SLOT_PLAYER] = "player", [SLOT_WORKER] = "worker",
    };
    if (slot->kind == SLOT_CHOICE)
        buffer_printf(out, "'choice %s'", slot->choices);
    else
        buffer_printf(out, "%s", kinds[slot->kind]);
}

static void put_options(Buffer *out, const Command *command) {
    buffer_printf(out, "        options=(\n");
    const Option *option;
    for (size_t i = 0; (option = grammar_option(command, i)); i++) {
        buffer_printf(out, "            [--%s]=", option->name);
        if (option->type == OPTION_FLAG) {
            buffer_printf(out, "flag");
        } else {
            Slot slot = slot_of_option(option);
            put_slot(out, &slot);
        }
        buffer_printf(out, "\n");
    }
    buffer_printf(out, "        )\n");
}

static void put_command(Buffer *out, const Command *command) {
    buffer_printf(out, "    '%s')\n", command->name);
    Slot slot;
    for (int i = 0; slot_of_argument(command, i, &slot); i++) {
        if (slot.repeats)
            buffer_printf(out, "        rest=");
        else
            buffer_printf(out, "        arguments[%d]=", i);
        put_slot(out, &slot);
        buffer_printf(out, "\n");
    }
    put_options(out, command);
    buffer_printf(out, "        ;;\n");
}

// With all that belongs to it.
static void put_family(Buffer *out, const char *family) {
    buffer_printf(out, "    '%s')\n        names='", family);
    NameWord next;
    for (size_t i = 0; grammar_name_word(family, i, &next); i++)
        buffer_printf(out, "%s%s", i ? " " : "", next.word);
    buffer_printf(out, "'\n");
    if (!*family)
        put_options(out, NULL);
    buffer_printf(out, "        ;;\n");
    for (size_t i = 0; grammar_name_word(family, i, &next); i++) {
        if (next.command)
            put_command(out, next.command);
        else
            put_family(out, next.word);
    }
}

void bash_completion_write(Buffer *out) {
    buffer_printf(out, "# Completion for flipfarm " FLIPFARM_VERSION ", made by its build.\n\n"
                       "_flipfarm_describe() {\n    players='");
    grammar_put_players(out);
    buffer_printf(out, "'\n    workers='");
    grammar_put_workers(out);
    buffer_printf(out, "'\n    names='' rest='' arguments=() options=()\n    case $1 in\n");
    put_family(out, "");
    buffer_printf(out, "    esac\n}\n\n");
}
