// The report: one HTML file with its style, scripts and data inside. The scripts in web/ draw it.
#pragma once

#include "base/json.h"

// Deletes `data`.
bool page_write(const char *path, cJSON *data, Error *error);
