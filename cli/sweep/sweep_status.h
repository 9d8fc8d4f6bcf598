// `status` of a sweep: how far each of its runs has come.
#pragma once

#include "cli/args/command.h"

// Of the sweep in the call's argument. It is `finished` once its runs are, and it has ended.
bool sweep_status_draw(const Call *call, FILE *out, bool *finished, Error *error);
