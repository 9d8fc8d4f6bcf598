// A file of hosts that may change while it is in use. It is read by its name each time, so it may
// be rewritten, replaced, or reached through a link that is moved.
#pragma once

#include "base/log.h"
#include "base/option.h"

typedef struct HostsFile HostsFile;

// Reads it, and fails unless it is sound and lists a host. Both texts are borrowed.
HostsFile *hosts_file_open(const char *path, const char *encoding, Error *error);
void hosts_file_close(HostsFile *file); // accepts NULL

// Whether reading it uses it up, as with a pipe. Such a file never changes.
bool hosts_file_is_stream(const char *path);

// Sound addresses, as ssh_hosts_visit() gives them. They last until the next poll.
TextList hosts_file_addresses(const HostsFile *file);

// Reads it again, and returns whether the addresses have changed. New contents count only once they
// have lasted a while, by `now` in seconds. Bad ones get one warning and change nothing.
bool hosts_file_poll(HostsFile *file, double now, Log log);
