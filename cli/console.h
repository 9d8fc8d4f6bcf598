// Standard error: log lines, and below them on a terminal one live progress line. Any thread may
// use a console. Control characters in the text are shown as '?'.
#pragma once

#include "base/log.h"

typedef struct Console Console;

Console *console_open(void);
void console_close(Console *console);

// For log_line(), and for libraries.
Log console_log(Console *console);

// Call as often as you like. A terminal gets the line in place, cut to its width; anything else
// gets it as a plain line every few seconds.
void console_progress(Console *console, const char *format, ...) PRINTF_LIKE(2, 3);

// Removes the progress line. Call it before printing a result.
void console_clear(Console *console);

typedef struct {
    char text[24];
} DurationText;

DurationText duration_text(double seconds); // rounded for people: "42s", "3m05s", "2h10m"
