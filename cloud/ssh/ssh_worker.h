// Workers on hosts that have only sshd and a shell. Each has a thread and one connection, over
// which it uploads the worker program if the host lacks it, and runs it. It reconnects by itself.
#pragma once

#include "base/option.h"
#include "farm/manager/farm.h"

// The user's options, for all hosts. Any text may be NULL.
typedef struct {
    const char *key_file, *known_hosts, *config;
    bool trust_new_hosts;
    TextList hosts_files; // see address.h
    TextList programs;    // worker programs, each for the CPU family that it was built for
} SshOptions;

extern const Option SSH_OPTIONS[];

// Where a worker is. Only `host` is needed; the rest may be NULL or 0. Texts are copied.
typedef struct {
    const char *user, *host;
    int port;
    int threads;                             // 0 for all of the host's cores
    const char *cache_dir, *cache_megabytes; // the worker's --cache-dir and --cache-mb
    const char *image;                       // runs the worker in this Docker image
    const char *allowed_engines;             // each --allow-engine of the worker, followed by &

    // With either, no other key is offered and the agent is not asked.
    const char *private_key; // the text of a key without a passphrase: OpenSSH's format or PEM
    const char *key_file;

    // Lines of "TYPE BASE64". The host must show one of them. Neither known_hosts nor, unless the
    // user named one, an SSH configuration is then read.
    const char *host_keys;

    // Hosts with the same `network` pass weights to each other at their `internal_address`.
    const char *internal_address, *network;

    // For a host that may still be booting or be replaced: a refused key or a wrong host key is
    // then retried like any other failure, and does not set the worker aside.
    bool keep_trying;
} SshTarget;

// What the SSH workers of a farm share. Any thread may start workers in it.
typedef struct SshFleet SshFleet;
typedef struct SshWorker SshWorker;

// Checks the options' files and that there is a worker program. It starts nothing.
bool ssh_options_check(const SshOptions *options, Error *error);

// Borrows `options`. Workers end by themselves once the manager is silent for `lease_seconds`.
SshFleet *ssh_fleet_open(Farm *farm, const SshOptions *options, double lease_seconds, Log log,
                         Error *error);

// After all its workers have been stopped. Accepts NULL.
void ssh_fleet_close(SshFleet *fleet);

// Returns at once. The farm knows the worker as `name`, and hears of its failures.
SshWorker *ssh_worker_start(SshFleet *fleet, const char *name, const SshTarget *target,
                            Error *error);

// If `target` differs from the present one, drops the connection and goes there at once.
void ssh_worker_retarget(SshWorker *worker, const SshTarget *target);

// Starts to end it without waiting, so that many can end together.
void ssh_worker_begin_stop(SshWorker *worker);

// Ends and frees the worker, promptly even if its host is gone. The farm then shows it as lost, but
// counts no failure, and the name may be started again. Call it before farm_close().
void ssh_worker_stop(SshWorker *worker);
