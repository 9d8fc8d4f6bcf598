// Axes of a sweep that cannot change any weight, and so would show a certain difference of 0.
#pragma once

#include "farm/sweep/grid.h"

// Refuses an axis that has no effect in any run of the grid, whose nets must be those that the runs
// will have. It knows only the causes that the settings show.
bool idle_axes_refuse(const Grid *grid, const cJSON *axes, Error *error);
