#include "cli/workers/worker_set.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/safe_text.h"
#include "base/text_file.h"

enum { MAX_NAME_BYTES = 200 }; // a report has room for such a name and a number

void workers_keep(Workers *workers, Transport transport) {
    workers->transports = memory_reserve(workers->transports, &workers->capacity,
                                         workers->count + 1, sizeof transport);
    workers->transports[workers->count++] = transport;
}

const char *workers_unique_name(Workers *workers, const char *wanted) {
    Path safe; // the name is stored and shown, and a command in it may hold a URL
    safe_text_copy(safe.text, sizeof safe.text, wanted);
    int length = (int)text_cut(safe.text, MAX_NAME_BYTES);
    Path name = path_format("%.*s", length, safe.text);
    for (int rank = 2; text_list_has(&workers->names, name.text); rank++)
        name = path_format("%.*s#%d", length, safe.text, rank);
    char *copy = memory_copy_text(name.text);
    text_list_add(&workers->names, copy);
    return copy;
}
