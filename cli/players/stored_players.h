// The option --store, and the players of a command that goes on with the games in it.
#pragma once

#include "cli/players/players.h"
#include "farm/store/store_contents.h"

bool store_is_offered(const Call *call); // whether the command has --store

// The value of --store; NULL if it was not given, or the command has no such option.
const char *store_folder(const Call *call);

// Where the value of name= ends in the text of a net; 0 if it has none.
size_t net_label_end(const char *typed);
Path net_without_label(const char *typed);

// Loads a stored player from the store's copy of its net, with the settings that end `name`. False
// unless that gives just the player of the stored games. *base receives the rest of the name.
bool store_load_kept(const Call *call, const char *folder, const StoredPlayer *stored,
                     const char *name, NamedPlayer *player, Path *base);

// As players_load(), but the names of a command that goes on with its --store still mean the nets
// of the stored games, after those were deleted or their run has found a better one. It refuses
// two players with one label.
bool store_load_players(const Call *call, const char *const *names, size_t count,
                        NamedPlayer *players, int *size, Error *error);
