// The user's private key, and the check of a host's public one.
#pragma once

#include <libssh/libssh.h>

#include "base/bytes.h"

// From `text`, or if that is NULL from the file. Released with ssh_key_free().
ssh_key private_key_load(const char *text, const char *path, Error *error);

// For pinned keys, which are lines of "TYPE BASE64": the algorithms to ask the host for.
void host_keys_list_algorithms(const char *pinned, Buffer *list);

// These refuse a host with ERROR_INPUT.
bool host_key_check_pinned(ssh_session session, const char *pinned, Error *error);
bool host_key_check_known(ssh_session session, bool trust_new, Error *error);
