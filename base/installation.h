// The files that come with the program. They are sought from where it really lies, whatever link
// or PATH led to it, so an installation can be moved as a whole.
#pragma once

#include "base/file.h"

// Where flipfarm-worker is installed, from the program's folder: "../libexec/flipfarm".
extern const char INSTALLED_WORKER_FOLDER[];

// The static worker programs that may have come with it. The list ends with NULL.
extern const char *const WORKER_PROGRAMS[];

// One of those, as built or as installed.
bool installation_find_worker(const char *name, Path *file);

// The folder that holds docs/ and examples/: the installed one, or the source above a build folder.
bool installation_find_manual(Path *folder);
