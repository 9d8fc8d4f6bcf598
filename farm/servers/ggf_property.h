// Steps through valid GGF, for what a server needs of it beyond the game.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Both texts point into the GGF, and the value ends at a ']'.
typedef struct {
    const char *key, *value;
    size_t key_length, value_length;
} GgfProperty;

// Moves *ggf past its next property. False at the end.
bool ggf_next_property(const char **ggf, GgfProperty *property);
bool ggf_property_is(GgfProperty property, const char *key);
