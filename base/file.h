// Whole files, and writes that a crash or a full disk cannot leave half done.
#pragma once

#include <limits.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/hash.h"

// One byte longer than the system allows, so that a path cut to fit is refused by the system.
typedef struct {
    char text[PATH_MAX + 1];
} Path;

Path path_format(const char *format, ...) PRINTF_LIKE(1, 2);
bool path_exists(const char *path);
bool path_is_folder(const char *path);

// Whether both exist and are one file; with `only_regular`, one that is no device or pipe.
bool path_is_same_file(const char *first, const char *second, bool only_regular);

// These give "/dev/stdin" or "/dev/stdout" for "-", and any other path as it is.
const char *path_of_input(const char *path);
const char *path_of_output(const char *path);

bool path_is_standard_output(const char *path); // by any name

// The user's folder for flipfarm: ~/.config/flipfarm, or under XDG_CONFIG_HOME. False without HOME.
bool path_of_config(Path *folder);
bool path_of_cache(Path *folder); // the same for ~/.cache and XDG_CACHE_HOME

// Or missing. Hidden files, empty folders, the lost+found of a fresh volume, and names that start
// with `ignored`, which may be NULL, do not count.
bool folder_is_empty(const char *path, const char *ignored);

// With any missing parents. They last through a power cut.
bool folder_make(const char *path, Error *error);

// Makes a file's contents, or the names in a folder, last through a power cut.
bool path_sync(const char *path, Error *error);

// A rename that lasts through a power cut.
bool file_move(const char *from, const char *to, Error *error);

// Frees a name by renaming what has it to PATH.N.old, which `moved` receives.
bool file_move_aside(const char *path, Path *moved, Error *error);

// Whether it is a regular file, and no symbolic link, that has this SHA-256.
bool file_has_hash(const char *path, Hash hash);

// Appends the file to `contents`. A file of more than `limit` bytes is refused.
bool file_read(const char *path, size_t limit, Buffer *contents, Error *error);

// The same, but `check` sees the first 64 KiB and may refuse the rest unread. Its error gets the
// path.
typedef bool (*StartCheck)(Reader start, Error *error);
bool file_read_checked(const char *path, size_t limit, StartCheck check, Buffer *contents,
                       Error *error);

bool file_write(const char *path, const void *data, size_t size, Error *error);

// Written as PATH.NUMBER.partial and renamed on commit; until then an older file stays as it was.
// A committed file lasts through a power cut.
// Devices, pipes and our own standard streams are written directly.
// Write errors on `stream` surface in the commit.
typedef struct {
    FILE *stream;
    Path path, partial;
} AtomicFile;

bool atomic_file_open(AtomicFile *file, const char *path, Error *error);
bool atomic_file_commit(AtomicFile *file, Error *error);
void atomic_file_discard(AtomicFile *file); // does nothing after a commit, or to {0}

// Whether this is all that follows PATH in the name of a partial file.
bool is_partial_ending(const char *text);
