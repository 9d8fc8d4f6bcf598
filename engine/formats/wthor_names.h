// WTHOR's lists of names, which lie beside its files of games: a header of 16 bytes, then names in
// Latin-1, padded with zeros.
#pragma once

#include "engine/formats/tagged_game.h"

typedef enum { WTHOR_PLAYERS, WTHOR_EVENTS } WthorList;

// Reads WTHOR.JOU or WTHOR.TRN from the folder of `games_path`. Without one, `names` stays empty.
bool wthor_names_find(const char *games_path, WthorList list, Buffer *names, Error *error);

bool wthor_names_read(const char *path, WthorList list, Buffer *names, Error *error);

// Sets a tag to the name with this id, from 0. False if the list is shorter.
bool wthor_names_apply(const Buffer *names, size_t id, TaggedGame *game, Tag tag);
