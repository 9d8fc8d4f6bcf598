// cJSON reads each key and value, but the object and its lists are walked here: cJSON keeps neither
// the line of a key nor the digits of a 64-bit number.
#include "cli/args/config.h"

#include <cJSON.h>
#include <string.h>

#include "base/memory.h"
#include "base/text_file.h"
#include "cli/args/call.h"

enum { MAX_LIST_ITEMS = 10000 };

typedef struct {
    const char *at, *end;
    Config *config;
    Call *call;
    Call spare; // takes the values that flags override, so that they are checked too
    TextList keys;
} Parser;

static char peek(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
    return *parser->at;
}

static bool take(Parser *parser, char symbol) {
    if (peek(parser) != symbol)
        return false;
    parser->at++;
    return true;
}

static bool expected(Parser *parser, const char *what, Error *error) {
    if (!peek(parser))
        return error_set(error, ERROR_INPUT, "expected %s, but the text ends", what);
    if (peek(parser) == '/' || peek(parser) == '#')
        return error_set(error, ERROR_INPUT, "JSON has no comments; remove this one");
    int length = (int)strcspn(parser->at, "\r\n");
    return error_set(error, ERROR_INPUT, "expected %s, not '%.*s'", what, MIN(length, 40),
                     parser->at);
}

// A string's content, or a number or boolean as it is written. NULL for anything else.
static const char *take_scalar(Parser *parser) {
    if (peek(parser) == '{' || peek(parser) == '[')
        return NULL;
    const char *start = parser->at;
    const char *end = start;
    cJSON *value = cJSON_ParseWithLengthOpts(start, (size_t)(parser->end - start), &end, false);
    size_t length = (size_t)(end - start);
    char *text = NULL;
    if (cJSON_IsString(value) && !memmem(start, length, "\\u0000", 6) &&
        !memchr(start, '\n', length))
        text = memory_copy_text(value->valuestring);
    else if (cJSON_IsNumber(value) || cJSON_IsBool(value))
        text = memcpy(memory_new(length + 1, 1), start, length);
    cJSON_Delete(value);
    if (text) {
        text_list_add(&parser->config->texts, text);
        parser->at = end;
    }
    return text;
}

static bool read_scalar(Parser *parser, Call *call, const Option *option, Error *error) {
    const char *text = take_scalar(parser);
    if (!text)
        return expected(parser, "a string in double quotes, a number, true or false", error);
    return call_set(call, option, text, error);
}

static bool read_value(Parser *parser, const Option *option, Error *error) {
    Call *call = call_given(parser->call, option->name) ? &parser->spare : parser->call;
    if (peek(parser) == 'n' && strncmp(parser->at, "null", 4) == 0) {
        parser->at += 4;
        return true;
    }
    if (option->type != OPTION_LIST || !take(parser, '['))
        return read_scalar(parser, call, option, error);
    for (int count = 0; !take(parser, ']'); count++) {
        if (count == MAX_LIST_ITEMS)
            return error_set(error, ERROR_INPUT, "a list may have %d items at most", count);
        if (!read_scalar(parser, call, option, error))
            return false;
        if (!take(parser, ',') && peek(parser) != ']')
            return expected(parser, "',' or ']'", error);
    }
    return true;
}

static bool read_member(Parser *parser, Error *error) {
    const char *key = peek(parser) == '"' ? take_scalar(parser) : NULL;
    if (!key)
        return expected(parser, "an option's name in double quotes", error);
    if (strcmp(key, "config") == 0 || strcmp(key, "help") == 0)
        return error_set(error, ERROR_INPUT, "'%s' works only as a flag; remove it", key);
    const Option *option = call_find_option(parser->call, key, "", error);
    if (!option)
        return false;
    if (text_list_has(&parser->keys, key))
        return error_set(error, ERROR_INPUT, "'%s' is set twice; %s", key,
                         option->type == OPTION_LIST ? "use one list" : "keep one");
    text_list_add(&parser->keys, key);
    if (!take(parser, ':'))
        return expected(parser, "':'", error);
    return read_value(parser, option, error) || error_prefix(error, "%s", key);
}

static bool read_object(Parser *parser, Error *error) {
    if (!take(parser, '{'))
        return expected(parser, "a JSON object such as {\"seed\": 7}", error);
    while (!take(parser, '}')) {
        if (!read_member(parser, error))
            return false;
        if (!take(parser, ',') && peek(parser) != '}')
            return expected(parser, "',' or '}'", error);
    }
    return (!peek(parser) && parser->at == parser->end) ||
           expected(parser, "nothing after the closing '}'", error);
}

static int line_of(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

// As UTF-8, with '\n' between the lines.
static bool read_text(const char *path, const char *encoding, Buffer *text, Error *error) {
    TextFile *file = text_file_open(path, encoding, error);
    char *line = NULL;
    bool ok = file != NULL;
    while (ok && (ok = text_file_next(file, &line, error)) && line) {
        buffer_printf(text, "%s%s", text_file_line_number(file) > 1 ? "\n" : "", line);
        if (text->size > MAX_CONFIG_BYTES)
            ok =
                error_set(error, ERROR_INPUT, "%s is larger than a config file's limit of %d bytes",
                          path, MAX_CONFIG_BYTES);
    }
    text_file_close(file);
    return ok;
}

bool config_read(Config *config, const char *path, Call *call, Error *error) {
    Buffer file = {0};
    bool ok = read_text(path, call->common.encoding, &file, error);
    if (ok) {
        const char *text = buffer_text(&file);
        Parser parser = {.at = text, .end = text + file.size, .config = config, .call = call};
        ok = call_parse(&parser.spare, call->command, (TextList){0}, error) &&
             read_object(&parser, error);
        if (!ok)
            error_prefix(error, "%s:%d", path, line_of(text, parser.at));
        call_free(&parser.spare);
        free(parser.keys.items);
    }
    buffer_free(&file);
    return ok;
}

void config_free(Config *config) {
    for (size_t i = 0; i < config->texts.count; i++)
        free((char *)config->texts.items[i]);
    free(config->texts.items);
}
