// The result of `tune`, once it has done a step.
#pragma once

#include "cli/tune/tuning.h"

cJSON *tuning_json(const Tuning *tuning);
void tuning_print(const Tuning *tuning);
