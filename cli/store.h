// The folder of --store: a ledger that outlives the command, with the terms of its matches.
#pragma once

#include "cli/players.h"
#include "engine/openings.h"
#include "farm/manager/ledger.h"

enum { STORE_VERSION = 1 };

// What a later command must repeat, beside its own name and its seed.
typedef struct {
    const NamedPlayer *players;
    size_t player_count;
    int size;
    const char *source; // of the openings, in words
    bool from_file;     // so that a larger sample of them starts with any smaller one
    uint32_t pairs;     // this alone may change
} StoreTerms;

bool store_is_offered(const Call *call); // whether the command has --store

// The value of --store; NULL if it was not given, or the command has no such option.
const char *store_folder(const Call *call);

// Makes the folder if it is missing. Refuses one that holds anything else, or is in use.
Ledger *store_open(const char *folder, Error *error);

// Records the terms, or names how they differ from those of the stored games. Stored openings take
// the first places in `openings`, so each pair keeps its opening when a match is extended.
bool store_agree(const Call *call, const StoreTerms *terms, Openings *openings, int64_t *edition,
                 Error *error);

// A store without games takes any new terms. This fails if it has since store_agree().
bool store_check_edition(Ledger *ledger, int64_t edition, Error *error);
