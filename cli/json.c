#include "cli/json.h"

void json_write(FILE *out, cJSON *result) {
    Buffer line = {0};
    json_put_line(result, &line);
    fputs(buffer_text(&line), out);
    buffer_free(&line);
}

void json_print(cJSON *result) {
    json_write(stdout, result);
}
