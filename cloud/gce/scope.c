#include "cloud/gce/scope.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

static bool is_word(const char *text, const char *first, const char *others, size_t limit) {
    size_t length = strlen(text);
    return length <= limit && strspn(text, first) > 0 && strspn(text, others) == length;
}

bool name_parse(const char *text, const char *what, Name *name, Error *error) {
    if (!is_word(text, LETTERS, LETTERS DIGITS "-", MAX_NAME) || text[strlen(text) - 1] == '-')
        return error_set(error, ERROR_INPUT,
                         "'%.80s' is not a valid %s: use up to %d lower-case letters, digits and "
                         "inner dashes, starting with a letter",
                         text, what, MAX_NAME);
    snprintf(name->text, sizeof name->text, "%s", text);
    return true;
}

Name name_random(int digits) {
    // A name must be new, not secret, so the time and the process serve if there is no entropy.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t seed[5] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid()};
    if (getentropy(seed + 3, 2 * sizeof *seed) != 0)
        seed[3] = seed[4] = 0;
    Name name;
    HashText text = hash_text(hash_of(seed, sizeof seed));
    snprintf(name.text, sizeof name.text, "%.*s", MIN(digits, 32), text.text);
    return name;
}

bool scope_set_project(Scope *scope, const char *project, Error *error) {
    // Old projects are named like example.com:name, and a project's number also serves.
    if (!is_word(project, LETTERS DIGITS, LETTERS DIGITS "-.:", sizeof scope->project - 1))
        return error_set(error, ERROR_INPUT,
                         "'%.80s' is not a valid project id, which has lower-case letters, digits "
                         "and dashes; 'gcloud projects list' shows yours",
                         project);
    snprintf(scope->project, sizeof scope->project, "%s", project);
    return true;
}

static bool add_zone(Scope *scope, const char *text, Error *error) {
    Name zone;
    if (!name_parse(text, "zone", &zone, error))
        return false;
    for (size_t i = 0; i < scope->zone_count; i++)
        if (strcmp(scope->zones[i].text, text) == 0)
            return true;
    if (scope->zone_count == MAX_ZONES)
        return error_set(error, ERROR_INPUT, "at most %d zones may be named", MAX_ZONES);
    scope->zones[scope->zone_count++] = zone;
    return true;
}

bool scope_add_zones(Scope *scope, const char *zones, Error *error) {
    char *copy = memory_copy_text(zones);
    char *rest;
    const char *zone = strtok_r(copy, ", ", &rest);
    bool ok = zone || error_set(error, ERROR_INPUT, "name a zone, such as us-central1-a");
    for (; ok && zone; zone = strtok_r(NULL, ", ", &rest))
        ok = add_zone(scope, zone, error);
    free(copy);
    return ok;
}

static bool label_parse(const char *text, Label *label) {
    static const char allowed[] = LETTERS DIGITS "-_";
    const char *value = strchr(text, '=');
    if (!value || value - text > MAX_NAME)
        return false;
    snprintf(label->key.text, sizeof label->key.text, "%.*s", (int)(value - text), text);
    snprintf(label->value.text, sizeof label->value.text, "%s", ++value);
    return is_word(label->key.text, LETTERS, allowed, MAX_NAME) &&
           (!*value || is_word(value, allowed, allowed, MAX_NAME));
}

bool scope_add_label(Scope *scope, const char *label, Error *error) {
    Label parsed;
    if (!label_parse(label, &parsed))
        return error_set(
            error, ERROR_INPUT,
            "'%.140s' is not a valid label: use KEY=VALUE, each of up to %d lower-case "
            "letters, digits, dashes and underscores, the key starting with a letter",
            label, MAX_NAME);
    for (const Label *old = scope->labels; old < scope->labels + scope->label_count; old++)
        if (strcmp(old->key.text, parsed.key.text) == 0)
            return strcmp(old->value.text, parsed.value.text) == 0 ||
                   error_set(error, ERROR_INPUT,
                             "the label %s cannot be both '%s' and '%s'; use another key",
                             old->key.text, old->value.text, parsed.value.text);
    if (scope->label_count == MAX_LABELS)
        return error_set(error, ERROR_INPUT, "at most %d labels may be used", MAX_LABELS);
    scope->labels[scope->label_count++] = parsed;
    return true;
}

bool scope_add_owner(Scope *scope, Error *error) {
    return scope_add_label(scope, OWNER_KEY "=" OWNER_VALUE, error);
}

Name zone_region(const Name *zone) {
    Name region = *zone;
    char *dash = strrchr(region.text, '-');
    if (dash)
        *dash = 0;
    return region;
}

size_t scope_regions(const Scope *scope, Name *regions) {
    size_t count = 0;
    for (size_t i = 0; i < scope->zone_count; i++) {
        regions[count] = zone_region(&scope->zones[i]);
        size_t first = 0;
        while (strcmp(regions[first].text, regions[count].text) != 0)
            first++;
        count += first == count;
    }
    return count;
}

Path scope_zones_text(const Scope *scope) {
    Path zones = {0};
    for (size_t i = 0; i < scope->zone_count; i++)
        zones = path_format("%s%s%s", zones.text, i ? "," : "", scope->zones[i].text);
    return zones;
}

void scope_put_path(const Scope *scope, const Name *zone, Buffer *path) {
    buffer_printf(path, "/projects/%s/zones/%s", scope->project, zone->text);
}

void scope_put_options(const Scope *scope, Buffer *text) {
    buffer_printf(text, "--project %s --zone %s", scope->project, scope_zones_text(scope).text);
    for (const Label *label = scope->labels; label < scope->labels + scope->label_count; label++)
        if (strcmp(label->key.text, OWNER_KEY) != 0)
            buffer_printf(text, " --label %s=%s", label->key.text, label->value.text);
}
