#include "cloud/ssh/scripts/clean.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/process/process.h"
#include "base/process/stderr_tail.h"
#include "base/process/words.h"

enum { LOCAL_SECONDS = 600 };

// The folders and names are those of disk_cache.c and launch.sh. Weights that cannot be read
// are those of a worker in a container, which writes as root.
static const char SCRIPT[] =
    "files=0 bytes=0\n"
    "remove() {\n"
    "    for file; do\n"
    "        [ -f \"$file\" ] && [ ! -L \"$file\" ] || continue\n"
    "        size=$(stat -c %s -- \"$file\") || continue\n"
    "        rm -f -- \"$file\" || exit 1\n"
    "        files=$((files + 1)) bytes=$((bytes + size))\n"
    "    done\n"
    "}\n"
    "root=${XDG_CACHE_HOME:-$HOME/.cache}/flipfarm\n"
    "hash='[0-9a-f]'\n"
    "for doubling in 1 2 3 4 5 6; do hash=$hash$hash; done\n"
    "weights=${cache_dir:-$root}/weights\n"
    "for cached in \"$weights\"/$hash; do\n"
    "    [ -f \"$cached\" ] || continue\n"
    "    [ ! -r \"$cached\" ] || case $(head -c 4 -- \"$cached\") in\n"
    "        FFNN | FFBL) ;;\n"
    "        *) continue ;;\n"
    "    esac\n"
    "    remove \"$cached\"\n"
    "done\n"
    "remove \"$weights\"/$hash.partial.??????\n"
    "for folder in \"$root/programs\" \"${TMPDIR:-/tmp}/flipfarm-programs-$(id -u)\"; do\n"
    "    [ ! -L \"$folder\" ] && [ -O \"$folder\" ] || continue\n"
    "    remove \"$folder\"/worker-$hash \"$folder\"/partial.$hash.??????\n"
    "done\n"
    "echo \"@removed $files $bytes\"\n"
    "exit 0\n";
static const char MARK[] = "@removed ";

static bool read_report(const Buffer *output, Removed *removed, Error *error) {
    const char *report = strstr(buffer_text(output), MARK);
    if (!report)
        return error_set(error, ERROR_SYSTEM, "the cleaning did not finish");
    char *rest;
    removed->files = strtoull(report + strlen(MARK), &rest, 10);
    removed->bytes = strtoull(rest, NULL, 10);
    return true;
}

bool clean_here(const atomic_bool *stop, Removed *removed, Error *error) {
    Process *shell = process_start("env cache_dir= /bin/sh", error);
    if (!shell)
        return false;
    Wait wait = {.deadline = clock_seconds() + LOCAL_SECONDS, .stop = stop};
    Buffer output = {0};
    ProcessStatus status = process_write(shell, SCRIPT, strlen(SCRIPT), wait);
    while (status == PROCESS_OK)
        status = process_read(shell, &output, wait);
    bool ok = read_report(&output, removed, error);
    if (!ok)
        stderr_tail_explain(process_error_tail(shell), error);
    process_close(shell, 0);
    buffer_free(&output);
    return ok;
}

bool clean_host(const RemoteHost *host, Removed *removed, Error *error) {
    Buffer script = {0}, output = {0};
    buffer_printf(&script, "cache_dir=");
    words_quote(&script, host->target->cache_dir ? host->target->cache_dir : "");
    buffer_printf(&script, "\n%s", SCRIPT);
    bool ok = remote_run(host, &(RemoteCall){buffer_text(&script), .output = &output}, error) &&
              read_report(&output, removed, error);
    buffer_free(&script);
    buffer_free(&output);
    return ok;
}
