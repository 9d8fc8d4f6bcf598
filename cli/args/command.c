#include "cli/args/command.h"

#define FIELD(name) offsetof(CommonOptions, name)

const Option common_options[] = {
    {"json", OPTION_FLAG, FIELD(json), .help = "Print the result as one JSON object"},
    {"size", OPTION_INT, FIELD(size), "4|6|8", "8", "Board size; weights bring their own", 4, 8},
    {"seed", OPTION_SEED, FIELD(seed), "N", "1", .help = "The same seed gives the same games"},
    {"worker", OPTION_LIST, FIELD(workers), "WORKER",
     .help = "Where games are played, such as threads:4; without it, on every core here"},
    {"evaluator", OPTION_CHOICE, FIELD(evaluator), "auto|simd|blas|reference", "auto",
     .help = "The code that runs nets; all give the same games"},
    {"config", OPTION_TEXT, FIELD(config), "FILE",
     .help = "A JSON object of these option names; flags override it"},
    {"encoding", OPTION_TEXT, FIELD(encoding), "NAME",
     .help = "Of the text files that are read, if not UTF-8: any that 'iconv -l' lists"},
    {"help", OPTION_FLAG, FIELD(help), .help = "Show this help"},
    {0},
};

bool call_given(const Call *call, const char *name) {
    return text_list_has(&call->given, name);
}

void call_note_unused(const Call *call, const char *const *names, const char *when) {
    for (; *names; names++)
        if (call_given(call, *names))
            log_line(console_log(call->console), "note: --%s has no effect %s", *names, when);
}
