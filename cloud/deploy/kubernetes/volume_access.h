// Carries a run to and from the manager's volume. While the manager runs, its own pod serves, since
// few volumes can be on two nodes. Otherwise a short-lived pod does, the shuttle. Its description
// is kept in a ConfigMap for as long as the data, so `fetch` needs only the experiment's name.
#pragma once

#include "cloud/deploy/target.h"

// Runs `script` with sh beside the volume. Either file may be NULL.
bool volume_run_script(const Deployment *deployment, const char *script, FILE *input, FILE *output,
                       Error *error);
