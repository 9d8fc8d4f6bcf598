// flipfarm-worker: `flipfarm worker` as one small file that needs no library, for bare hosts.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/output/signals.h"
#include "cli/static_worker/serve.h"
#include "farm/play/signature.h"

enum { EXIT_BAD_INPUT = 2 };

static void print_help(void) {
    puts("Usage: flipfarm-worker --stdio [OPTION]...\n\nPlays games for a flipfarm manager.\n");
    for (const Option *option = SERVE_OPTIONS; option->name; option++)
        printf("  --%s %s\n      %s%s\n", option->name, option->value ? option->value : "",
               option->help, option->type == OPTION_LIST ? " (repeatable)" : "");
    puts(
        "  --signature\n      Only print the signature of its games and the name of its evaluator");
}

// `words` ends with NULL.
static bool parse(char **words, ServeOptions *options, Error *error) {
    option_set_defaults(SERVE_OPTIONS, options);
    for (; *words; words++) {
        char *word = *words, *equals = strchr(word, '=');
        if (equals)
            *equals = 0;
        const Option *option =
            strncmp(word, "--", 2) == 0 ? option_find(SERVE_OPTIONS, word + 2) : NULL;
        if (!option)
            return error_set(error, ERROR_INPUT, "unknown option '%s'; --help lists them", word);
        const char *text = equals ? equals + 1 : "true";
        if (!equals && option->type != OPTION_FLAG)
            text = *++words;
        if (!text)
            return error_set(error, ERROR_INPUT, "%s needs a value", word);
        if (!option_parse(option, text, options, error))
            return error_prefix(error, "%s", word);
    }
    return true;
}

int main(int argc, char **argv) {
    memory_set_up();
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        print_help();
        return argc < 2 ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("flipfarm-worker " FLIPFARM_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--signature") == 0) {
        const Kernels *kernels = kernels_builtin();
        printf("%s %s\n", hash_text(signature_compute(kernels)).text, kernels_name(kernels));
        return EXIT_SUCCESS;
    }
    const atomic_bool *stop = signals_install();
    ServeOptions options = {0};
    Error error;
    bool ok =
        parse(argv + 1, &options, &error) && serve_stdio(&options, kernels_builtin(), stop, &error);
    free(options.allowed_engines.items);
    if (ok)
        return EXIT_SUCCESS;
    fprintf(stderr, "flipfarm-worker: %s\n", error.message);
    if (error.kind == ERROR_INTERRUPTED)
        return EXIT_INTERRUPTED;
    return error.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
