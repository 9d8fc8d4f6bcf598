#include "base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { CHUNK_BYTES = 4096, END = -1 };

typedef struct {
    char data[CHUNK_BYTES];
    size_t size, used;
} Chunk;

struct TextFile {
    FILE *stream;
    char *path, *encoding;
    iconv_t converter;
    Chunk raw, text;   // as in the file, and in UTF-8
    int failure;       // the errno of a failed read
    bool misfit;       // the bytes after `text` are not in the encoding
    bool after_return; // the last line ended in CR, so an LF may still belong to it
    size_t line_number;
    Buffer line;
};

// Keeps the unused bytes and reads more behind them. False if there are no more.
static bool fill_raw(TextFile *file) {
    Chunk *raw = &file->raw;
    raw->size -= raw->used;
    memmove(raw->data, raw->data + raw->used, raw->size);
    raw->used = 0;
    if (feof(file->stream) || ferror(file->stream))
        return false;
    size_t got = fread(raw->data + raw->size, 1, CHUNK_BYTES - raw->size, file->stream);
    raw->size += got;
    if (ferror(file->stream))
        file->failure = errno;
    return got > 0;
}

// Leaves `text` empty at the end of the file, and at bytes that do not fit.
static void fill_text(TextFile *file) {
    char *out = file->text.data;
    size_t room = CHUNK_BYTES;
    for (bool more = true; more && room == CHUNK_BYTES && !file->misfit;) {
        more = fill_raw(file);
        char *in = file->raw.data;
        size_t left = file->raw.size;
        if (iconv(file->converter, left ? &in : NULL, &left, &out, &room) == (size_t)-1)
            file->misfit = errno == EILSEQ || (errno == EINVAL && !more);
        file->raw.used = file->raw.size - left;
    }
    file->text.size = CHUNK_BYTES - room;
    file->text.used = 0;
}

static bool fail_to_read(const char *path, Error *error) {
    if (errno == EINTR)
        return error_set(error, ERROR_INTERRUPTED, "stopped while reading %s", path);
    return error_errno(error, "cannot read %s", path);
}

static bool check_reading(const TextFile *file, Error *error) {
    errno = file->failure;
    return !file->failure || fail_to_read(file->path, error);
}

static bool open_converter(const char *encoding, iconv_t *converter, Error *error) {
    if (*encoding && (intptr_t)(*converter = iconv_open("UTF-8", encoding)) != -1)
        return true;
    return error_set(error, ERROR_INPUT,
                     "--encoding: \"%.*s\" is not a known encoding; 'iconv -l' lists them, such as "
                     "UTF-16, WINDOWS-1252 and CP932",
                     text_quote_length(encoding), encoding);
}

TextFile *text_file_open(const char *path, const char *encoding, Error *error) {
    encoding = encoding ? encoding : "UTF-8";
    iconv_t converter = NULL;
    if (!open_converter(encoding, &converter, error))
        return NULL;
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        fail_to_read(path, error);
        iconv_close(converter);
        return NULL;
    }
    TextFile *file = memory_new(1, sizeof *file);
    file->stream = stream;
    file->converter = converter;
    file->path = memory_copy_text(path);
    file->encoding = memory_copy_text(encoding);
    fill_raw(file);
    if (check_reading(file, error))
        return file;
    text_file_close(file);
    return NULL;
}

void text_file_close(TextFile *file) {
    if (!file)
        return;
    fclose(file->stream);
    iconv_close(file->converter);
    buffer_free(&file->line);
    free(file->path);
    free(file->encoding);
    free(file);
}

Reader text_file_peek(const TextFile *file) {
    return reader_of(file->raw.data, file->raw.size);
}

bool text_file_read(TextFile *file, uint8_t *data, size_t size, size_t *got, Error *error) {
    Chunk *raw = &file->raw;
    for (*got = 0; *got < size && (raw->used < raw->size || fill_raw(file)); ++*got)
        data[*got] = (uint8_t)raw->data[raw->used++];
    return check_reading(file, error);
}

static int next_byte(TextFile *file) {
    Chunk *text = &file->text;
    if (text->used == text->size)
        fill_text(file);
    return text->size ? (unsigned char)text->data[text->used++] : END;
}

static bool keep_byte(TextFile *file, int byte, Error *error) {
    if (byte < ' ' && !isspace(byte))
        return error_set(error, ERROR_INPUT,
                         "this is not a text file in %s (it holds control code %d); check the "
                         "path, or name its encoding with --encoding, such as UTF-16",
                         file->encoding, byte);
    if (file->line.size >= MAX_LINE_BYTES)
        return error_set(error, ERROR_INPUT,
                         "the line is longer than the limit of %d bytes; split it into lines",
                         MAX_LINE_BYTES);
    buffer_put_u8(&file->line, (uint8_t)byte);
    return true;
}

// iconv lets through numbers that are past the last character of Unicode.
static bool is_unicode(const char *text) {
    size_t length = 1;
    while (*text && (length = text_character_length(text)) > 0)
        text += length;
    return length > 0;
}

bool text_file_next(TextFile *file, char **line, Error *error) {
    *line = NULL;
    int byte = next_byte(file);
    if (file->after_return && byte == '\n')
        byte = next_byte(file);
    if (byte == END && !file->misfit)
        return check_reading(file, error);
    file->line_number++;
    buffer_clear(&file->line);
    for (; byte != END && byte != '\n' && byte != '\r'; byte = next_byte(file))
        if (!keep_byte(file, byte, error))
            return text_file_blame(file, error);
    if (!check_reading(file, error))
        return false;
    buffer_put_u8(&file->line, 0);
    char *text = (char *)file->line.data;
    if ((byte == END && file->misfit) || !is_unicode(text)) {
        error_set(error, ERROR_INPUT,
                  "the line is not %s text; name the file's encoding with --encoding, such as "
                  "UTF-16, WINDOWS-1252 or CP932",
                  file->encoding);
        return text_file_blame(file, error);
    }
    file->after_return = byte == '\r';
    size_t mark = strlen(BYTE_ORDER_MARK); // on any line, since files get joined
    *line = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    return true;
}

size_t text_file_line_number(const TextFile *file) {
    return file->line_number;
}

bool text_file_blame(const TextFile *file, Error *error) {
    return error_prefix(error, "%s:%zu", file->path, file->line_number);
}
