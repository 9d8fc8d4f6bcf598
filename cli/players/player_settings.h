// The settings that follow a player's name: ,sims=400,name=new.
#pragma once

#include "base/option.h"
#include "farm/blobs/blob.h"
#include "farm/player.h"

// For `perfect` and exact=. Each further square makes a solve about three times as long.
enum { MAX_SOLVED_EMPTIES = 24 };

typedef struct {
    const char *typed; // borrowed
    const char *name;  // in results and files: the label, or else what was typed
    char *label;       // of name=, or NULL
    Player player;
    Model *model;    // NULL unless the player is a net
    Blob *files;     // NULL unless it is an engine with files=
    bool has_budget; // the name sets depth=, sims=, time= or tc=
} NamedPlayer;

const Option *player_settings_table(PlayerKind kind); // for their names, types and limits

// Makes a player of this kind. `text` is empty, or reads ",name=value,name=value".
bool player_configure(NamedPlayer *named, PlayerKind kind, const char *text, Error *error);
