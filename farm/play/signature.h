// A known answer by which a worker shows that it plays as the manager does.
#pragma once

#include "base/hash.h"
#include "net/kernels/kernels.h"

// The digest of a few fixed games that cover the rules, the solver, the search and the pattern
// net, of a learner's training on them, and of a residual net's predictions. Programs with equal
// signatures give the same results. It takes some milliseconds.
Hash signature_compute(const Kernels *kernels);

// With the built-in kernels, computed once.
Hash signature_builtin(void);
