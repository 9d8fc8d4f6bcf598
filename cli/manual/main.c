// flipfarm-manual, which the build runs to make the man page and the completions.
#include <stdlib.h>

#include "base/file.h"
#include "base/option.h"
#include "cli/manual/formats.h"

enum { MAX_TAIL_BYTES = 1 << 20 };

static bool generate(const char *name, const char *tail, const char *path, Error *error) {
    static const Option choice = {"format", OPTION_CHOICE, .value = "man|bash|zsh"};
    static void (*const writers[])(Buffer *) = {man_page_write, bash_completion_write,
                                                zsh_completion_write};
    int format;
    if (!option_parse(&choice, name, &format, error))
        return false;
    Buffer text = {0};
    writers[format](&text);
    bool ok = file_read(tail, MAX_TAIL_BYTES, &text, error) &&
              file_write(path, text.data, text.size, error);
    buffer_free(&text);
    return ok;
}

int main(int argc, char **argv) {
    Error error = {0};
    if (argc == 4 ? generate(argv[1], argv[2], argv[3], &error)
                  : error_set(&error, ERROR_INPUT, "expected FORMAT TAIL OUT"))
        return EXIT_SUCCESS;
    fprintf(stderr, "flipfarm-manual: %s\n", error.message);
    return EXIT_FAILURE;
}
