#include "cli/args/game_input.h"

enum { MAX_SKIPS_SHOWN = 10 };

static void log_skip(void *context, const Error *why) {
    SkipLog *skips = context;
    if (++skips->count <= MAX_SKIPS_SHOWN)
        log_line(console_log(skips->console), "skipped %s", why->message);
}

ReadOptions game_input_options(const Call *call, bool skip_bad, SkipLog *skips) {
    *skips = (SkipLog){.console = call->console};
    return (ReadOptions){.encoding = call->common.encoding,
                         .size = call->common.size,
                         .skip_bad = skip_bad,
                         .on_skip = log_skip,
                         .context = skips,
                         .log = console_log(call->console)};
}

void game_input_report(const SkipLog *skips) {
    if (skips->count > 0)
        log_line(console_log(skips->console), "skipped %zu bad game%s%s", skips->count,
                 skips->count == 1 ? "" : "s",
                 skips->count > MAX_SKIPS_SHOWN ? ", of which the first are shown" : "");
}
