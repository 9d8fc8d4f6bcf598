// The user's kubectl, in the chosen context and namespace.
#pragma once

#include "cloud/deploy/target.h"

// Fills in the call's prefix and stop flag.
bool kubectl_run(const Deployment *deployment, ToolCall call, Error *error);

// Gives `object` on standard input, so that no command line shows it, and has it validated
// strictly. kubectl's warnings go to the log.
bool kubectl_send(const Deployment *deployment, const char *const *words, const cJSON *object,
                  Error *error);

// `which` is a name or a selector. *found, which the caller deletes, is NULL if there is none.
bool kubectl_get(const Deployment *deployment, const char *kinds, const char *which, cJSON **found,
                 Error *error);

// Returns once the objects and their pods are gone. It is no error if there are none.
bool kubectl_delete(const Deployment *deployment, const char *kinds, const char *which,
                    Error *error);
