#include "farm/blobs/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

enum { ABANDONED_SECONDS = 3600 }; // after which a partial file has no writer

static const char PARTIAL[] = ".partial."; // between the hash and six random characters

// A file of ours starts with one of these. Packed weights do so by themselves, and are stored as
// they are; any other blob is stored behind the second.
enum { MAGIC_BYTES = 4 };
static const char WEIGHTS_MAGIC[] = "FFNN", BLOB_MAGIC[] = "FFBL";

typedef struct {
    char name[NAME_MAX + 1];
    uint64_t size;
    struct timespec used;
} Entry;

DiskCache disk_cache_at(const char *root, uint64_t limit) {
    Path path = path_format("%s", root ? root : "");
    if (!path.text[0])
        path_of_cache(&path);
    return (DiskCache){path.text[0] ? path_format("%s/weights", path.text) : path, limit, path};
}

// The kernel's own stamps are too coarse to order uses that are close together.
static void mark_used(int file) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(file, times);
}

static bool file_starts_with(int file, const char *magic) {
    char start[MAGIC_BYTES];
    return pread(file, start, MAGIC_BYTES, 0) == MAGIC_BYTES &&
           memcmp(start, magic, MAGIC_BYTES) == 0;
}

static size_t prefix_bytes(Reader bytes) {
    bool is_marked =
        bytes.left >= MAGIC_BYTES && memcmp(bytes.data, WEIGHTS_MAGIC, MAGIC_BYTES) == 0;
    return is_marked ? 0 : MAGIC_BYTES;
}

// The blob's bytes, from memory_new_table(), or NULL.
static uint8_t *read_blob(int file, size_t *size) {
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    off_t start = file_starts_with(file, BLOB_MAGIC) ? MAGIC_BYTES : 0;
    if (info.st_size < start || info.st_size - start > MAX_BLOB_BYTES)
        return NULL;
    *size = (size_t)(info.st_size - start);
    uint8_t *data = memory_new_table(*size, 1);
    if (pread(file, data, *size, start) == (ssize_t)*size)
        return data;
    free(data);
    return NULL;
}

Blob *disk_cache_load(const DiskCache *cache, Hash hash) {
    if (cache->limit == 0 || !cache->folder.text[0])
        return NULL;
    Path path = path_format("%s/%s", cache->folder.text, hash_text(hash).text);
    int file = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return NULL;
    size_t size = 0;
    uint8_t *data = read_blob(file, &size);
    Blob *blob = NULL;
    if (data && hash_equal(hash_of(data, size), hash)) {
        blob = blob_adopt(data, size, hash);
        mark_used(file);
    } else {
        free(data);
    }
    close(file);
    return blob;
}

static int entry_compare_newest_first(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    if (a->used.tv_sec != b->used.tv_sec)
        return a->used.tv_sec > b->used.tv_sec ? -1 : 1;
    if (a->used.tv_nsec != b->used.tv_nsec)
        return a->used.tv_nsec > b->used.tv_nsec ? -1 : 1;
    return strcmp(a->name, b->name);
}

// Other programs name files by their hash too, so the name alone does not tell.
static bool is_ours(DIR *folder, const char *name) {
    if (strspn(name, "0123456789abcdef") != 2 * (size_t)HASH_SIZE)
        return false;
    const char *rest = name + 2 * (size_t)HASH_SIZE;
    if (*rest)
        return strncmp(rest, PARTIAL, strlen(PARTIAL)) == 0 && strlen(rest) == strlen(PARTIAL) + 6;
    int file = openat(dirfd(folder), name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == EACCES; // a worker in a container writes as root
    bool ours = file_starts_with(file, WEIGHTS_MAGIC) || file_starts_with(file, BLOB_MAGIC);
    close(file);
    return ours;
}

static Entry *list_entries(DIR *folder, size_t *count) {
    size_t capacity = 1;
    Entry *entries = memory_new(capacity, sizeof *entries);
    *count = 0;
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat info;
        if (fstatat(dirfd(folder), item->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(info.st_mode) || !is_ours(folder, item->d_name))
            continue;
        entries = memory_reserve(entries, &capacity, *count + 1, sizeof *entries);
        Entry *entry = &entries[(*count)++];
        *entry = (Entry){.size = (uint64_t)info.st_size, .used = info.st_mtim};
        snprintf(entry->name, sizeof entry->name, "%s", item->d_name);
    }
    qsort(entries, *count, sizeof *entries, entry_compare_newest_first);
    return entries;
}

// Partial files are spared while they may have a writer, who trims again after its rename.
static void cache_trim(const DiskCache *cache, uint64_t limit) {
    DIR *folder = opendir(cache->folder.text);
    if (!folder)
        return;
    size_t count;
    Entry *entries = list_entries(folder, &count);
    uint64_t total = 0;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        bool partial = strchr(entry->name, '.') != NULL;
        total += partial ? 0 : entry->size;
        if (partial ? time(NULL) - entry->used.tv_sec > ABANDONED_SECONDS : total > limit)
            unlinkat(dirfd(folder), entry->name, 0);
    }
    free(entries);
    closedir(folder);
}

static bool write_all(int file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const uint8_t *)data + done, size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool write_verified(int file, Reader bytes) {
    if (!write_all(file, BLOB_MAGIC, prefix_bytes(bytes)) ||
        !write_all(file, bytes.data, bytes.left))
        return false;
    size_t size = 0;
    uint8_t *copy = read_blob(file, &size);
    bool intact = copy && size == bytes.left && memcmp(copy, bytes.data, size) == 0;
    free(copy);
    errno = EIO;
    return intact;
}

// There is no fsync(): a file that a power cut spoils fails its check, and is fetched again.
static bool cache_write(const DiskCache *cache, const Blob *blob, Error *error) {
    Path path = path_format("%s/%s", cache->folder.text, hash_text(blob_hash(blob)).text);
    Path partial = path_format("%s%sXXXXXX", path.text, PARTIAL);
    int file = mkostemp(partial.text, O_CLOEXEC);
    if (file < 0)
        return error_errno(error, "cannot write in %s", cache->folder.text);
    bool ok = write_verified(file, blob_bytes(blob));
    if (ok) {
        mark_used(file);
        ok = rename(partial.text, path.text) == 0;
    }
    if (!ok) {
        error_errno(error, "cannot write in %s", cache->folder.text);
        unlink(partial.text);
    }
    close(file);
    return ok;
}

bool disk_cache_store(const DiskCache *cache, const Blob *blob, Error *error) {
    if (cache->limit == 0)
        return true;
    if (!cache->folder.text[0])
        return error_set(error, ERROR_INPUT, "neither HOME nor XDG_CACHE_HOME is set");
    size_t size = prefix_bytes(blob_bytes(blob)) + blob_bytes(blob).left;
    if (size > cache->limit)
        return error_set(error, ERROR_INPUT, "weights of %zu bytes exceed the cache's limit", size);
    if (!folder_make(cache->folder.text, error))
        return false;
    cache_trim(cache, cache->limit - size);
    bool ok = cache_write(cache, blob, error);
    cache_trim(cache, cache->limit); // others may have written meanwhile
    return ok;
}
