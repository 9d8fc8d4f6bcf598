#include "base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { CHUNK_BYTES = 4096, MAX_QUOTE_BYTES = 16 };
enum { END = -1, DOS_END_MARK = 0x1a, REPLACEMENT = 0xfffd };

typedef enum { BYTES, UTF16_LITTLE, UTF16_BIG } Encoding;

struct TextFile {
    FILE *stream;
    char *path;
    Encoding encoding;
    uint8_t chunk[CHUNK_BYTES];
    size_t chunk_size, chunk_used;
    int failure;       // the errno of a failed read
    bool after_return; // the last line ended in CR, so an LF may still belong to it
    size_t line_number;
    int titles_left;
    Buffer raw, line;
};

static void fill_chunk(TextFile *file) {
    bool stopped = feof(file->stream) || ferror(file->stream);
    file->chunk_size = stopped ? 0 : fread(file->chunk, 1, CHUNK_BYTES, file->stream);
    file->chunk_used = 0;
    if (!stopped && ferror(file->stream))
        file->failure = errno;
}

// Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
static Encoding detect_encoding(const uint8_t *data, size_t size) {
    if (size >= 2 && data[0] == 0xff && data[1] == 0xfe)
        return UTF16_LITTLE;
    if (size >= 2 && data[0] == 0xfe && data[1] == 0xff)
        return UTF16_BIG;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += data[i] == 0;
    if (MAX(zeros[0], zeros[1]) <= size / 4)
        return BYTES;
    return zeros[1] > zeros[0] ? UTF16_LITTLE : UTF16_BIG;
}

static bool fail_to_read(const char *path, Error *error) {
    if (errno == EINTR)
        return error_set(error, ERROR_INTERRUPTED, "stopped while reading %s", path);
    return error_errno(error, "cannot read %s", path);
}

TextFile *text_file_open(const char *path, Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        fail_to_read(path, error);
        return NULL;
    }
    TextFile *file = memory_new(1, sizeof *file);
    file->stream = stream;
    file->path = memory_copy_text(path);
    file->titles_left = MAX_TITLE_LINES;
    fill_chunk(file);
    if (ferror(stream)) {
        fail_to_read(path, error);
        text_file_close(file);
        return NULL;
    }
    file->encoding = detect_encoding(file->chunk, file->chunk_size);
    if (file->chunk_size >= 3 && memcmp(file->chunk, "\xef\xbb\xbf", 3) == 0)
        file->chunk_used = 3;
    return file;
}

void text_file_close(TextFile *file) {
    if (!file)
        return;
    fclose(file->stream);
    buffer_free(&file->raw);
    buffer_free(&file->line);
    free(file->path);
    free(file);
}

static int next_byte(TextFile *file) {
    if (file->chunk_used == file->chunk_size)
        fill_chunk(file);
    return file->chunk_size ? file->chunk[file->chunk_used++] : END;
}

Reader text_file_peek(const TextFile *file) {
    return reader_of(file->chunk + file->chunk_used, file->chunk_size - file->chunk_used);
}

bool text_file_read(TextFile *file, uint8_t *data, size_t size, size_t *got, Error *error) {
    for (*got = 0; *got < size; ++*got) {
        int byte = next_byte(file);
        if (byte == END)
            break;
        data[*got] = (uint8_t)byte;
    }
    errno = file->failure;
    return !file->failure || fail_to_read(file->path, error);
}

// A byte, or 16 bits of UTF-16.
static int next_unit(TextFile *file) {
    int first = next_byte(file);
    if (file->encoding == BYTES || first == END)
        return first;
    int second = next_byte(file);
    if (second == END) // a byte-wise tool may have appended the last line ending
        return first == '\n' ? first : REPLACEMENT;
    return file->encoding == UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

static void put_character(Buffer *line, uint32_t code) {
    if (code == 0xfeff || code == 0x200b || code == 0x2060)
        return;
    if (code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000)
        code = ' ';
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_put_u8(line, (uint8_t)(LEADS[extra] | code >> 6 * extra));
    while (extra-- > 0)
        buffer_put_u8(line, 0x80 | (code >> 6 * extra & 0x3f));
}

static bool is_surrogate(uint32_t code) {
    return code >= 0xd800 && code < 0xe000;
}

// Returns the character's length in bytes, or 0 if it is not UTF-8.
static size_t read_character(const uint8_t *text, uint32_t *code) {
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc2 || text[0] > 0xf4)
        return 0;
    size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    bool overlong = (length == 3 && *code < 0x800) || (length == 4 && *code < 0x10000);
    return overlong || is_surrogate(*code) || *code > 0x10ffff ? 0 : length;
}

// A zero byte follows the end, and so ends any character that is cut short.
static bool decode_utf8(const Buffer *raw, Buffer *line) {
    const uint8_t *text = (const uint8_t *)buffer_text(raw);
    for (size_t at = 0, length; at < raw->size; at += length) {
        uint32_t code;
        if ((length = read_character(text + at, &code)) == 0)
            return false;
        put_character(line, code);
    }
    return true;
}

static void decode_latin1(Reader raw, Buffer *line) {
    // What Windows puts at 0x80 to 0x9f, where Latin-1 has only control codes.
    static const uint16_t WINDOWS[] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};
    while (raw.left) {
        uint8_t byte = reader_u8(&raw);
        put_character(line, byte >= 0x80 && byte < 0xa0 ? WINDOWS[byte - 0x80] : byte);
    }
}

static void decode_utf16(Reader raw, Buffer *line) {
    while (raw.left) {
        uint32_t code = reader_u16(&raw);
        Reader ahead = raw;
        uint32_t low = reader_u16(&ahead);
        if ((code & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            raw = ahead;
        }
        put_character(line, is_surrogate(code) ? REPLACEMENT : code);
    }
}

static char *decode_line(TextFile *file) {
    Reader raw = reader_of(file->raw.data, file->raw.size);
    buffer_clear(&file->line);
    if (file->encoding != BYTES) {
        decode_utf16(raw, &file->line);
    } else if (!decode_utf8(&file->raw, &file->line)) {
        buffer_clear(&file->line);
        decode_latin1(raw, &file->line);
    }
    buffer_put_u8(&file->line, 0);
    return (char *)file->line.data;
}

static bool keep_unit(TextFile *file, int unit, Error *error) {
    if (unit == DOS_END_MARK)
        return true;
    if (unit < ' ' && !isspace(unit))
        return error_set(error, ERROR_INPUT,
                         "this is not a text file (it holds control code %d); check the path, or "
                         "save it as plain UTF-8 text",
                         unit);
    if (file->raw.size >= MAX_LINE_BYTES)
        return error_set(error, ERROR_INPUT,
                         "the line is longer than the limit of %d bytes; split it into lines",
                         MAX_LINE_BYTES);
    if (file->encoding == BYTES)
        buffer_put_u8(&file->raw, (uint8_t)unit);
    else
        buffer_put_u16(&file->raw, (uint16_t)unit);
    return true;
}

bool text_file_next(TextFile *file, char **line, Error *error) {
    *line = NULL;
    int unit = next_unit(file);
    if (file->after_return && unit == '\n')
        unit = next_unit(file);
    bool found = unit != END;
    file->line_number += found;
    buffer_clear(&file->raw);
    for (; unit != END && unit != '\n' && unit != '\r'; unit = next_unit(file))
        if (!keep_unit(file, unit, error))
            return text_file_blame(file, error);
    if (file->failure) {
        errno = file->failure;
        return fail_to_read(file->path, error);
    }
    file->after_return = unit == '\r';
    if (found)
        *line = decode_line(file);
    return true;
}

// A spreadsheet saves an empty row as separators alone, so those count as nothing.
static char *strip_line(char *line) {
    size_t length = strcspn(line, "#%");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    if (strspn(line, " \t\v\f,;\"") == length)
        return line + length;
    return line + strspn(line, " \t\v\f");
}

static bool has_word(const char *line) {
    int letters = 0;
    for (; *line && letters < 3; line++)
        letters = isalpha((unsigned char)*line) || *line & 0x80 ? letters + 1 : 0;
    return letters == 3;
}

bool text_file_next_record(TextFile *file, bool (*resembles_record)(const char *line), char **line,
                           Error *error) {
    while (text_file_next(file, line, error)) {
        if (!*line)
            return true;
        *line = strip_line(*line);
        if (!**line)
            continue;
        if (file->titles_left == 0 || !has_word(*line) || resembles_record(*line)) {
            file->titles_left = 0;
            return true;
        }
        file->titles_left--;
    }
    return false;
}

size_t text_file_line_number(const TextFile *file) {
    return file->line_number;
}

bool text_file_blame(const TextFile *file, Error *error) {
    return error_prefix(error, "%s:%zu", file->path, file->line_number);
}

size_t text_cut(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

int text_quote_length(const char *text) {
    size_t word = strcspn(text, " \t\r\n");
    return (int)text_cut(text, MIN(word, MAX_QUOTE_BYTES));
}

size_t text_character_length(const char *character) {
    uint32_t code;
    return read_character((const uint8_t *)character, &code);
}
