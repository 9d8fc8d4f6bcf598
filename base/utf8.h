// Measuring and cutting UTF-8 text.
#pragma once

#include <stddef.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// The length of `text`, cut to at most so many bytes and never within a character.
size_t text_cut(const char *text, size_t most);

// Copies a name. One that does not fit keeps both its ends around a digest of the whole, so that
// names that differ anywhere still differ. `capacity` counts the final zero, and is at least 16.
void text_shorten(const char *text, char *out, size_t capacity);

// The bytes of the first word of `text` that are worth quoting in a message, for "%.*s".
int text_quote_length(const char *text);

// The length of the UTF-8 character that starts here, or 0 if there is none.
size_t text_character_length(const char *character);
