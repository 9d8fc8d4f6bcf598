// What a kind of --worker supplies, and what it may use. cli/workers/workers.c lists the kinds.
#pragma once

#include "cli/workers/worker_options.h"
#include "cli/workers/workers.h"
#include "cloud/gce/fleet.h"

// Both functions get what follows the prefix. `check` starts nothing. Both are NULL for a kind
// whose workers are handled together.
typedef struct {
    const char *prefix;
    const char *form;    // for messages
    const char *meaning; // for the man page
    bool (*check)(const Call *call, const char *address, Error *error);
    bool (*add)(Workers *workers, const char *address, Error *error);
} WorkerKind;

const WorkerKind *worker_kind_at(size_t index); // NULL past the last

// Something that must end before the farm does.
typedef struct {
    void *self;
    void (*stop)(void *self);       // waits and frees; the last one kept is stopped first
    void (*begin_stop)(void *self); // may be NULL; called on all before any is stopped
} Transport;

void workers_keep(Workers *workers, Transport transport);

// At most one. Its VMs are deleted once the transports have stopped.
void workers_keep_fleet(Workers *workers, Fleet *fleet);

const Call *workers_call(const Workers *workers);

// `wanted`, or if that is taken "WANTED#2" and so on. It lasts until workers_finish().
const char *workers_unique_name(Workers *workers, const char *wanted);
bool workers_have_name(const Workers *workers, const char *name);

// Opened on first use, and closed after the transports.
SshFleet *workers_ssh_fleet(Workers *workers, Error *error);
