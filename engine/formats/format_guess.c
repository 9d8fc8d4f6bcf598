#include "engine/formats/format_guess.h"

#include "base/memory.h"
#include "engine/formats/csv.h"
#include "engine/formats/move_line.h"
#include "engine/formats/txt.h"

// SGF and GGF start alike, and differ in their keys and in the semicolons between moves.
static Format format_of_properties(const char *text) {
    static const char *const SGF_MARKS[] = {"GM[1",    "GM[2",    "FF[",      "SZ[",
                                            "];B[",    "];W[",    "GaMe[",    "SiZe[",
                                            ";Black[", ";White[", "AddBlack["};
    if (strstr(text, "BO["))
        return FORMAT_GGF;
    for (size_t i = 0; i < COUNT_OF(SGF_MARKS); i++)
        if (strstr(text, SGF_MARKS[i]))
            return FORMAT_SGF;
    if (strncmp(text, ";B[", 3) == 0 || strncmp(text, ";W[", 3) == 0)
        return FORMAT_SGF;
    return strstr(text, ";)") ? FORMAT_GGF : FORMAT_AUTO;
}

static bool starts_json(const char *text) {
    if (*text == '[')
        return strchr("{]", *skip_spaces(text + 1));
    if (*text == '{')
        return *skip_spaces(text + 1) == '"';
    const char *close = *text == '"' ? strchr(text + 1, '"') : NULL; // a key, below a lone {
    return close && close[1] == ':';
}

static Format format_of_line(const char *line, int size) {
    const char *text = skip_spaces(line);
    if (starts_json(text))
        return FORMAT_JSONL;
    if (text[0] == '[' && strchr(text, '"') && *skip_spaces(text + 1) != '"')
        return FORMAT_PGN;
    if (csv_is_header(line))
        return FORMAT_CSV;
    if (text_is_idle(text))
        return FORMAT_AUTO;
    if (txt_is_position(text))
        return FORMAT_OBF;
    return text_is_game(text, size) ? FORMAT_TXT : FORMAT_AUTO;
}

// The first line that shows a format decides.
Format format_of_content(InputFile *input) {
    Reader start = text_file_peek(input->file);
    if (start.left > 0 && start.data[0] >= 19 && start.data[0] <= 21) // a century
        return FORMAT_WTB;
    Format format = FORMAT_AUTO;
    bool in_brackets = false;
    bool in_braces = false; // as of a comment in PGN
    size_t offset = 0;
    for (const char *line; format == FORMAT_AUTO && (line = input_peek(input, &offset));) {
        const char *text = skip_spaces(line);
        in_braces |= *text == '{';
        in_brackets |= !text_is_idle(text) && !starts_json(text) && !strchr("[", *text) &&
                       (strstr(text, "(;") || strcmp(text, "(") == 0);
        if (in_brackets)
            format = format_of_properties(text);
        else if (!in_braces || starts_json(text))
            format = format_of_line(line, input->size);
        in_braces &= !strchr(text, '}');
    }
    return format == FORMAT_AUTO && in_brackets ? FORMAT_GGF : format;
}

bool input_check_unpacked(const InputFile *input, Error *error) {
    static const struct {
        const char *magic, *advice;
    } PACKERS[] = {
        {"\x1f\x8b", "with gunzip"},
        {"BZh91AY&SY", "with bunzip2"},
        {"\3757zXZ", "with unxz"},
        {"\x28\xb5\x2f\xfd", "with unzstd"},
        {"7z\xbc\xaf", "with '7z x'"},
        {"PK\3\4", "with unzip; or, if it is a spreadsheet, save it as CSV"},
    };
    Reader start = text_file_peek(input->file);
    for (size_t i = 0; i < COUNT_OF(PACKERS); i++) {
        size_t length = strlen(PACKERS[i].magic);
        if (start.left >= length && memcmp(start.data, PACKERS[i].magic, length) == 0)
            return error_set(error, ERROR_INPUT, "%s is compressed; decompress it first, %s",
                             input->path, PACKERS[i].advice);
    }
    return true;
}
