#include "cli/output/json.h"

#include "base/safe_text.h"

void json_write_part(FILE *out, cJSON *item) {
    Buffer line = {0};
    json_put_line(item, &line);
    // cJSON escapes the control characters of ASCII, but not those from U+0080 to U+009F.
    for (const char *at = buffer_text(&line); *at != '\n'; at++)
        if (control_character_length(at) == 2)
            fprintf(out, "\\u%04x", (unsigned char)*++at);
        else
            fputc(*at, out);
    buffer_free(&line);
}

void json_write(FILE *out, cJSON *result) {
    json_write_part(out, result);
    fputc('\n', out);
}

void json_print(cJSON *result) {
    json_write(stdout, result);
}
