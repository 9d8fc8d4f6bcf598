#include "cli/players/stored_players.h"

#include <string.h>

#include "base/memory.h"
#include "farm/runs/run_name.h"
#include "farm/runs/run_open.h"
#include "farm/store/store_nets.h"
#include "net/files/weight_file.h"

static const char **find_option(const Call *call) {
    for (const OptionGroup *group = call->command->groups; group->table; group++) {
        const Option *option = option_find(group->table, "store");
        if (option)
            return (const char **)((char *)call->settings + group->offset + option->offset);
    }
    return NULL;
}

bool store_is_offered(const Call *call) {
    return find_option(call) != NULL;
}

const char *store_folder(const Call *call) {
    const char **folder = find_option(call);
    return folder ? *folder : NULL;
}

static bool is_stored_player(const NamedPlayer *player, const StoredPlayer *stored) {
    return strcmp(store_player_identity(&player->player).text, stored->identity.text) == 0;
}

// A path may hold commas, so the settings may start at any of them.
bool store_load_kept(const Call *call, const char *folder, const StoredPlayer *stored,
                     const char *name, NamedPlayer *player, Path *base) {
    Path file = store_net_file(folder, stored->identity.text);
    for (const char *settings = name; *settings && path_exists(file.text);) {
        settings += 1 + strcspn(settings + 1, ",");
        Path kept = path_format("%s%s", file.text, settings);
        int size;
        if (!players_load(call, &(const char *){kept.text}, 1, player, &size, &(Error){0}))
            continue;
        player->name = name;
        *base = path_format("%.*s", (int)(settings - name), name);
        if (is_stored_player(player, stored))
            return true;
        players_free(player, 1);
    }
    return false;
}

// The iteration that wrote this file, among those that the name may mean; -1 if there is none.
static int find_iteration(const RunName *name, const char *file) {
    Hash hash;
    Model *model = weight_file_read(file, &hash, &(Error){0});
    Run *run = model ? run_open(name->folder.text, DATABASE_READ, &(Error){0}) : NULL;
    int found = -1;
    for (int i = 0; run && found < 0 && i < (int)run->iteration_count; i++)
        if ((name->iteration == RUN_BEST || name->iteration == i) &&
            hash_equal(run->iterations[i].weights, hash))
            found = i;
    run_close(run);
    model_release(model);
    return found;
}

// Sets *source to the name of the store's copy, with the settings, if that is what `name` means.
// A file that was given other weights, or a run that was trained anew, is another player.
static bool find_kept_name(const Call *call, const StoredPlayer *stored, const char *name,
                           Path *source, Error *error) {
    const char *folder = store_folder(call);
    Path file = store_net_file(folder, stored->identity.text), base;
    if (!path_exists(file.text))
        return true;
    NamedPlayer player;
    int size;
    bool loads = players_load(call, &name, 1, &player, &size, &(Error){0});
    bool is_unchanged = loads && is_stored_player(&player, stored);
    players_free(&player, 1);
    if (is_unchanged)
        return true;
    bool is_repeated = strcmp(name, stored->name) == 0;
    if (!store_load_kept(call, folder, stored, name, &player, &base)) {
        if (loads || !is_repeated)
            return true;
        Model *model = weight_file_read(file.text, NULL, error);
        model_release(model);
        return model || error_prefix(error, "the store's copy of '%.200s'", name);
    }
    players_free(&player, 1);

    RunName run = run_name_parse(base.text);
    int iteration = is_repeated || run.iteration != RUN_BEST ? find_iteration(&run, file.text) : -1;
    if (iteration < 0 && (loads || !is_repeated))
        return true;
    if (loads)
        log_line(console_log(call->console),
                 "note: '%s' is %s@%d here, as in the stored games; name another --store for the "
                 "run's present best",
                 base.text, run.folder.text, iteration);
    *source = path_format("%s%s", file.text, name + strlen(base.text));
    return true;
}

bool store_load_players(const Call *call, const char *const *names, size_t count,
                        NamedPlayer *players, int *size, Error *error) {
    StoreContents store = {0};
    size_t stored = store_contents_peek(&store, store_folder(call)) ? store.player_count : 0;
    Path *sources = memory_new(count, sizeof *sources);
    const char **chosen = memory_new(count, sizeof *chosen);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = i >= stored || find_kept_name(call, &store.players[i], names[i], &sources[i], error);
        chosen[i] = *sources[i].text ? sources[i].text : names[i];
    }
    ok = ok && players_load(call, chosen, count, players, size, error);
    for (size_t i = 0; i < count; i++)
        players[i].name = names[i];
    free(chosen);
    free(sources);
    store_contents_close(&store);
    return ok;
}
