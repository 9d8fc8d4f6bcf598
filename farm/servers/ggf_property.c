#include "farm/servers/ggf_property.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool ggf_next_property(const char **ggf, GgfProperty *property) {
    const char *open = strchr(*ggf, '['), *key = open;
    if (!open)
        return false;
    while (key > *ggf && isalnum((unsigned char)key[-1]))
        key--;
    *property = (GgfProperty){key, open + 1, (size_t)(open - key), strcspn(open + 1, "]")};
    *ggf = property->value + property->value_length;
    return true;
}

bool ggf_property_is(GgfProperty property, const char *key) {
    return strlen(key) == property.key_length &&
           strncasecmp(property.key, key, property.key_length) == 0;
}
