// The player of `tune`, with other values for the settings that it varies.
#pragma once

#include "cli/players/players.h"
#include "farm/tune/range.h"

// Starts as {0}.
typedef struct {
    const NamedPlayer *base; // borrowed
    Range ranges[MAX_RANGES];
    size_t count;
    Buffer name;        // of every variant, with {NAME} in the place of each value
    size_t settings_at; // in that name, unless the player is an engine
    Buffer init;        // an engine's first commands, likewise
} Variants;

// Reads the values of --vary.
bool variants_read_ranges(Variants *variants, TextList texts, Error *error);

// Settles each range's start and whether it is whole, and refuses one that can have no effect.
bool variants_bind(Variants *variants, const NamedPlayer *base, Error *error);
void variants_free(Variants *variants); // whatever the result

// Its name loads the same player. Use players_free() whatever the result.
bool variants_make(const Variants *variants, const double *values, NamedPlayer *variant,
                   Error *error);
