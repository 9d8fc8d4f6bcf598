#include "farm/runs/run_name.h"

#include <string.h>

#include "base/option.h"

RunName run_name_parse(const char *name) {
    static const Option iteration = {"iteration", OPTION_INT, .min = 0, .max = INT_MAX};
    RunName whole = {path_format("%s", name), RUN_BEST}, split = whole;
    char *at = strrchr(split.folder.text, '@');
    if (!at || path_exists(name) ||
        !option_parse(&iteration, at + 1, &split.iteration, &(Error){0}))
        return whole;
    *at = 0;
    return run_exists(split.folder.text) ? split : whole;
}

size_t run_name_find(const char *player, RunName *name) {
    for (size_t length = strnlen(player, PATH_MAX - 1); length > 0; length--) {
        if (player[length] && player[length] != ',')
            continue;
        *name = run_name_parse(path_format("%.*s", (int)length, player).text);
        if (path_exists(name->folder.text))
            return length;
    }
    return 0;
}
