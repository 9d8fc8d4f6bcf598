// Which VMs are meant: a project, zones and labels. Every text is checked on its way in, so it is
// safe in a URL, a filter and a shell command.
#pragma once

#include "base/file.h"

// Every VM that flipfarm creates has this label, and it changes no other VM.
#define OWNER_KEY "managed-by"
#define OWNER_VALUE "flipfarm"

enum { MAX_ZONES = 32, MAX_LABELS = 32, MAX_NAME = 63 };

typedef struct {
    char text[MAX_NAME + 1];
} Name;

typedef struct {
    Name key, value;
} Label;

// Starts as {0}.
typedef struct {
    char project[128];
    Name zones[MAX_ZONES];
    Label labels[MAX_LABELS]; // a VM must have them all
    size_t zone_count, label_count;
} Scope;

// A resource's name: [a-z]([-a-z0-9]*[a-z0-9])?. `what` is for the message, such as "zone".
bool name_parse(const char *text, const char *what, Name *name, Error *error);

// `digits` random hexadecimal digits, at most 32.
Name name_random(int digits);

bool scope_set_project(Scope *scope, const char *project, Error *error);
bool scope_add_zones(Scope *scope, const char *zones, Error *error); // separated by commas
bool scope_add_label(Scope *scope, const char *label, Error *error); // KEY=VALUE
bool scope_add_owner(Scope *scope, Error *error);

Name zone_region(const Name *zone); // us-central1 for us-central1-a

size_t scope_regions(const Scope *scope, Name *regions); // each once; there is room for MAX_ZONES

Path scope_zones_text(const Scope *scope); // separated by commas

// Appends "/projects/PROJECT/zones/ZONE".
void scope_put_path(const Scope *scope, const Name *zone, Buffer *path);

// Appends the options that name this scope to `flipfarm cloud`.
void scope_put_options(const Scope *scope, Buffer *text);
