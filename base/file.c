#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool path_is_same_file(const char *first, const char *second, bool only_regular) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino && (!only_regular || S_ISREG(a.st_mode));
}

// The XDG specification has relative paths ignored.
static bool path_of_user(const char *variable, const char *usual, Path *folder) {
    const char *chosen = getenv(variable);
    const char *home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        *folder = path_format("%s/flipfarm", chosen);
    else if (home && *home)
        *folder = path_format("%s/%s/flipfarm", home, usual);
    else
        return false;
    return true;
}

bool path_of_config(Path *folder) {
    return path_of_user("XDG_CONFIG_HOME", ".config", folder);
}

bool path_of_cache(Path *folder) {
    return path_of_user("XDG_CACHE_HOME", ".cache", folder);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

const char *path_of_input(const char *path) {
    return strcmp(path, "-") == 0 ? "/dev/stdin" : path;
}

const char *path_of_output(const char *path) {
    return strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

bool path_is_standard_output(const char *path) {
    return path_is_same_file(path, "/dev/stdout", false);
}

static bool is_empty_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    int entries = 0;
    while (entries <= 2 && readdir(folder)) // . and ..
        entries++;
    closedir(folder);
    return entries <= 2;
}

bool folder_is_empty(const char *path, const char *ignored) {
    DIR *folder = opendir(path);
    bool empty = true;
    for (struct dirent *entry; folder && empty && (entry = readdir(folder));)
        empty = entry->d_name[0] == '.' || strcmp(entry->d_name, "lost+found") == 0 ||
                (ignored && strncmp(entry->d_name, ignored, strlen(ignored)) == 0) ||
                is_empty_folder(path_format("%s/%s", path, entry->d_name).text);
    if (folder)
        closedir(folder);
    return empty;
}

// Nothing can be done for a folder that may be written but not read, or whose file system has no
// sync.
bool path_sync(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = file >= 0 ? fsync(file) == 0 || errno == EINVAL : errno == EACCES;
    ok = ok || error_errno(error, "cannot write %s to the disk", path);
    if (file >= 0)
        close(file);
    return ok;
}

static bool sync_parent(const char *path, Error *error) {
    Path copy = path_format("%s", path);
    return path_sync(dirname(copy.text), error);
}

bool folder_make(const char *path, Error *error) {
    Path parent = path_format("%s", path);
    for (char *slash = strchr(parent.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        int code = mkdir(parent.text, 0777) == 0 ? 0 : errno;
        if (code == 0 && !sync_parent(parent.text, error))
            return false;
        if (code == EACCES && !path_exists(parent.text)) {
            errno = EACCES;
            return error_errno(error, "cannot make the folder %s", parent.text);
        }
        *slash = '/';
    }
    int code = mkdir(path, 0777) == 0 ? 0 : errno;
    if (path_is_folder(path))
        return code != 0 || sync_parent(path, error);
    errno = code == EEXIST ? ENOTDIR : code;
    return error_errno(error, "cannot make the folder %s", path);
}

bool file_move(const char *from, const char *to, Error *error) {
    return rename(from, to) == 0 ? sync_parent(to, error)
                                 : error_errno(error, "cannot write %s", to);
}

bool file_move_aside(const char *path, Path *moved, Error *error) {
    struct stat info;
    int number = 1;
    do
        *moved = path_format("%s.%d.old", path, number++);
    while (lstat(moved->text, &info) == 0);
    return file_move(path, moved->text, error);
}

bool file_has_hash(const char *path, Hash hash) {
    struct stat info;
    FILE *stream = lstat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    Hasher hasher = hasher_start();
    uint8_t block[1 << 16];
    while (!feof(stream) && !ferror(stream))
        hasher_add(&hasher, block, fread(block, 1, sizeof block, stream));
    fclose(stream);
    return hash_equal(hasher_finish(hasher), hash);
}

bool file_read(const char *path, size_t limit, Buffer *contents, Error *error) {
    return file_read_checked(path, limit, NULL, contents, error);
}

bool file_read_checked(const char *path, size_t limit, StartCheck check, Buffer *contents,
                       Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return error_errno(error, "cannot open %s", path);
    struct stat info;
    bool too_large =
        fstat(fileno(stream), &info) == 0 && S_ISREG(info.st_mode) && (size_t)info.st_size > limit;
    uint8_t block[1 << 16];
    for (size_t total = 0, size; !too_large && (size = fread(block, 1, sizeof block, stream));) {
        if (total == 0 && check && !check(reader_of(block, size), error)) {
            fclose(stream);
            return error_prefix(error, "%s", path);
        }
        buffer_put(contents, block, size);
        total += size;
        too_large = total > limit;
    }
    bool ok = !ferror(stream) || error_errno(error, "cannot read %s", path);
    fclose(stream);
    if (too_large)
        return error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu bytes", path,
                         limit);
    return ok;
}

bool file_write(const char *path, const void *data, size_t size, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error))
        return false;
    if (size > 0)
        fwrite(data, 1, size, file.stream);
    return atomic_file_commit(&file, error);
}

// The descriptor of our own standard output or error if it is this file, and otherwise -1.
static int standard_stream_of(const struct stat *file) {
    struct stat info;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fstat(stream, &info) == 0 && info.st_dev == file->st_dev && info.st_ino == file->st_ino)
            return stream;
    return -1;
}

static FILE *open_partial(AtomicFile *file) {
    for (int number = getpid();; number++) {
        file->partial = path_format("%s.%d.partial", file->path.text, number);
        FILE *stream = fopen(file->partial.text, "wbxe");
        if (stream || errno != EEXIST)
            return stream;
    }
}

bool is_partial_ending(const char *text) {
    size_t digits = text[0] == '.' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 && strcmp(text + 1 + digits, ".partial") == 0;
}

bool atomic_file_open(AtomicFile *file, const char *path, Error *error) {
    *file = (AtomicFile){0};
    // Resolved, so that a link is written through and not replaced.
    if (!realpath(path, file->path.text))
        file->path = path_format("%s", path);
    struct stat info;
    bool exists = stat(path, &info) == 0;
    bool direct = exists && !S_ISREG(info.st_mode);
    // /dev/stdout may lead to a log that we are appending to, which must not be replaced.
    int standard = exists && !direct ? standard_stream_of(&info) : -1;
    if (standard >= 0) {
        file->stream = fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "wb");
        return file->stream || error_errno(error, "cannot write %s", path);
    }
    file->stream = direct ? fopen(path, "wbe") : open_partial(file);
    if (file->stream && exists && !direct)
        fchmod(fileno(file->stream), info.st_mode & 0777);
    return file->stream || error_errno(error, "cannot write %s", path);
}

bool atomic_file_commit(AtomicFile *file, Error *error) {
    bool direct = !file->partial.text[0];
    bool ok = (fflush(file->stream) == 0 && !ferror(file->stream) &&
               (direct || fsync(fileno(file->stream)) == 0)) ||
              error_errno(error, "cannot write %s", file->path.text);
    ok = ok && (direct || file_move(file->partial.text, file->path.text, error));
    if (ok)
        file->partial.text[0] = 0; // another writer may take the name
    atomic_file_discard(file);
    return ok;
}

void atomic_file_discard(AtomicFile *file) {
    if (!file->stream)
        return;
    fclose(file->stream);
    file->stream = NULL;
    if (file->partial.text[0])
        unlink(file->partial.text);
}
