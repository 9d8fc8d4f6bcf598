#include "base/cgroup.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_PROC_BYTES = 16 << 20 };

// A line of /proc/self/mountinfo. `top` is the cgroup that shows at `point`.
typedef struct {
    const char *top, *point, *type, *options;
} Mount;

// An unreadable file is as good as an empty one: it sets no limit.
static Buffer read_or_empty(const char *folder, const char *name) {
    Error ignored;
    Buffer contents = {0};
    if (!file_read(path_format("%s/%s", folder, name).text, MAX_PROC_BYTES, &contents, &ignored))
        buffer_clear(&contents);
    return contents;
}

void cgroup_read_numbers(const char *folder, const char *name, long long numbers[2]) {
    Buffer contents = read_or_empty(folder, name);
    char *rest;
    numbers[0] = strtoll(buffer_text(&contents), &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
    buffer_free(&contents);
}

static bool lists(const char *names, const char *controller) {
    return strstr(path_format(",%s,", names).text, path_format(",%s,", controller).text) != NULL;
}

// Lines of /proc/self/cgroup are ID:CONTROLLERS:PATH, and v2's has no controllers.
static bool find_own_cgroup(const char *root, const char *controller, bool v2, Path *cgroup) {
    Buffer contents = read_or_empty(root, "proc/self/cgroup");
    bool found = false;
    for (char *rest = (char *)contents.data; rest && !found;) {
        char *line = strsep(&rest, "\n");
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        found = line && (v2 ? !*controllers : lists(controllers, controller));
        if (found)
            *cgroup = path_format("%s", line);
    }
    buffer_free(&contents);
    return found;
}

// In place. The kernel writes spaces and backslashes in paths as \040 and \134.
static const char *unescape(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return text;
}

// ID PARENT DEVICE TOP POINT ... - TYPE SOURCE OPTIONS
static bool mount_parse(char *line, Mount *mount) {
    char *tail = strstr(line, " - "), *fields[5];
    if (!tail)
        return false;
    *tail = '\0';
    tail += 3;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (!fields[3] || !fields[4] || !type || !tail)
        return false;
    *mount = (Mount){unescape(fields[3]), unescape(fields[4]), type, tail};
    return true;
}

// The part of `cgroup` below `top`, or NULL if it lies elsewhere.
static char *cgroup_below(char *cgroup, const char *top) {
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(cgroup, top, length) != 0)
        return NULL;
    char *below = cgroup + length;
    bool outside = strncmp(below, "/../", 4) == 0 || strcmp(below, "/..") == 0;
    return (*below == '/' || !*below) && !outside ? below : NULL;
}

static int64_t mount_limit(const char *root, const char *controller, FolderLimit limit_of,
                           const Mount *mount) {
    bool v2 = strcmp(mount->type, "cgroup2") == 0;
    bool v1 = strcmp(mount->type, "cgroup") == 0 && lists(mount->options, controller);
    Path cgroup;
    if (!(v1 || v2) || !find_own_cgroup(root, controller, v2, &cgroup))
        return INT64_MAX;
    int64_t limit = INT64_MAX;
    char *below = cgroup_below(cgroup.text, mount->top);
    while (below) {
        int64_t here = limit_of(path_format("%s%s%s", root, mount->point, below).text, v2);
        limit = MIN(limit, here);
        char *slash = strrchr(below, '/');
        if (!slash)
            break;
        *slash = '\0';
    }
    return limit;
}

int64_t cgroup_limit(const char *root, const char *controller, FolderLimit limit_of) {
    Buffer mounts = read_or_empty(root, "proc/self/mountinfo");
    int64_t limit = INT64_MAX;
    for (char *rest = (char *)mounts.data; rest;) {
        Mount mount;
        int64_t here = mount_parse(strsep(&rest, "\n"), &mount)
                           ? mount_limit(root, controller, limit_of, &mount)
                           : INT64_MAX;
        limit = MIN(limit, here);
    }
    buffer_free(&mounts);
    return limit;
}
