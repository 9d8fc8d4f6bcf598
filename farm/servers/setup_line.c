#include "farm/servers/setup_line.h"

#include <string.h>

enum { FEWEST_SQUARES = 4 * 4 };

bool line_holds_position(const char *line) {
    int squares = 0;
    for (const char *at = line; *at && squares < FEWEST_SQUARES; at++)
        if (*at != ' ' && *at != '/') // either may part the rows
            squares = strchr("-.*XxOo", *at) ? squares + 1 : 0;
    return squares == FEWEST_SQUARES || strstr(line, "(;");
}
