#include "base/installation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// cmake/Install.cmake defines FLIPFARM_WORKER_FOLDER and FLIPFARM_MANUAL_FOLDER.
const char INSTALLED_WORKER_FOLDER[] = FLIPFARM_WORKER_FOLDER;

const char *const WORKER_PROGRAMS[] = {"flipfarm-worker", "flipfarm-worker-aarch64", NULL};

// Whether `place`, a path from the program's folder, holds `name`. It then becomes *folder.
static bool holds(const char *place, const char *name, Path *folder) {
    Path program = {{0}};
    char *slash =
        readlink("/proc/self/exe", program.text, PATH_MAX) > 0 ? strrchr(program.text, '/') : NULL;
    if (!slash)
        return false;
    *slash = 0;
    return realpath(path_format("%s/%s", program.text, place).text, folder->text) &&
           path_exists(path_format("%s/%s", folder->text, name).text);
}

bool installation_find_worker(const char *name, Path *file) {
    Path folder;
    if (!holds(".", name, &folder) && !holds(INSTALLED_WORKER_FOLDER, name, &folder))
        return false;
    *file = path_format("%s/%s", folder.text, name);
    return true;
}

static bool holds_manual(const char *place, Path *folder) {
    return holds(place, "README.md", folder) && holds(place, "docs", folder) &&
           holds(place, "examples", folder);
}

bool installation_find_manual(Path *folder) {
    return holds_manual(FLIPFARM_MANUAL_FOLDER, folder) || holds_manual("..", folder);
}
