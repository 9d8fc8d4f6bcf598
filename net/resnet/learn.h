// The residual net as it learns, in floats.
#pragma once

#include "net/architecture/learner.h"

extern const Learner RESNET_LEARNER;
