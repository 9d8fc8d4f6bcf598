// The pattern net as it plays, in whole numbers.
#pragma once

#include "net/architecture/architecture.h"

extern const Architecture PATTERN_ARCHITECTURE;
