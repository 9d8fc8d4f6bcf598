#include "cli/terminal/watch.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

#define HOME "\033[H"
#define ERASE_LINE "\033[K"
#define ERASE_BELOW "\033[J"

// What is to be watched may have been started at the same moment.
static const double START_SECONDS = 3, RETRY_SECONDS = 0.2;

static void show_in_place(const char *view) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 2 || size.ws_col < 2)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    Buffer screen = {0};
    buffer_printf(&screen, HOME);
    for (int row = 1; *view && row < size.ws_row; row++) {
        size_t length = strcspn(view, "\n");
        const char *next = view + length + (view[length] == '\n');
        if (row == size.ws_row - 1 && *next)
            buffer_printf(&screen, "...");
        else
            console_put_fitted(&screen, view, length, size.ws_col - 1U);
        buffer_printf(&screen, ERASE_LINE "\n");
        view = next;
    }
    printf("%s" ERASE_BELOW, buffer_text(&screen));
    buffer_free(&screen);
}

// Shows nothing if `draw` fails.
static bool show_view(const Call *call, DrawView draw, bool in_place, bool *is_last, Error *error) {
    char *view = NULL;
    size_t size;
    FILE *out = open_memstream(&view, &size);
    if (!out)
        memory_exhausted();
    *is_last = false;
    bool ok = draw(call, out, is_last, error);
    fclose(out);
    // The last view stays on the screen, so it is shown whole.
    if (ok && in_place && !*is_last)
        show_in_place(view);
    else if (ok)
        printf("%s%s%s", in_place ? HOME ERASE_BELOW : "", view,
               *is_last || call->common.json ? "" : "\n");
    free(view);
    return ok;
}

static bool rest(const Call *call, double seconds, Error *error) {
    return pause_unless_stopped(seconds, call->stop) || keep_going(call->stop, error);
}

bool watch(const Call *call, double interval, DrawView draw, Error *error) {
    bool in_place = !call->common.json && console_is_terminal(STDOUT_FILENO);
    bool is_last;
    double deadline = clock_seconds() + START_SECONDS;
    while (!show_view(call, draw, in_place, &is_last, error))
        if (clock_seconds() > deadline || !rest(call, RETRY_SECONDS, error))
            return false;
    while (!is_last && fflush(stdout) == 0)
        if (!rest(call, interval, error) || !show_view(call, draw, in_place, &is_last, error))
            return false;
    return true;
}
