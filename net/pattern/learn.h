// The pattern net as it learns, in floats.
#pragma once

#include "net/architecture/learner.h"

extern const Learner PATTERN_LEARNER;

// As its open(), for weights and moments that leave out the rows which no example will use. For
// each row and for their end, `places` has the number of kept rows before it. It is borrowed.
void *pattern_open_rows(NetKind kind, const uint32_t *places, Parameters *parameters);
