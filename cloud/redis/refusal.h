// What Redis's error replies mean to the user.
#pragma once

#include "base/error.h"

// Returns false. A missing password is ERROR_INPUT; the server's owner may cure anything else
// while we try again.
bool refusal_explain(const char *reply, Error *error);
