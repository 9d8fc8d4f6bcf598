#include "cli/json.h"

#include <stdio.h>

void json_print(cJSON *result) {
    Buffer line = {0};
    json_put_line(result, &line);
    fputs(buffer_text(&line), stdout);
    buffer_free(&line);
}
