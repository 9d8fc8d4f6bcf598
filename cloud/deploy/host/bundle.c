#include "cloud/deploy/host/bundle.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/installation.h"
#include "base/memory.h"
#include "cloud/deploy/archive.h"

enum { MAX_FILE_BYTES = 1 << 30 };

void bundle_add(Bundle *bundle, const char *name, const char *source) {
    bundle->files =
        memory_reserve(bundle->files, &bundle->capacity, bundle->count + 1, sizeof(BundleFile));
    BundleFile *file = &bundle->files[bundle->count++];
    file->name = path_format("%s", name);
    if (!realpath(source, file->source.text))
        file->source = path_format("%s", source);
}

// The program itself and the kernel's own library have no path.
static int add_library(struct dl_phdr_info *library, size_t size, void *bundle) {
    (void)size;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (slash)
        bundle_add(bundle, library->dlpi_addr == getauxval(AT_BASE) ? "loader" : slash + 1,
                   library->dlpi_name);
    return 0;
}

bool bundle_gather(Bundle *bundle, const char *script, Error *error) {
    bundle_add(bundle, "flipfarm", "/proc/self/exe");
    dl_iterate_phdr(add_library, bundle);
    Path worker;
    for (const char *const *name = WORKER_PROGRAMS; *name; name++)
        if (installation_find_worker(*name, &worker))
            bundle_add(bundle, *name, worker.text);
    Hasher hasher = hasher_start();
    hasher_add(&hasher, script, strlen(script));
    Buffer bytes = {0};
    bool ok = true;
    for (const BundleFile *it = bundle->files; ok && it < bundle->files + bundle->count; it++) {
        buffer_clear(&bytes);
        buffer_put_string(&bytes, it->name.text);
        ok = file_read(it->source.text, MAX_FILE_BYTES, &bytes, error);
        hasher_add(&hasher, bytes.data, bytes.size);
    }
    buffer_free(&bytes);
    bundle->hash = hasher_finish(hasher);
    return ok;
}

typedef struct {
    const Bundle *bundle;
    const char *script;
} Contents;

static bool stage_links(void *context, const Path *stage, Error *error) {
    const Contents *contents = context;
    const Bundle *bundle = contents->bundle;
    for (const BundleFile *it = bundle->files; it < bundle->files + bundle->count; it++)
        if (symlink(it->source.text, path_format("%s/%s", stage->text, it->name.text).text) != 0)
            return error_errno(error, "cannot write in %s", stage->text);
    return file_write(path_format("%s/manager.sh", stage->text).text, contents->script,
                      strlen(contents->script), error);
}

FILE *bundle_pack(const Bundle *bundle, const char *script, const atomic_bool *stop, Error *error) {
    return archive_make(stage_links, &(Contents){bundle, script}, true, stop, error);
}
