#include "cli/help.h"

#include <ctype.h>
#include <string.h>

#include "cli/call.h"

enum { WIDTH = 80, MEANING_COLUMN = 28 };

static const ExampleLine player_names[] = {
    {"random, greedy", "A random move; the move that turns most discs"},
    {"minimax,depth=4", "Alpha-beta over a hand-written evaluation"},
    {"perfect", "The exact solver, for 4x4 and endgames"},
    {"RUN, RUN@12, FILE", "A run's best net, its net of iteration 12, a .safetensors file"},
    {"RUN,sims=400,exact=12",
     "A net with settings: sims (0 plays the raw policy), exact (perfect play from this many "
     "empty squares), time (a clock, such as 0.1s), root (gumbel, puct or auto), cpuct"},
    {"gtp:COMMAND", "An outside engine; no shell runs the command"},
    {"nboard:DEPTH:COMMAND", "The same, over the NBoard protocol"},
    {"gtp,time=1s:COMMAND", "An engine with settings: time (for each move), grace (by which it may "
                            "be late), timeout (for other answers)"},
    {0},
};

// The cursor is at column `indent`, where later lines start too.
static void print_wrapped(FILE *out, const char *text, int indent) {
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        text += *text != 0;
    }
    fputc('\n', out);
}

static void print_row(FILE *out, const char *term, const char *meaning, int column) {
    if ((int)strlen(term) + 4 > column)
        fprintf(out, "  %s\n%*s", term, column, "");
    else
        fprintf(out, "  %-*s", column - 2, term);
    print_wrapped(out, meaning, column);
}

static void print_option(FILE *out, const Option *option) {
    Buffer term = {0};
    Buffer meaning = {0};
    buffer_printf(&term, "--%s", option->name);
    if (option->type != OPTION_FLAG)
        buffer_printf(&term, " %s", option->value);
    buffer_printf(&meaning, "%c%s", toupper((unsigned char)option->help[0]), option->help + 1);
    if (option->initial)
        buffer_printf(&meaning, " (default %s)", option->initial);
    if (option->type == OPTION_LIST)
        buffer_printf(&meaning, " (repeatable)");
    print_row(out, buffer_text(&term), buffer_text(&meaning), MEANING_COLUMN);
    buffer_free(&term);
    buffer_free(&meaning);
}

static void print_options(FILE *out, const Command *command) {
    for (const OptionGroup *group = NULL; (group = command_next_group(command, group));) {
        if (group->title || group == command->groups)
            fprintf(out, "\n%s:\n", group->title ? group->title : "Options");
        for (const Option *option = group->table; option->name; option++)
            print_option(out, option);
    }
    fputs("\nCommon options:\n", out);
    for (const Option *option = common_options; option->name; option++)
        if (!command_find_option(command, option->name))
            print_option(out, option);
}

static void print_example(FILE *out, const ExampleLine *example) {
    fprintf(out, "  flipfarm %s\n", example->line);
    if (example->meaning) {
        fputs("      ", out);
        print_wrapped(out, example->meaning, 6);
    }
}

void help_print_command(FILE *out, const Command *command) {
    fprintf(out, "Usage: flipfarm %s %s%s[OPTION]...\n\n%s.\n", command->name,
            command->usage ? command->usage : "", command->usage ? " " : "", command->summary);
    if (command->details) {
        fputc('\n', out);
        print_wrapped(out, command->details, 0);
    }
    if (command->takes_players) {
        fputs("\nPlayers:\n", out);
        for (const ExampleLine *name = player_names; name->line; name++)
            print_row(out, name->line, name->meaning, MEANING_COLUMN);
    }
    print_options(out, command);
    fputs("\nExamples:\n", out);
    for (const ExampleLine *example = command->examples; example->line; example++)
        print_example(out, example);
}

void help_print_overview(FILE *out) {
    fputs("Usage: flipfarm COMMAND [ARGUMENT]... [OPTION]...\n\n"
          "A self-play farm for Othello: it trains nets and plays matches.\n\nCommands:\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        print_row(out, (*command)->name, (*command)->summary, 14);
    fputs("\nExamples:\n", out);
    print_example(out, &(ExampleLine){"train run --time 1m", "Train a net in the folder 'run'"});
    print_example(out, &(ExampleLine){"duel run minimax", "See how strong it is"});
    fputs("\n'flipfarm help COMMAND' shows a command's options and examples.\n"
          "'flipfarm --version' shows the version.\n",
          out);
}
