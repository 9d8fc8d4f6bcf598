#include "cloud/ssh/hosts_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "cloud/ssh/address.h"

// For how long contents must stay the same. Half of a line may be another host's name, and a shell
// empties a file before the program that fills it has started.
static const double SETTLED_SECONDS = 0.75, OPEN_LINE_SECONDS = 3, EMPTY_SECONDS = 5;

typedef struct {
    TextList addresses; // owned
    Error error;        // of kind ERROR_NONE if it is sound
} Contents;

struct HostsFile {
    const char *path, *encoding;
    bool is_stream;
    TextList addresses; // owned; those in force
    Contents latest;
    double since; // when `latest` was first seen
    bool pending; // `latest` has not been acted on
    Error warned; // the last warning, until the file is sound again
};

typedef struct {
    Contents contents;
    TextList checked;
} Reading;

static void addresses_free(TextList *addresses) {
    for (size_t i = 0; i < addresses->count; i++)
        free((char *)addresses->items[i]);
    free(addresses->items);
    *addresses = (TextList){0};
}

static void addresses_copy(TextList *to, TextList from) {
    addresses_free(to);
    for (size_t i = 0; i < from.count; i++)
        text_list_add(to, memory_copy_text(from.items[i]));
}

static bool addresses_equal(TextList a, TextList b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++)
        equal = strcmp(a.items[i], b.items[i]) == 0;
    return equal;
}

// Lines that are as in the last reading are not parsed again, which is most of the cost.
static bool take_address(void *context, const char *text, Error *error) {
    Reading *reading = context;
    size_t place = reading->contents.addresses.count;
    SshAddress address;
    if ((place >= reading->checked.count || strcmp(reading->checked.items[place], text) != 0) &&
        !ssh_address_parse(text, &address, error))
        return false;
    text_list_add(&reading->contents.addresses, memory_copy_text(text));
    return true;
}

static Contents read_contents(const HostsFile *file) {
    Reading reading = {.checked = file->latest.addresses};
    Error error;
    if (!ssh_hosts_count(file->path, file->encoding, take_address, &reading, &(int){0}, &error))
        reading.contents.error = error;
    return reading.contents;
}

bool hosts_file_is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

HostsFile *hosts_file_open(const char *path, const char *encoding, Error *error) {
    HostsFile *file = memory_new(1, sizeof *file);
    *file = (HostsFile){path, encoding, .is_stream = hosts_file_is_stream(path)};
    Reading reading = {0};
    bool ok = ssh_hosts_visit(path, encoding, take_address, &reading, error);
    file->latest = reading.contents;
    addresses_copy(&file->addresses, file->latest.addresses);
    if (ok)
        return file;
    hosts_file_close(file);
    return NULL;
}

void hosts_file_close(HostsFile *file) {
    if (!file)
        return;
    addresses_free(&file->addresses);
    addresses_free(&file->latest.addresses);
    free(file);
}

TextList hosts_file_addresses(const HostsFile *file) {
    return file->addresses;
}

// In UTF-16 and UTF-32, the last byte of a line's ending may be 0.
static bool ends_in_open_line(const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    char last = 0;
    bool is_open = lseek(file, -1, SEEK_END) >= 0 && read(file, &last, 1) == 1 && last &&
                   last != '\n' && last != '\r';
    close(file);
    return is_open;
}

static double seconds_to_settle(const HostsFile *file) {
    TextList listed = file->latest.addresses;
    bool is_sound = file->latest.error.kind == ERROR_NONE;
    if (is_sound && listed.count == 0)
        return EMPTY_SECONDS;
    bool ends_as_before =
        is_sound && text_list_has(&file->addresses, listed.items[listed.count - 1]);
    return !ends_as_before && ends_in_open_line(file->path) ? OPEN_LINE_SECONDS : SETTLED_SECONDS;
}

static void look_again(HostsFile *file, double now) {
    Contents contents = {0};
    if (hosts_file_is_stream(file->path)) // reading it could wait for ever
        error_set(&contents.error, ERROR_INPUT, "%s is now a pipe or a device", file->path);
    else
        contents = read_contents(file);
    if (!addresses_equal(contents.addresses, file->latest.addresses) ||
        strcmp(contents.error.message, file->latest.error.message) != 0) {
        file->since = now;
        file->pending = true;
    }
    addresses_free(&file->latest.addresses);
    file->latest = contents;
}

bool hosts_file_poll(HostsFile *file, double now, Log log) {
    if (file->is_stream)
        return false;
    look_again(file, now);
    if (!file->pending || now - file->since < seconds_to_settle(file))
        return false;
    file->pending = false;
    const Error *error = &file->latest.error;
    bool is_news = strcmp(error->message, file->warned.message) != 0;
    file->warned = *error;
    if (is_news && error->kind != ERROR_NONE)
        log_line(log, "--hosts: %s; going on with the hosts that it listed before", error->message);
    else if (is_news)
        log_line(log, "--hosts: %s can be used again", file->path);
    if (error->kind != ERROR_NONE || addresses_equal(file->addresses, file->latest.addresses))
        return false;
    addresses_copy(&file->addresses, file->latest.addresses);
    if (file->addresses.count == 0)
        log_line(log, "--hosts: %s now lists no host", file->path);
    return true;
}
