#include "cli/manual/grammar.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/args/call.h"
#include "cli/players/players.h"
#include "cli/workers/worker_kind.h"

static const struct {
    const char *name;
    SlotKind kind;
} known_slots[] = {
    {"FILE", SLOT_FILE},       {"WEIGHTS", SLOT_FILE},    {"NET", SLOT_FILE},
    {"RUN", SLOT_FOLDER},      {"DIR", SLOT_FOLDER},      {"FOLDER", SLOT_FOLDER},
    {"COMMAND", SLOT_PROGRAM}, {"PROGRAM", SLOT_PROGRAM}, {"PLAYER", SLOT_PLAYER},
    {"A", SLOT_PLAYER},        {"B", SLOT_PLAYER},        {"WORKER", SLOT_WORKER},
    {"N", SLOT_OTHER},         {"DEPTH", SLOT_OTHER},     {"NAME", SLOT_OTHER},
};

// "pattern|resnet[:BxC]" gives "pattern resnet".
static void list_choices(Slot *slot) {
    char *out = slot->choices;
    for (const char *in = slot->name; *in; in++) {
        if (*in == '[')
            in += strcspn(in, "|") - 1;
        else
            *out++ = *in == '|' ? ' ' : *in;
    }
}

static Slot slot_named(const char *name, size_t length, SlotKind otherwise) {
    Slot slot = {.kind = otherwise};
    snprintf(slot.name, sizeof slot.name, "%.*s", (int)length, name);
    size_t stem = strcspn(slot.name, "."); // FILE.html is a FILE
    for (size_t i = 0; i < COUNT_OF(known_slots); i++)
        if (strlen(known_slots[i].name) == stem && memcmp(known_slots[i].name, name, stem) == 0)
            slot.kind = known_slots[i].kind;
    if (strchr(slot.name, '|')) {
        slot.kind = SLOT_CHOICE;
        list_choices(&slot);
    }
    return slot;
}

Slot grammar_option_slot(const Option *option) {
    return slot_named(option->value, strlen(option->value), SLOT_OTHER);
}

bool grammar_argument(const Command *command, int index, Slot *slot) {
    const char *word = command->usage ? command->usage : "";
    for (int i = 0; i < index; i++) {
        word += strcspn(word, " ");
        word += *word == ' ';
    }
    if (!*word || index >= command->max_arguments)
        return false;
    word += *word == '[';
    size_t length = strcspn(word, " ]");
    bool repeats = length > 3 && memcmp(word + length - 3, "...", 3) == 0;
    *slot = slot_named(word, repeats ? length - 3 : length, SLOT_FILE);
    slot->repeats = repeats;
    return true;
}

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
