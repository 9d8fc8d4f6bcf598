// Which outside engines the owner of a worker lets a job run.
#pragma once

#include "base/option.h"
#include "farm/player.h"

// The first word of an outside engine's command must equal one of `programs`, byte for byte. Paths
// are not resolved, and the other words are free. A relative path comes after any dir=, and an
// engine with files= needs "shipped:" before its word. The error speaks of the worker as "it".
bool allowlist_check(TextList programs, const Player *player, Error *error);
