#include "cli/args/slot.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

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

Slot slot_of_option(const Option *option) {
    return slot_named(option->value, strlen(option->value), SLOT_OTHER);
}

bool slot_of_argument(const Command *command, int index, Slot *slot) {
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
