// A store's own copies of its nets, in nets/IDENTITY.safetensors, so that it outlives their runs.
#pragma once

#include "base/file.h"
#include "farm/player.h"
#include "net/model.h"

// By what it is, not by how it is spelled: RUN and RUN@12 may be one net.
HashText store_player_identity(const Player *player);

Path store_net_file(const char *folder, const char *identity); // of store_player_identity()

// Copies the player's net unless it is NULL or the store has a sound copy. Nothing is overwritten.
bool store_keep_net(const char *folder, const Player *player, const Model *model, Error *error);
