#include "cli/match/entrants.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "cli/players/stored_players.h"
#include "farm/runs/run.h"
#include "farm/runs/run_name.h"
#include "farm/runs/run_open.h"

// `net` is NULL unless the player is one of a run's nets.
static bool enter(Entrants *entrants, const char *name, const Entrant *net, Error *error) {
    if (entrants->count == MAX_RATED_PLAYERS)
        return error_set(error, ERROR_INPUT,
                         "a tournament has %d players at most; name fewer, and a run's nets one by "
                         "one as RUN@ITERATION",
                         MAX_RATED_PLAYERS);
    for (size_t i = 0; i < entrants->count; i++)
        if (strcmp(entrants->items[i].name, name) == 0)
            return error_set(error, ERROR_INPUT,
                             "'%.200s' is named twice; name each player once, or use duel to play "
                             "one against itself",
                             name);
    Entrant entrant = net ? *net : (Entrant){.iteration = -1};
    entrant.name = memory_copy_text(name);
    entrants->items[entrants->count++] = entrant;
    return true;
}

static bool enter_all(Entrants *entrants, const TextList *names, Error *error) {
    for (size_t i = 0; i < names->count; i++)
        if (!enter(entrants, names->items[i], NULL, error))
            return false;
    return true;
}

// The length of the run's folder in "RUN,settings", or 0.
static int run_name_length(const char *name) {
    RunName source;
    size_t length = run_name_find(name, &source);
    return length > 0 && source.iteration == RUN_BEST && run_exists(source.folder.text)
               ? (int)length
               : 0;
}

// N if `stored` is `name`, which reads "RUN,settings", with @N after its RUN; otherwise -1.
static int checkpoint_number(const char *stored, const char *name) {
    size_t shared = 0;
    while (name[shared] && name[shared] == stored[shared])
        shared++;
    if (stored[shared] != '@')
        return -1;
    char *settings;
    long number = strtol(stored + shared + 1, &settings, 10);
    return strcmp(settings, name + shared) == 0 && number <= INT_MAX ? (int)number : -1;
}

// The nets that the store's tournament took from this run, which may be gone and then is NULL.
static bool enter_stored_nets(const Call *call, Entrants *entrants, const char *name,
                              const Run *run, Error *error) {
    StoreContents store = {0};
    size_t count = store_contents_peek(&store, store_folder(call)) ? store.player_count : 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const StoredPlayer *player = &store.players[i];
        int number = checkpoint_number(player->name, name);
        if (number < 0 || isnan(player->training_seconds))
            continue;
        bool known = run && (size_t)number < run->iteration_count;
        Entrant net = {NULL, number, player->training_seconds,
                       known ? (double)run->iterations[number].games : NAN};
        ok = enter(entrants, player->name, &net, error);
    }
    store_contents_close(&store);
    if (run && entrants->count > 0 && entrants->items[0].iteration < run_latest(run)->number)
        log_line(console_log(call->console),
                 "note: the stored tournament has the nets of %s up to iteration %d; name another "
                 "--store to rate the later ones",
                 run->folder.text, entrants->items[0].iteration);
    return ok;
}

static bool enter_kept_nets(Entrants *entrants, const Run *run, const char *settings,
                            Error *error) {
    for (int i = (int)run->iteration_count - 1; i >= 0; i--) {
        Entrant net = {NULL, i, run->iterations[i].elapsed, (double)run->iterations[i].games};
        if (path_exists(run_net_file(run, i).text) &&
            !enter(entrants, path_format("%s@%d%s", run->folder.text, i, settings).text, &net,
                   error))
            return false;
    }
    return entrants->count > 0 ||
           error_set(error, ERROR_INPUT, "the run %s has no nets; train it first",
                     run->folder.text);
}

static bool enter_only_argument(const Call *call, Entrants *entrants, Error *error) {
    const char *name = call->arguments.items[0];
    int length = run_name_length(name);
    Run *run =
        length ? run_open(path_format("%.*s", length, name).text, DATABASE_READ, error) : NULL;
    bool ok = (run || !length) && enter_stored_nets(call, entrants, name, run, error);
    if (ok && entrants->count == 0)
        ok = run ? enter_kept_nets(entrants, run, name + length, error)
                 : enter(entrants, name, NULL, error);
    run_close(run);
    return ok;
}

bool entrants_load(const Call *call, const TextList *opponents, Entrants *entrants, Error *error) {
    if (!(call->arguments.count == 1 ? enter_only_argument(call, entrants, error)
                                     : enter_all(entrants, &call->arguments, error)) ||
        !enter_all(entrants, opponents, error))
        return false;
    const char *names[MAX_RATED_PLAYERS];
    for (size_t i = 0; i < entrants->count; i++)
        names[i] = entrants->items[i].name;
    if (!store_load_players(call, names, entrants->count, entrants->players, &entrants->size,
                            error))
        return false;
    return entrants->count > 1 ||
           error_set(error, ERROR_INPUT,
                     "'%.200s' has nobody to play; name two or more players, or a run with "
                     "several nets",
                     entrants->items[0].name);
}

void entrants_free(Entrants *entrants) {
    players_free(entrants->players, entrants->count);
    for (size_t i = 0; i < entrants->count; i++)
        free(entrants->items[i].name);
}

bool entrants_store(const Entrants *entrants, size_t anchor, Ledger *ledger, Error *error) {
    double seconds[MAX_RATED_PLAYERS];
    for (size_t i = 0; i < entrants->count; i++)
        seconds[i] = entrants->items[i].iteration >= 0 ? entrants->items[i].training_seconds : NAN;
    return store_note_entrants(ledger, seconds, entrants->count, anchor, error);
}

bool entrants_find(const Entrants *entrants, const char *name, size_t *index, Error *error) {
    size_t length = strlen(name);
    size_t fits = 0;
    for (size_t i = 0; i < entrants->count; i++) {
        const char *full = entrants->items[i].name;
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
    for (size_t i = 0; i < entrants->count; i++)
        buffer_printf(&known, " '%s'", entrants->items[i].name);
    error_set(error, ERROR_INPUT, "'%.200s' %s; choose one of%s", name,
              fits ? "fits several players" : "is not among the players", buffer_text(&known));
    buffer_free(&known);
    return false;
}
