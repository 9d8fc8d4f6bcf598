// The most recently used models, by hash. Threads may share a cache.
#pragma once

#include "net/model.h"

typedef struct ModelCache ModelCache;

// It holds a reference to at most `capacity` models; one that is in use outlives its eviction.
ModelCache *model_cache_new(int capacity);
void model_cache_free(ModelCache *cache);

void model_cache_put(ModelCache *cache, Model *model);

// A new reference, or NULL.
Model *model_cache_get(ModelCache *cache, Hash hash);
