#include "cloud/redis/names.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    Id session;
    WorkerName name;
} Entry;

struct Names {
    pthread_mutex_t mutex;
    Entry *entries;
    size_t count, capacity;
};

Names *names_new(void) {
    Names *names = memory_new(1, sizeof *names);
    pthread_mutex_init(&names->mutex, NULL);
    return names;
}

void names_free(Names *names) {
    pthread_mutex_destroy(&names->mutex);
    free(names->entries);
    free(names);
}

static bool names_is_taken(const Names *names, const Entry *entry) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->entries[i].name.text, entry->name.text) == 0 &&
            !id_same_process(names->entries[i].session, entry->session))
            return true;
    return false;
}

WorkerName names_enter(Names *names, Id session, const char *wanted) {
    Entry entry = {.session = session};
    pthread_mutex_lock(&names->mutex);
    snprintf(entry.name.text, sizeof entry.name.text, "%s", wanted);
    for (int rank = 2; names_is_taken(names, &entry); rank++)
        snprintf(entry.name.text, sizeof entry.name.text, "%s#%d", wanted, rank);
    names->entries =
        memory_reserve(names->entries, &names->capacity, names->count + 1, sizeof entry);
    names->entries[names->count++] = entry;
    pthread_mutex_unlock(&names->mutex);
    return entry.name;
}

void names_leave(Names *names, Id session) {
    pthread_mutex_lock(&names->mutex);
    for (size_t i = names->count; i-- > 0;)
        if (strcmp(names->entries[i].session.text, session.text) == 0)
            names->entries[i] = names->entries[--names->count];
    pthread_mutex_unlock(&names->mutex);
}
