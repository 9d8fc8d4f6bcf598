// The SSH key that logs in to VMs.
#pragma once

#include "base/file.h"

// `given`, or if that is NULL flipfarm's own key in the user's configuration folder, which is made
// on first use.
bool login_key_find(const char *given, Path *path, Error *error);

// Appends "TYPE BASE64" for the private key at `path`. If it has a passphrase, PATH.pub is read.
bool login_key_public(const char *path, Buffer *text, Error *error);
