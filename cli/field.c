#include "cli/field.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/store_nets.h"
#include "farm/learn/run.h"

static bool enter(Field *field, const char *name, const Iteration *iteration, Error *error) {
    if (field->count == MAX_RATED_PLAYERS)
        return error_set(error, ERROR_INPUT,
                         "a tournament has %d players at most; name fewer, and a run's nets one by "
                         "one as RUN@ITERATION",
                         MAX_RATED_PLAYERS);
    for (size_t i = 0; i < field->count; i++)
        if (strcmp(field->entrants[i].name, name) == 0)
            return error_set(error, ERROR_INPUT,
                             "'%.200s' is named twice; name each player once, or use duel to play "
                             "one against itself",
                             name);
    Entrant entrant = {.name = memory_copy_text(name), .iteration = -1};
    if (iteration)
        entrant = (Entrant){entrant.name, iteration->number, iteration->elapsed, iteration->games};
    field->entrants[field->count++] = entrant;
    return true;
}

static bool enter_all(Field *field, const TextList *names, Error *error) {
    for (size_t i = 0; i < names->count; i++)
        if (!enter(field, names->items[i], NULL, error))
            return false;
    return true;
}

// The length of the run's folder in "RUN,settings", or 0. A path may hold commas.
static int run_name_length(const char *name) {
    for (int length = (int)strnlen(name, PATH_MAX); length > 0; length--)
        if ((!name[length] || name[length] == ',') &&
            run_exists(path_format("%.*s", length, name).text))
            return length;
    return 0;
}

// Whether the store's tournament took this player from a run.
static bool is_stored_checkpoint(const StoreContents *store, const char *name) {
    for (size_t i = 0; i < store->player_count; i++)
        if (!isnan(store->players[i].training_seconds) && strcmp(store->players[i].name, name) == 0)
            return true;
    return false;
}

// Those that the store has if it is not NULL, and otherwise those that the run has kept.
static bool enter_nets(Field *field, const Run *run, const char *settings,
                       const StoreContents *store, Error *error) {
    for (int i = (int)run->iteration_count - 1; i >= 0; i--) {
        Path name = path_format("%s@%d%s", run->folder.text, i, settings);
        if ((store ? is_stored_checkpoint(store, name.text)
                   : path_exists(run_net_file(run, i).text)) &&
            !enter(field, name.text, &run->iterations[i], error))
            return false;
    }
    return true;
}

static bool enter_checkpoints(const Call *call, Field *field, const char *name, int length,
                              Error *error) {
    Path folder = path_format("%.*s", length, name);
    Run *run = run_open(folder.text, DATABASE_READ, error);
    if (!run)
        return false;
    StoreContents store = {0};
    bool ok =
        !store_contents_peek(&store, call) || enter_nets(field, run, name + length, &store, error);
    store_contents_close(&store);
    if (field->count > 0 && field->entrants[0].iteration < run_latest(run)->number)
        log_line(console_log(call->console),
                 "note: the stored tournament has the nets of %s up to iteration %d; name another "
                 "--store to rate the later ones",
                 folder.text, field->entrants[0].iteration);
    ok = ok && (field->count > 0 || enter_nets(field, run, name + length, NULL, error));
    run_close(run);
    return ok &&
           (field->count > 0 ||
            error_set(error, ERROR_INPUT, "the run %s has no nets; train it first", folder.text));
}

bool field_load(const Call *call, const TextList *opponents, Field *field, Error *error) {
    const TextList *named = &call->arguments;
    int length = named->count == 1 ? run_name_length(named->items[0]) : 0;
    if (!(length ? enter_checkpoints(call, field, named->items[0], length, error)
                 : enter_all(field, named, error)) ||
        !enter_all(field, opponents, error))
        return false;
    const char *names[MAX_RATED_PLAYERS];
    for (size_t i = 0; i < field->count; i++)
        names[i] = field->entrants[i].name;
    if (!store_load_players(call, names, field->count, field->players, &field->size, error))
        return false;
    return field->count > 1 ||
           error_set(error, ERROR_INPUT,
                     "'%.200s' has nobody to play; name two or more players, or a run with "
                     "several nets",
                     field->entrants[0].name);
}

void field_free(Field *field) {
    players_free(field->players, field->count);
    for (size_t i = 0; i < field->count; i++)
        free(field->entrants[i].name);
}

bool field_find(const Field *field, const char *name, size_t *index, Error *error) {
    size_t length = strlen(name);
    size_t fits = 0;
    for (size_t i = 0; i < field->count; i++) {
        const char *full = field->entrants[i].name;
        if (strncmp(full, name, length) != 0 || (full[length] && full[length] != ','))
            continue;
        *index = i;
        if (!full[length])
            return true;
        fits++;
    }
    if (fits == 1)
        return true;
    Buffer known = {0};
    for (size_t i = 0; i < field->count; i++)
        buffer_printf(&known, " '%s'", field->entrants[i].name);
    error_set(error, ERROR_INPUT, "'%.200s' %s; choose one of%s", name,
              fits ? "fits several players" : "is not among the players", buffer_text(&known));
    buffer_free(&known);
    return false;
}
