// A store's own copies of its nets, in nets/IDENTITY.safetensors, so that it outlives their runs.
#pragma once

#include "farm/store/store_contents.h"

Path store_net_file(const char *folder, const char *identity); // of store_player_identity()

// Copies the player's net, if it has one and the store has no sound copy. Nothing is overwritten.
bool store_keep_net(const char *folder, const NamedPlayer *player, Error *error);

// Loads a stored player from the store's copy of its net, with the settings that end `name`. False
// unless that gives just the player of the stored games. *base receives the rest of the name.
bool store_load_kept(const Call *call, const char *folder, const StoredPlayer *stored,
                     const char *name, NamedPlayer *player, Path *base);

// As players_load(), but the names of a command that goes on with its --store still mean the nets
// of the stored games, after those were deleted or their run has found a better one.
bool store_load_players(const Call *call, const char *const *names, size_t count,
                        NamedPlayer *players, int *size, Error *error);
