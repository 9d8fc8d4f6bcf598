#include "cloud/deploy/target.h"

#include "base/memory.h"

const char PACK_SCRIPT[] = "set -e; copy=$(mktemp -d " DATA_FOLDER "/.fetch.XXXXXX); "
                           "trap 'rm -rf \"$copy\"' EXIT; trap 'exit 1' INT TERM PIPE; "
                           "flipfarm copy " RUN_FOLDER " \"$copy/run\" >/dev/null; "
                           "tar -c -f - -C \"$copy/run\" .";

// `origin` names the seed, so that the same `up` can be repeated once the run has gone on from it.
const char SEED_SCRIPT[] =
    "set -e; cd " DATA_FOLDER "; rm -rf .seed; mkdir .seed; trap 'rm -rf .seed' EXIT; "
    "tar -x -f - -C .seed; "
    "if [ -n \"$(ls -A run 2>/dev/null)\" ]; then "
    "[ \"$(cat origin 2>/dev/null)\" = \"$(cat .seed/origin)\" ] && exit; "
    "echo 'the experiment already has another run; leave out --from-run and --from to go on with "
    "it, or use another name' >&2; exit 1; fi; "
    "[ ! -d run ] || rmdir run; sync -f .; mv .seed/* .; sync -f .";

Container *containers_add(ContainerList *list) {
    list->items = memory_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = (Container){0};
    return &list->items[list->count++];
}
