// cJSON reads the file. Ours is what the manual adds: trailing commas, and the line of a bad
// option.
#include "cli/args/config.h"

#include <string.h>

#include "base/memory.h"
#include "base/text_file.h"
#include "cli/args/call.h"

#define JSON_SPACES " \t\n"

enum { MAX_LIST_ITEMS = 10000 };

// The first of `marks` outside a string, or the end of the text.
static char *find_mark(char *at, const char *marks) {
    for (bool quoted = false; *at && (quoted || !strchr(marks, *at)); at++) {
        quoted ^= *at == '"';
        at += quoted && at[0] == '\\' && at[1];
    }
    return at;
}

// The next value, which follows one of `marks`.
static char *find_value(char *at, const char *marks) {
    at = find_mark(at, marks);
    at += *at != 0;
    return at + strspn(at, JSON_SPACES);
}

static void blank_trailing_commas(char *text) {
    for (char *comma = text; *(comma = find_mark(comma, ",")); comma++) {
        char next = comma[1 + strspn(comma + 1, JSON_SPACES)];
        *comma = next == '}' || next == ']' ? ' ' : ',';
    }
}

// In these, *at follows the work through the text, and so ends at any fault. No error quotes the
// text, which may hold a password.
static bool parse_object(Config *config, char **at, Error *error) {
    char *text = *at;
    const char *end = text;
    blank_trailing_commas(text);
    config->json = cJSON_ParseWithOpts(text, &end, false);
    end += strspn(end, JSON_SPACES);
    if (cJSON_IsObject(config->json) && !*end) {
        char *zero = strstr(text, "\\u0000"); // where cJSON would cut a string short
        *at = zero ? zero : text;
        return !zero || error_set(error, ERROR_INPUT, "a string may not hold \\u0000");
    }
    *at = find_mark(text, "/#");
    if (**at && *at <= end)
        return error_set(error, ERROR_INPUT, "JSON has no comments; remove this one");
    *at = text + (end - text);
    if (cJSON_IsObject(config->json))
        return error_set(error, ERROR_INPUT, "expected nothing after the closing '}'");
    return error_set(error, ERROR_INPUT,
                     "expected a JSON object such as {\"seed\": 7, \"worker\": [\"threads:4\"]}; "
                     "check the commas, double quotes and brackets up to here");
}

static bool set_value(Call *call, const Option *option, cJSON *value, const char *written,
                      Error *error) {
    // The tree gets the digits as they are written, since a double would round a seed.
    if (cJSON_IsNumber(value) || cJSON_IsBool(value)) {
        size_t length = strcspn(written, JSON_SPACES ",]}");
        value->valuestring = memcpy(memory_new(length + 1, 1), written, length);
    }
    if (value->valuestring)
        return call_set(call, option, value->valuestring, error);
    return error_set(error, ERROR_INPUT,
                     "expected a string in double quotes, a number, true or false");
}

static bool set_option(Call *call, const Option *option, cJSON *value, char **at, Error *error) {
    if (option->type != OPTION_LIST || !cJSON_IsArray(value))
        return cJSON_IsNull(value) || set_value(call, option, value, *at, error);
    if (cJSON_GetArraySize(value) > MAX_LIST_ITEMS)
        return error_set(error, ERROR_INPUT, "a list may have %d items at most", MAX_LIST_ITEMS);
    for (cJSON *item = value->child; item; item = item->next) {
        *at = find_value(*at, "[,");
        if (!set_value(call, option, item, *at, error))
            return false;
    }
    return true;
}

// `spare` takes the values that flags override, so that they are checked too.
static bool set_options(cJSON *object, Call *call, Call *spare, char **at, Error *error) {
    for (cJSON *member = object->child; member; member = member->next) {
        const char *key = member->string;
        *at = find_mark(*at, ":");
        if (strcmp(key, "config") == 0 || strcmp(key, "help") == 0)
            return error_set(error, ERROR_INPUT, "'%s' works only as a flag; remove it", key);
        const Option *option = call_find_option(call, key, "", error);
        if (!option)
            return false;
        if (json_member(object, key) != member)
            return error_set(error, ERROR_INPUT, "'%s' is set twice; %s", key,
                             option->type == OPTION_LIST ? "use one list" : "keep one");
        *at = find_value(*at, ":");
        if (!set_option(call_given(call, option->name) ? spare : call, option, member, at, error))
            return error_prefix(error, "%s", key);
    }
    return true;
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
        buffer_put_u8(&file, 0);
        char *text = (char *)file.data, *at = text;
        Call spare = {0};
        ok = call_parse(&spare, call->command, (TextList){0}, error) &&
             parse_object(config, &at, error) &&
             set_options(config->json, call, &spare, &at, error);
        if (!ok)
            error_prefix(error, "%s:%d", path, line_of(text, at));
        call_free(&spare);
    }
    buffer_free(&file);
    return ok;
}

void config_free(Config *config) {
    cJSON_Delete(config->json);
}
