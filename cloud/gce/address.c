#include "cloud/gce/address.h"

#include <string.h>

#include "base/memory.h"
#include "base/option.h"

static const Option parameters[] = {
    {"threads", OPTION_INT, offsetof(GceAddress, threads), .min = 1, .max = 4096},
    {"port", OPTION_INT, offsetof(GceAddress, port), .min = 1, .max = 65535},
    {"internal", OPTION_FLAG, .offset = offsetof(GceAddress, internal)},
    {0},
};

static bool parse_parameter(char *text, GceAddress *address, Error *error) {
    const char *name = strsep(&text, "=");
    const Option *option = option_find(parameters, name);
    if (!option && strcmp(name, "label") != 0)
        return error_set(error, ERROR_INPUT,
                         "unknown parameter '%.40s'; use label, threads, port or internal", name);
    if (!text)
        return error_set(error, ERROR_INPUT, "%s needs a value after '='", name);
    if (!option)
        return scope_add_label(&address->scope, text, error);
    return option_parse(option, text, address, error) || error_prefix(error, "%s", name);
}

bool gce_address_parse(const char *text, GceAddress *address, Error *error) {
    *address = (GceAddress){0};
    char *copy = memory_copy_text(text);
    char *query = copy;
    char *zones = strsep(&query, "?");
    const char *project = strsep(&zones, "/");
    if (zones && *zones && zones[strlen(zones) - 1] == '/')
        zones[strlen(zones) - 1] = 0;
    bool ok = scope_set_project(&address->scope, project, error) &&
              scope_add_zones(&address->scope, zones ? zones : "", error);
    while (ok && query) {
        char *parameter = strsep(&query, "&");
        ok = !*parameter || parse_parameter(parameter, address, error);
    }
    free(copy);
    return ok;
}
