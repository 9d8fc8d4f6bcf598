#include "cli/args/output_check.h"

#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process/words.h"
#include "cli/args/call.h"
#include "cli/args/slot.h"
#include "farm/runs/run.h"
#include "farm/store/match_store.h"

// Refused in any folder, since the command itself may be about to make a store there.
static const char *const LEDGERS[] = {"ledger.sqlite*", "matches.sqlite*", "sweep.sqlite*",
                                      "ratings.sqlite*", NULL};

// The lists of names that are read beside a .wtb file.
static const char *const WTHOR_LISTS[] = {"wthor.jou", "wthor.trn", NULL};

// The other files at the top of a run. Those in the nets/ of a run or a store are its own too.
static const char *const RUN_FILES[] = {"trainer.state", "metrics.jsonl",
                                        "events.out.tfevents.*.flipfarm", NULL};

typedef struct {
    const char *typed;
    Path spellings[2]; // as typed, and with its links followed
} Output;

static Path parent_of(Path path) {
    return path_format("%s", dirname(path.text));
}

static bool is_named(Path file, const char *const *patterns) {
    const char *name = basename(file.text);
    while (*patterns && fnmatch(*patterns, name, FNM_CASEFOLD) != 0)
        patterns++;
    return *patterns;
}

static bool is_kept_in(const char *folder, Path file) {
    Path parent = parent_of(file);
    return path_is_same_file(parent.text, path_format("%s/nets", folder).text, false) ||
           (is_named(file, RUN_FILES) && path_is_same_file(parent.text, folder, false));
}

static bool check_folder(const Output *output, const char *folder, Error *error) {
    bool is_run = run_exists(folder);
    if (!is_run && !path_exists(store_file(folder).text))
        return true;
    for (size_t i = 0; i < COUNT_OF(output->spellings); i++)
        if (is_kept_in(folder, output->spellings[i]))
            return error_set(error, ERROR_INPUT, "%s belongs to the %s %s; name another output",
                             output->typed, is_run ? "run" : "store", folder);
    return true;
}

// A run's nets/ may be a link to another disk, where only the run's name shows whose they are.
static bool check_input(const Output *output, const char *input, Error *error) {
    if (path_is_folder(input))
        return check_folder(output, input, error);
    return !path_is_same_file(path_of_input(input), output->spellings[0].text, true) ||
           error_set(error, ERROR_INPUT, "%s and %s are the same file; name another output", input,
                     output->typed);
}

// A path may go on with a player's @ITERATION or ,SETTINGS.
static bool check_player(const Output *output, const char *name, Error *error) {
    for (size_t length = strnlen(name, PATH_MAX); length > 0; length--)
        if (strchr(",@", name[length]) &&
            !check_input(output, path_format("%.*s", (int)length, name).text, error))
            return false;
    return true;
}

// A program and the files that it is given, such as an engine's book, also after --option=.
static bool check_command(const Output *output, const char *command, Error *error) {
    Words words;
    if (!words_split(command, &words, &(Error){0}))
        return true;
    bool ok = true;
    for (size_t i = 0; ok && i < words.count; i++)
        for (const char *rest = words.items[i]; ok && *rest; rest += *rest != 0) {
            ok = strcmp(rest, "-") == 0 || check_player(output, rest, error);
            rest += strcspn(rest, ":=");
        }
    words_free(&words);
    return ok;
}

static bool check_value(const Output *output, SlotKind kind, const char *value, Error *error) {
    if (kind == SLOT_OTHER || kind == SLOT_CHOICE)
        return true;
    bool is_command = kind == SLOT_PROGRAM ||
                      ((kind == SLOT_PLAYER || kind == SLOT_WORKER) && strchr(value, ':'));
    return check_player(output, value, error) &&
           (!is_command || check_command(output, value, error));
}

static bool check_options(const Call *call, const OptionGroup *group, const Output *output,
                          const char *spared, Error *error) {
    for (const Option *option = group ? group->table : common_options; option->name; option++) {
        if (strcmp(option->name, "out") == 0 || (spared && strcmp(option->name, spared) == 0))
            continue;
        TextList values = call_texts(call, group, option);
        for (size_t i = 0; i < values.count; i++)
            if (!check_value(output, slot_of_option(option).kind, values.items[i], error))
                return false;
    }
    return true;
}

static bool check_inputs(const Call *call, const Output *output, const char *spared, Error *error) {
    Slot slot = {0};
    for (size_t i = 0; i + call->command->writes_last_argument < call->arguments.count; i++) {
        if (!slot.repeats)
            slot_of_argument(call->command, (int)i, &slot);
        if (!check_value(output, slot.kind, call->arguments.items[i], error))
            return false;
    }
    const OptionGroup *group = NULL;
    do {
        if (!check_options(call, group, output, spared, error))
            return false;
    } while ((group = command_next_group(call->command, group)));
    return true;
}

static bool check_owners(const Output *output, Error *error) {
    for (size_t i = 0; i < COUNT_OF(output->spellings); i++) {
        if (is_named(output->spellings[i], LEDGERS))
            return error_set(
                error, ERROR_INPUT,
                "the name of %s belongs to the ledger of a run or a store; name another output",
                output->typed);
        if (is_named(output->spellings[i], WTHOR_LISTS))
            return error_set(
                error, ERROR_INPUT,
                "the name of %s belongs to the lists of a WTHOR archive; name another output",
                output->typed);
        Path parent = parent_of(output->spellings[i]), above;
        if (!check_folder(output, parent.text, error) ||
            !check_folder(output, parent_of(parent).text, error) ||
            (realpath(path_format("%s/..", parent.text).text, above.text) &&
             !check_folder(output, above.text, error)))
            return false;
    }
    return true;
}

// Renaming would replace such a file, and root may write to any.
static bool check_writable(const Output *output, Error *error) {
    const char *path = output->spellings[0].text;
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || path_is_standard_output(path) ||
        ((info.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) && access(path, W_OK) == 0))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s is read-only; name another output, or make it writable", output->typed);
}

bool output_check(const Call *call, const char *path, const char *spared, Error *error) {
    Output output = {path, {path_format("%s", path_of_output(path))}};
    if (!realpath(output.spellings[0].text, output.spellings[1].text))
        output.spellings[1] = output.spellings[0];
    return check_inputs(call, &output, spared, error) && check_owners(&output, error) &&
           check_writable(&output, error);
}

bool output_check_default(const Call *call, const char *path, Error *error) {
    return call_given(call, "out") || output_check(call, path, NULL, error);
}

bool output_check_call(const Call *call, Error *error) {
    if (call->command->writes_last_argument)
        return output_check(call, call->arguments.items[call->arguments.count - 1], NULL, error);
    for (const OptionGroup *group = NULL; (group = command_next_group(call->command, group));) {
        const Option *out = option_find(group->table, "out");
        if (out && slot_of_option(out).kind == SLOT_FILE && call_given(call, "out"))
            return output_check(call, call_texts(call, group, out).items[0], NULL, error) ||
                   error_prefix(error, "--out");
    }
    return true;
}

bool output_check_page(const Call *call, const char *path, Error *error) {
    if (path_is_standard_output(path))
        return !call->common.json ||
               error_set(error, ERROR_INPUT, "the page and --json cannot share standard output");
    const char *ending = strrchr(path, '.');
    struct stat info;
    bool is_page = ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0);
    return is_page || stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
           error_set(error, ERROR_INPUT, "--out would replace %s; name an .html file", path);
}
