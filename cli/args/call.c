#include "cli/args/call.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/args/suggest.h"
#include "engine/board.h"

static bool is_option(const char *word) {
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

// The place of the first word that is neither a common option nor the value of one.
static size_t skip_common_options(TextList words) {
    size_t at = 0;
    while (at < words.count && is_option(words.items[at])) {
        const char *word = words.items[at];
        const Option *option = option_find(common_options, word + strspn(word, "-"));
        if (!option && !strchr(word, '=') && strcmp(word, "-h") != 0)
            break;
        at += option && option->type != OPTION_FLAG ? 2 : 1;
    }
    return at;
}

// How many of the words spell the command's name; 0 if they do not.
static size_t match_name(const char *name, const char *const *words, size_t count) {
    for (size_t used = 0; used < count; used++) {
        size_t length = strcspn(name, " ");
        if (strlen(words[used]) != length || strncmp(words[used], name, length) != 0)
            break;
        if (!name[length])
            return used + 1;
        name += length + 1;
    }
    return 0;
}

static bool refuse_command(const Command *const *known, const char *word, Error *error) {
    if (is_option(word))
        return error_set(error, ERROR_INPUT,
                         "expected a command before '%s'; 'flipfarm --help' lists them", word);
    Suggestion suggestion = {.typed = word};
    Buffer family = {0};
    size_t length = strlen(word);
    for (const Command *const *command = known; *command; command++) {
        const char *name = (*command)->name;
        suggestion_offer(&suggestion, name);
        if (strncmp(name, word, length) == 0 && name[length] == ' ')
            buffer_printf(&family, "%s%s", family.size ? ", " : "", name + length + 1);
    }
    if (family.size)
        error_set(error, ERROR_INPUT, "follow '%s' with one of: %s", word, buffer_text(&family));
    else if (suggestion.best)
        error_set(error, ERROR_INPUT, "unknown command '%s'; did you mean '%s'?", word,
                  suggestion.best);
    else
        error_set(error, ERROR_INPUT, "unknown command '%s'; 'flipfarm --help' lists them", word);
    buffer_free(&family);
    return false;
}

bool command_take(const Command *const *known, TextList *words, const Command **command,
                  Error *error) {
    *command = NULL;
    size_t at = skip_common_options(*words);
    if (at >= words->count)
        return true;
    const char **rest = words->items + at;
    for (const Command *const *candidate = known; *candidate; candidate++) {
        size_t used = match_name((*candidate)->name, rest, words->count - at);
        if (used > 0) {
            words->count -= used;
            memmove(rest, rest + used, (words->count - at) * sizeof *rest);
            *command = *candidate;
            return true;
        }
    }
    return refuse_command(known, *rest, error);
}

static bool is_worker_group(const Command *command, const OptionGroup *group) {
    if (!command->workers)
        return false;
    for (const OptionGroup *other = command->workers->groups; other->table; other++)
        if (group == other)
            return true;
    return false;
}

const OptionGroup *command_next_group(const Command *command, const OptionGroup *group) {
    const OptionGroup *next = group ? group + 1 : command->groups;
    if (next->table)
        return next;
    return command->workers && !is_worker_group(command, group) ? command->workers->groups : NULL;
}

static void *group_target(const Call *call, const OptionGroup *group) {
    return (char *)(is_worker_group(call->command, group) ? call->worker_options : call->settings) +
           group->offset;
}

const Option *command_find_option(const Command *command, const char *name) {
    const Option *option = NULL;
    for (const OptionGroup *group = NULL; !option && (group = command_next_group(command, group));)
        option = option_find(group->table, name);
    return option;
}

bool command_shows_option(const Command *command, const Option *option) {
    size_t length = strlen(option->name);
    for (const char *name = command->ignores; name && *name; name += *name == ' ') {
        size_t size = strcspn(name, " ");
        if (size == length && strncmp(name, option->name, length) == 0)
            return false;
        name += size;
    }
    return true;
}

TextList call_texts(const Call *call, const OptionGroup *group, const Option *option) {
    char *field =
        (char *)(group ? group_target(call, group) : (void *)&call->common) + option->offset;
    if (option->type == OPTION_LIST)
        return *(TextList *)field;
    const char **text = (const char **)field;
    return (TextList){text, option->type == OPTION_TEXT && *text};
}

static void offer_table(Suggestion *suggestion, const Option *table) {
    for (const Option *option = table; option->name; option++)
        suggestion_offer(suggestion, option->name);
}

const Option *call_find_option(const Call *call, const char *name, const char *dashes,
                               Error *error) {
    const Option *option = command_find_option(call->command, name);
    if (!option)
        option = option_find(common_options, name);
    if (option)
        return option;
    Suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (const OptionGroup *group = NULL; (group = command_next_group(call->command, group));)
        offer_table(&suggestion, group->table);
    offer_table(&suggestion, common_options);
    if (suggestion.best)
        error_set(error, ERROR_INPUT, "unknown option '%s%.100s'; did you mean '%s%s'?", dashes,
                  name, dashes, suggestion.best);
    else
        error_set(error, ERROR_INPUT, "unknown option '%s%.100s'; 'flipfarm %s --help' lists them",
                  dashes, name, call->command->name);
    return NULL;
}

static bool set_common(Call *call, const Option *option, const char *text, Error *error) {
    bool ok = option_parse(option, text, &call->common, error);
    if (strcmp(option->name, "size") == 0 && !(ok && size_is_valid(call->common.size)))
        return error_set(error, ERROR_INPUT, "expected 4, 6 or 8, not '%s'", text);
    return ok;
}

bool call_set(Call *call, const Option *option, const char *text, Error *error) {
    if (!*text)
        return error_set(error, ERROR_INPUT, "the value is empty");
    const Option *row = option_find(common_options, option->name);
    if (row && !set_common(call, row, text, error))
        return false;
    for (const OptionGroup *group = NULL; (group = command_next_group(call->command, group));) {
        row = option_find(group->table, option->name);
        if (row && !option_parse(row, text, group_target(call, group), error))
            return false;
    }
    if (!call_given(call, option->name))
        text_list_add(&call->given, option->name);
    return true;
}

// Reads the option at words[*at], and moves *at to its value if that is the next word.
static bool parse_option(Call *call, TextList words, size_t *at, Error *error) {
    const char *word = words.items[*at];
    if (word[1] != '-')
        return error_set(error, ERROR_INPUT,
                         "unknown option '%s'; options have two dashes, and 'flipfarm %s --help' "
                         "lists them",
                         word, call->command->name);
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const Option *option = call_find_option(call, name, "--", error);
    if (!option)
        return false;
    const char *text = strchr(word, '=');
    if (text)
        text++;
    else if (option->type == OPTION_FLAG)
        text = "true";
    else if (*at + 1 < words.count && strncmp(words.items[*at + 1], "--", 2) != 0)
        text = words.items[++*at];
    else
        return error_set(error, ERROR_INPUT, "--%s needs a value: --%s %s", name, name,
                         option->value);
    return call_set(call, option, text, error) || error_prefix(error, "--%s", name);
}

static bool wants_help(TextList words) {
    for (size_t i = 0; i < words.count && strcmp(words.items[i], "--") != 0; i++)
        if (strcmp(words.items[i], "--help") == 0 || strcmp(words.items[i], "-h") == 0)
            return true;
    return false;
}

bool call_parse(Call *call, const Command *command, TextList words, Error *error) {
    call->command = command;
    call->settings = memory_new(1, MAX(command->settings_size, 1));
    if (command->workers)
        call->worker_options = memory_new(1, command->workers->size);
    option_set_defaults(common_options, &call->common);
    for (const OptionGroup *group = NULL; (group = command_next_group(command, group));)
        option_set_defaults(group->table, group_target(call, group));

    // Help is shown even if the rest of the line is wrong.
    call->common.help = wants_help(words);
    bool options_ended = false;
    for (size_t at = 0; at < words.count && !call->common.help; at++) {
        const char *word = words.items[at];
        if (options_ended || !is_option(word))
            text_list_add(&call->arguments, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (!parse_option(call, words, &at, error))
            return false;
    }
    return true;
}

bool call_check_arguments(const Call *call, Error *error) {
    const Command *command = call->command;
    if (call->arguments.count < (size_t)command->min_arguments)
        return error_set(error, ERROR_INPUT,
                         "an argument is missing from 'flipfarm %s %s'; --help has examples",
                         command->name, command->usage);
    if (call->arguments.count > (size_t)command->max_arguments)
        return error_set(error, ERROR_INPUT,
                         "unexpected argument '%s'; '%s' takes %s (quote any that has spaces)",
                         call->arguments.items[command->max_arguments], command->name,
                         command->usage ? command->usage : "no argument");
    return true;
}

static void free_lists(const Option *table, void *target) {
    for (const Option *option = table; option->name; option++)
        if (option->type == OPTION_LIST)
            free(((TextList *)((char *)target + option->offset))->items);
}

void call_free(Call *call) {
    if (!call->command)
        return;
    free_lists(common_options, &call->common);
    for (const OptionGroup *group = NULL; (group = command_next_group(call->command, group));)
        free_lists(group->table, group_target(call, group));
    free(call->settings);
    free(call->worker_options);
    free(call->arguments.items);
    free(call->given.items);
}
