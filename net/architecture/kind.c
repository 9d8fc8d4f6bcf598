#include "net/architecture/kind.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { USUAL_BLOCKS = 4, USUAL_CHANNELS = 32 };

static const char PATTERN[] = "pattern", PATTERN2[] = "pattern2", RESNET[] = "resnet";

bool kind_of_resnet(long blocks, long channels, int size, NetKind *kind, Error *error) {
    if (blocks < 1 || blocks > MAX_BLOCKS)
        return error_set(error, ERROR_INPUT, "a resnet has 1 to %d blocks, not %ld", MAX_BLOCKS,
                         blocks);
    if (channels < CHANNEL_STEP || channels > MAX_CHANNELS || channels % CHANNEL_STEP != 0)
        return error_set(error, ERROR_INPUT,
                         "a resnet's channels are a multiple of %d up to %d, not %ld", CHANNEL_STEP,
                         MAX_CHANNELS, channels);
    *kind = (NetKind){NET_RESNET, size, (int)blocks, (int)channels};
    return true;
}

// A mark and then a number.
static bool take_number(const char **text, char mark, long *number) {
    const unsigned char *next = (const unsigned char *)*text;
    if (tolower(next[0]) != mark || !isdigit(next[1]))
        return false;
    *number = strtol(*text + 1, (char **)text, 10);
    return true;
}

bool kind_parse(const char *name, int size, NetKind *kind, Error *error) {
    bool is_second = strcasecmp(name, PATTERN2) == 0;
    if (is_second || strcasecmp(name, PATTERN) == 0) {
        *kind = (NetKind){.family = is_second ? NET_PATTERN2 : NET_PATTERN, .size = size};
        return true;
    }
    if (strncasecmp(name, RESNET, strlen(RESNET)) == 0) {
        const char *rest = name + strlen(RESNET);
        long blocks = USUAL_BLOCKS, channels = USUAL_CHANNELS;
        if (!*rest ||
            (take_number(&rest, ':', &blocks) && take_number(&rest, 'x', &channels) && !*rest))
            return kind_of_resnet(blocks, channels, size, kind, error);
    }
    return error_set(
        error, ERROR_INPUT,
        "unknown kind of net \"%.40s\"; this version has pattern2, pattern, resnet, and "
        "resnet:BxC for B blocks of C channels",
        name);
}

KindName kind_name(NetKind kind) {
    KindName name;
    if (kind_is_resnet(kind))
        snprintf(name.text, sizeof name.text, "%s:%dx%d", RESNET, kind.blocks, kind.channels);
    else
        snprintf(name.text, sizeof name.text, "%s",
                 kind.family == NET_PATTERN ? PATTERN : PATTERN2);
    return name;
}

bool kind_equal(NetKind a, NetKind b) {
    return a.family == b.family && a.size == b.size && a.blocks == b.blocks &&
           a.channels == b.channels;
}
