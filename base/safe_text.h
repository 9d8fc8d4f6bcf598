// Text that is fit to show: no password from a URL, and nothing that a terminal would obey.
// Every error and log line passes through here, so their callers may quote what the user typed.
#pragma once

#include <stddef.h>

// Copies as much of `text` as fits. A URL's login that holds a password becomes "...", and each
// control character but a tab or a line feed becomes '?'. The two arrays must not overlap.
void safe_text_copy(char *out, size_t capacity, const char *text);

// The bytes of the control character that starts here, in ASCII or UTF-8; 0 if there is none.
size_t control_character_length(const char *text);
