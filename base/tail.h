// The end of what another program wrote to its standard error, for the message that explains it.
#pragma once

#include "base/bytes.h"

// Appends, and drops all but the last few hundred bytes.
void tail_add(Buffer *tail, const void *data, size_t size);

// Adds ": " and the tail, if it has any text, to the message: on one line, without control codes.
void tail_explain(const Buffer *tail, Error *error);
