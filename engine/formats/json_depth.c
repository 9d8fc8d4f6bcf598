#include "engine/formats/json_depth.h"

#include <cJSON.h>

bool json_check_depth(const char *text, const char *end, Error *error) {
    int depth = 0;
    for (bool quoted = false; text < end; text++) {
        if (*text == '"')
            quoted = !quoted;
        else if (quoted)
            text += *text == '\\';
        else
            depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
    }
    return depth < CJSON_NESTING_LIMIT ||
           error_set(error, ERROR_INPUT, "the JSON is nested deeper than the limit of %d levels",
                     CJSON_NESTING_LIMIT);
}
