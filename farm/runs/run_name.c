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
