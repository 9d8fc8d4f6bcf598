// The end of what another program wrote to its standard error, for the message that explains it.
#pragma once

#include "base/bytes.h"

// Appends, and drops all but the last few hundred bytes.
void stderr_tail_add(Buffer *tail, const void *data, size_t size);

// Adds ": " and the last few hundred bytes of any text, if there are some, to the message: on one
// line, without control codes.
void stderr_tail_explain(const Buffer *tail, Error *error);
