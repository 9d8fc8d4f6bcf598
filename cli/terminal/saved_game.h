// Single games, to and from files of any format.
#pragma once

#include "cli/players/players.h"
#include "engine/formats/game_file.h"

// The game with this number, from 1, whatever is wrong with the others. With 0, the file must hold
// just one.
bool saved_game_find(const char *path, int number, ReadOptions options, TaggedGame *game,
                     Error *error);

// The ending of the path chooses the format. `names` is indexed by Colour.
bool saved_game_write(const char *path, const Game *game, const char *const names[2], Error *error);

// Refuses a game on another board than the player's net or --size is for.
bool saved_game_check_size(const Call *call, const NamedPlayer *player, const Game *game,
                           Error *error);
