// Runs one shell script on a host, over a connection of its own.
#pragma once

#include <stdio.h>

#include "base/file.h"
#include "cloud/ssh/options.h"
#include "cloud/ssh/target.h"

// All are borrowed.
typedef struct {
    const SshOptions *options;
    const SshTarget *target;
    const atomic_bool *stop;
} RemoteHost;

// Where a host was found, after the user's SSH configuration, and the key that it was trusted by.
typedef struct {
    char user[256], host[256];
    int port;
    Path key; // "TYPE BASE64"
} RemoteIdentity;

// Leave out what you do not need: without input the script reads nothing, and output is dropped.
typedef struct {
    const char *script;
    FILE *input;       // from where it stands to its end
    Buffer *output;    // appended, without what the login prints
    FILE *output_file; // the same, written as it comes
    RemoteIdentity *identity;
} RemoteCall;

// A script that fails is quoted by the end of its standard error. Its exit code 2 is ERROR_INPUT.
bool remote_run(const RemoteHost *host, const RemoteCall *call, Error *error);
