#include "engine/formats/wthor_names.h"

#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { HEADER_BYTES = 16, MAX_NAME_BYTES = 26 };
enum { SLOT_BYTES = 2 * MAX_NAME_BYTES + 1 }; // for a name in UTF-8

static const struct {
    const char *files[3];
    size_t name_bytes;
} LISTS[] = {
    [WTHOR_PLAYERS] = {{"WTHOR.JOU", "wthor.jou", "WTHOR.jou"}, 20},
    [WTHOR_EVENTS] = {{"WTHOR.TRN", "wthor.trn", "WTHOR.trn"}, MAX_NAME_BYTES},
};

static bool read_exactly(TextFile *file, const char *path, void *data, size_t size, Error *error) {
    size_t got = 0;
    return text_file_read(file, data, size, &got, error) &&
           (got == size ||
            error_set(error, ERROR_INPUT,
                      "%s is too short for the names that its header counts; get a new copy, or "
                      "remove it to read the games without names",
                      path));
}

static void put_name(iconv_t converter, char *name, size_t size, Buffer *names) {
    size = strnlen(name, size);
    while (size > 0 && name[size - 1] == ' ')
        size--;
    char *slot = memset(buffer_extend(names, SLOT_BYTES), 0, SLOT_BYTES);
    size_t room = SLOT_BYTES - 1;
    iconv(converter, &name, &size, &slot, &room); // every byte is Latin-1, and all fit
}

static bool read_names(TextFile *file, const char *path, WthorList list, Buffer *names,
                       Error *error) {
    uint8_t bytes[HEADER_BYTES];
    if (!read_exactly(file, path, bytes, sizeof bytes, error))
        return false;
    Reader header = reader_of(bytes, sizeof bytes);
    reader_u32(&header);          // the day it was made
    if (reader_u32(&header) != 0) // the count of games
        return error_set(error, ERROR_INPUT,
                         "%s does not start with the header of a WTHOR list of names; get a new "
                         "copy, or remove it to read the games without names",
                         path);
    iconv_t converter = iconv_open("UTF-8", "ISO-8859-1");
    if ((intptr_t)converter == -1)
        return error_errno(error, "cannot read the Latin-1 names of %s", path);
    bool ok = true;
    for (int left = reader_u16(&header); ok && left > 0; left--) {
        char name[MAX_NAME_BYTES];
        ok = read_exactly(file, path, name, LISTS[list].name_bytes, error);
        if (ok)
            put_name(converter, name, LISTS[list].name_bytes, names);
    }
    iconv_close(converter);
    return ok;
}

bool wthor_names_read(const char *path, WthorList list, Buffer *names, Error *error) {
    TextFile *file = text_file_open(path, NULL, error);
    bool ok = file && read_names(file, path, list, names, error);
    text_file_close(file);
    return ok;
}

bool wthor_names_find(const char *games_path, WthorList list, Buffer *names, Error *error) {
    const char *slash = strrchr(games_path, '/');
    int folder = slash ? (int)(slash + 1 - games_path) : 0;
    for (size_t i = 0; i < COUNT_OF(LISTS[list].files); i++) {
        Path path = path_format("%.*s%s", folder, games_path, LISTS[list].files[i]);
        if (access(path.text, F_OK) == 0)
            return wthor_names_read(path.text, list, names, error);
    }
    return true;
}

bool wthor_names_apply(const Buffer *names, size_t id, TaggedGame *game, Tag tag) {
    if (id >= names->size / SLOT_BYTES)
        return false;
    tagged_game_set(game, tag, buffer_text(names) + id * SLOT_BYTES);
    return true;
}
