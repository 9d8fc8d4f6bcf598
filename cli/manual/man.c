// The man page: what --help says of every command, with shared options listed once.
#include <string.h>

#include "cli/args/call.h"
#include "cli/args/help.h"
#include "cli/commands/list.h"
#include "cli/manual/formats.h"
#include "cli/workers/workers.h"
#include "engine/search/constants.h"

// Plain text as one line of roff. Dashes and quotes stay those of ASCII, so that they can be
// pasted.
static void put_line(Buffer *out, const char *font, const char *text) {
    static const char special[] = "\\-'`~^\"\n";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(ga",
                                          "\\(ti", "\\(ha", "\\(dq", "\n.br\n\\&"};
    buffer_printf(out, "\\f%s", font);
    for (; *text; text++) {
        const char *at = strchr(special, *text);
        if (at)
            buffer_printf(out, "%s", escapes[at - special]);
        else
            buffer_put(out, text, 1);
    }
    buffer_printf(out, "\\fR\n");
}

static void put_paragraph(Buffer *out, const char *font, const char *text) {
    buffer_printf(out, ".PP\n");
    put_line(out, font, text);
}

static void put_row(Buffer *out, const char *term, const char *meaning) {
    buffer_printf(out, ".TP\n");
    put_line(out, "B", term);
    put_line(out, "R", meaning ? meaning : "");
}

// `command` is NULL for options that several share.
static void put_options(Buffer *out, const Command *command, const Option *table) {
    for (const Option *option = table; option->name; option++) {
        if (command && !command_shows_option(command, option))
            continue;
        OptionHelp help = help_describe_option(option);
        put_row(out, help.term, help.meaning);
    }
}

static void put_examples(Buffer *out, const ExampleLine *examples) {
    Buffer line = {0};
    for (const ExampleLine *example = examples; example->line; example++) {
        buffer_clear(&line);
        buffer_printf(&line, "flipfarm %s", example->line);
        put_row(out, buffer_text(&line), example->meaning);
    }
    buffer_free(&line);
}

static void put_command(Buffer *out, const Command *command) {
    buffer_printf(out, ".SS \"flipfarm %s\"\n", command->name);
    Buffer text = {0};
    help_put_usage(&text, command);
    put_line(out, "B", buffer_text(&text));
    buffer_clear(&text);
    buffer_printf(&text, "%s. %s", command->summary, command->details ? command->details : "");
    if (command->workers)
        buffer_printf(&text, " It also takes the options under WORKERS.");
    put_paragraph(out, "R", buffer_text(&text));
    buffer_free(&text);
    for (const OptionGroup *group = command->groups; group->table; group++) {
        const char *title = help_group_title(command, group);
        if (title)
            put_paragraph(out, "I", title);
        put_options(out, command, group->table);
    }
    put_paragraph(out, "I", "Examples");
    put_examples(out, command->examples);
}

static void put_workers(Buffer *out) {
    buffer_printf(out, ".SH WORKERS\n");
    put_line(out, "R", "Each --worker names one of these. They change no game.");
    const WorkerKind *kind;
    for (size_t i = 0; (kind = worker_kind_at(i)); i++)
        put_row(out, kind->form, kind->meaning);
    for (const OptionGroup *group = worker_options.groups; group->table; group++) {
        if (group->title)
            buffer_printf(out, ".SS \"%s\"\n", group->title);
        put_options(out, NULL, group->table);
    }
}

void man_page_write(Buffer *out) {
    buffer_printf(out, ".TH FLIPFARM 1 \"\" \"flipfarm " FLIPFARM_VERSION "\" \"User Commands\"\n"
                       ".\\\" No hyphenation, which would split options, and a ragged right edge.\n"
                       ".nr HY 0\n.nh\n.ds AD l\n.ad l\n");
    buffer_printf(out, ".SH NAME\nflipfarm \\- self-play farm for Othello\n.SH SYNOPSIS\n");
    put_line(out, "B", HELP_USAGE "\nflipfarm help [COMMAND]\nflipfarm --version");
    buffer_printf(out, ".SH DESCRIPTION\n");
    put_line(out, "R", HELP_SUMMARY);
    put_examples(out, help_first_examples);
    buffer_printf(out, ".SH OPTIONS\n");
    put_line(out, "R",
             "Every command accepts these, and its --help lists those that it uses. A duration is "
             "written 90s, 10m, 2h or 1h30m.");
    put_options(out, NULL, common_options);
    buffer_printf(out, ".SH PLAYERS\n");
    for (const ExampleLine *name = help_player_names; name->line; name++)
        put_row(out, name->line, name->meaning);
    put_paragraph(out, "R", HELP_CONSTANTS ":");
    for (const Option *option = CONSTANT_OPTIONS; option->name; option++) {
        OptionHelp help = help_describe_setting(option);
        put_row(out, help.term, help.meaning);
    }
    buffer_printf(out, ".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++)
        put_command(out, *command);
    put_workers(out);
}
