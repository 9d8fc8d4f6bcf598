// flipfarm: finds the command, runs it, and turns its error into a message and an exit code.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/args/call.h"
#include "cli/args/config.h"
#include "cli/args/help.h"
#include "cli/args/output_check.h"
#include "cli/commands/list.h"
#include "cli/output/signals.h"
#include "cli/workers/workers.h"

enum { EXIT_BAD_INPUT = 2 };

// Otherwise a file that we open could take the number of a closed stream and receive its output.
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            _exit(EXIT_FAILURE);
}

static bool run_command(const Command *command, TextList words, Console *console,
                        const atomic_bool *stop, Error *error) {
    Call call = {.console = console, .stop = stop};
    Config config = {0};
    bool ok = call_parse(&call, command, words, error);
    if (ok && call.common.help)
        help_print_command(stdout, command);
    else if (ok)
        ok = (!call.common.config || config_read(&config, call.common.config, &call, error)) &&
             workers_refuse_url_arguments(&call, error) && call_check_arguments(&call, error) &&
             output_check_call(&call, error) && command->run(&call, error);
    call_free(&call);
    config_free(&config);
    return ok;
}

static bool starts_with_word(TextList words, const char *word) {
    return words.count > 0 && strcmp(words.items[0], word) == 0;
}

static bool run(TextList words, Console *console, const atomic_bool *stop, Error *error) {
    if (starts_with_word(words, "--version") || starts_with_word(words, "version")) {
        puts("flipfarm " FLIPFARM_VERSION);
        return true;
    }
    bool help = starts_with_word(words, "--help") || starts_with_word(words, "-h") ||
                starts_with_word(words, "help");
    if (help)
        words = (TextList){words.items + 1, words.count - 1};
    const Command *command;
    if (!command_take(commands, &words, &command, error))
        return false;
    if (!command) {
        help_print_overview(help ? stdout : stderr, commands);
        return help || error_set(error, ERROR_INPUT, "name one of these commands");
    }
    if (!help)
        return run_command(command, words, console, stop, error);
    help_print_command(stdout, command);
    return true;
}

static bool flush_results(Error *error) {
    errno = EIO; // stands for the cause of an earlier write's failure, which is gone
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_errno(error, "cannot write to standard output");
}

int main(int argc, char **argv) {
    memory_set_up();
    occupy_closed_streams();
    const atomic_bool *stop = signals_install();
    Console *console = console_open();
    Error error = {0};
    TextList words = {(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0};
    bool ok = run(words, console, stop, &error) && flush_results(&error);
    console_clear(console);
    if (!ok)
        log_line(console_log(console), "flipfarm: %s", error.message);
    console_close(console);
    if (ok)
        return EXIT_SUCCESS;
    help_locate_files(stderr, error.message);
    // Ctrl-C also reaches child processes and breaks reads, so it can surface as any error.
    if (error.kind == ERROR_INTERRUPTED || *stop)
        return EXIT_INTERRUPTED;
    return error.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
