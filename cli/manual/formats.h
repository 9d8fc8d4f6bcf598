// What the build makes from the tables of commands and options. Each function writes the start of
// a file, and the *_tail file beside it holds the rest.
#pragma once

#include "base/bytes.h"

void man_page_write(Buffer *out);
void bash_completion_write(Buffer *out);
void zsh_completion_write(Buffer *out);
