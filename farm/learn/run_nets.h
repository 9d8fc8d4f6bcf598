// Finds the nets of a run without opening it for training.
#pragma once

#include "base/file.h"

enum { RUN_BEST = -1 };

// The weight file of an iteration, or of the best net. The error lists the iterations that are
// kept.
bool run_net_path(const char *run, int iteration, Path *path, Error *error);
