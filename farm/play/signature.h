// A known answer by which a worker shows that it plays as the manager does.
#pragma once

#include "base/hash.h"
#include "net/kernels/kernels.h"

// The digest of a few fixed games that cover the rules, the solver, the search and the pattern
// net, and of a residual net's predictions.
// Programs with equal signatures play the same games. It takes some milliseconds.
Hash signature_compute(const Kernels *kernels);
