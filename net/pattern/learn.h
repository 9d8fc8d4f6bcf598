// The pattern net as it learns, in floats.
#pragma once

#include "net/architecture/learner.h"

extern const Learner PATTERN_LEARNER;
