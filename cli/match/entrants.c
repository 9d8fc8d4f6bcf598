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
        if (strcmp(entrants->items[i].typed, name) == 0)
            return error_set(error, ERROR_INPUT,
                             "'%.200s' is named twice; name each player once, or use duel to play "
                             "one against itself",
                             name);
    Entrant entrant = net ? *net : (Entrant){.iteration = -1};
    entrant.typed = memory_copy_text(name);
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

// N if `stored` is `name`, which reads "RUN,settings", with @N after its RUN, whatever their
// labels; otherwise -1. *length gets that of the RUN.
static int checkpoint_number(const char *stored, const char *name, int *length) {
    Path bare_stored = net_without_label(stored), bare = net_without_label(name);
    size_t shared = 0;
    while (bare.text[shared] && bare.text[shared] == bare_stored.text[shared])
        shared++;
    if (bare_stored.text[shared] != '@')
        return -1;
    char *settings;
    long number = strtol(bare_stored.text + shared + 1, &settings, 10);
    if (strcmp(settings, bare.text + shared) != 0 || number < 0 || number > INT_MAX)
        return -1;
    *length = (int)shared;
    return (int)number;
}

// What a single argument stands for.
typedef struct {
    const char *name;
    int length;                          // of its RUN
    Run *run;                            // NULL if it is gone, or if this is no run
    Entrant nets[MAX_RATED_PLAYERS + 1]; // with room to find that there are too many
    size_t count;
} RunNets;

static bool has_net(const RunNets *nets, int number) {
    for (size_t i = 0; i < nets->count; i++)
        if (nets->nets[i].iteration == number)
            return true;
    return false;
}

static void add_stored_nets(RunNets *nets, const StoreContents *store) {
    for (size_t i = 0; i < store->player_count && nets->count < COUNT_OF(nets->nets); i++) {
        const StoredPlayer *player = &store->players[i];
        int number = isnan(player->training_seconds)
                         ? -1
                         : checkpoint_number(player->typed, nets->name, &nets->length);
        if (number < 0 || has_net(nets, number))
            continue;
        bool known = nets->run && (size_t)number < nets->run->iteration_count;
        nets->nets[nets->count++] =
            (Entrant){NULL, number, player->training_seconds,
                      known ? (double)nets->run->iterations[number].games : NAN};
    }
}

// The newest, until there are `most` in all. Returns whether that left any out.
static bool add_kept_nets(RunNets *nets, size_t most) {
    const Run *run = nets->run;
    for (int i = (int)run->iteration_count - 1; i >= 0; i--) {
        if (has_net(nets, i) || !path_exists(run_net_file(run, i).text))
            continue;
        if (nets->count >= most)
            return true;
        nets->nets[nets->count++] =
            (Entrant){NULL, i, run->iterations[i].elapsed, (double)run->iterations[i].games};
    }
    return false;
}

// A store that is full must still resume, however far the run has gone on.
static void gather_nets(const Call *call, RunNets *nets) {
    StoreContents store = {0};
    if (store_contents_peek(&store, store_folder(call)))
        add_stored_nets(nets, &store);
    bool resumes = nets->count > 0;
    size_t room = MAX_RATED_PLAYERS - MIN(store.player_count, MAX_RATED_PLAYERS);
    if (nets->run && add_kept_nets(nets, resumes ? nets->count + room : COUNT_OF(nets->nets)) &&
        resumes)
        log_line(console_log(call->console),
                 "note: a store holds %d players at most, so some nets of %s are left out; name "
                 "another --store to rate them",
                 MAX_RATED_PLAYERS, nets->run->folder.text);
    store_contents_close(&store);
}

static int compare_newest_first(const void *first, const void *second) {
    const Entrant *a = first, *b = second;
    return (a->iteration < b->iteration) - (a->iteration > b->iteration);
}

// "RUN,name=X" gives "RUN@12,name=X@12".
static Path net_name(const RunNets *nets, int number) {
    const char *settings = nets->name + nets->length;
    int label_end = (int)net_label_end(settings);
    if (label_end == 0)
        return path_format("%.*s@%d%s", nets->length, nets->name, number, settings);
    return path_format("%.*s@%d%.*s@%d%s", nets->length, nets->name, number, label_end, settings,
                       number, settings + label_end);
}

static bool enter_only_argument(const Call *call, Entrants *entrants, Error *error) {
    RunNets nets = {.name = call->arguments.items[0]};
    nets.length = run_name_length(nets.name);
    if (nets.length > 0) {
        nets.run = run_open(path_format("%.*s", nets.length, nets.name).text, DATABASE_READ, error);
        if (!nets.run)
            return false;
    }
    gather_nets(call, &nets);
    qsort(nets.nets, nets.count, sizeof *nets.nets, compare_newest_first);
    bool ok = true;
    for (size_t i = 0; ok && i < nets.count; i++)
        ok = enter(entrants, net_name(&nets, nets.nets[i].iteration).text, &nets.nets[i], error);
    if (nets.count == 0)
        ok = nets.run ? error_set(error, ERROR_INPUT, "the run %s has no nets; train it first",
                                  nets.run->folder.text)
                      : enter(entrants, nets.name, NULL, error);
    run_close(nets.run);
    return ok;
}

bool entrants_load(const Call *call, const TextList *opponents, Entrants *entrants, Error *error) {
    if (!(call->arguments.count == 1 ? enter_only_argument(call, entrants, error)
                                     : enter_all(entrants, &call->arguments, error)) ||
        !enter_all(entrants, opponents, error))
        return false;
    const char *names[MAX_RATED_PLAYERS];
    for (size_t i = 0; i < entrants->count; i++)
        names[i] = entrants->items[i].typed;
    if (!store_load_players(call, names, entrants->count, entrants->players, &entrants->size,
                            error))
        return false;
    return entrants->count > 1 ||
           error_set(error, ERROR_INPUT,
                     "'%.200s' has nobody to play; name two or more players, or a run with "
                     "several nets",
                     entrants->items[0].typed);
}

void entrants_free(Entrants *entrants) {
    players_free(entrants->players, entrants->count);
    for (size_t i = 0; i < entrants->count; i++)
        free(entrants->items[i].typed);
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
    for (*index = 0; *index < entrants->count; ++*index)
        if (strcmp(entrants->players[*index].name, name) == 0)
            return true;
    for (size_t i = 0; i < entrants->count; i++) {
        const char *full = entrants->items[i].typed;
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
        buffer_printf(&known, " '%s'", entrants->players[i].name);
    error_set(error, ERROR_INPUT, "'%.200s' %s; choose one of%s", name,
              fits ? "fits several players" : "is not among the players", buffer_text(&known));
    buffer_free(&known);
    return false;
}
