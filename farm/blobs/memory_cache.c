#include "farm/blobs/memory_cache.h"

#include <pthread.h>

#include "base/memory.h"

struct ModelCache {
    pthread_mutex_t mutex;
    int capacity;
    Model **models; // the latest used first; free places are NULL
};

ModelCache *model_cache_new(int capacity) {
    ModelCache *cache = memory_new(1, sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    cache->capacity = capacity;
    cache->models = memory_new((size_t)capacity, sizeof(Model *));
    return cache;
}

void model_cache_free(ModelCache *cache) {
    for (int i = 0; i < cache->capacity; i++)
        model_release(cache->models[i]);
    pthread_mutex_destroy(&cache->mutex);
    free(cache->models);
    free(cache);
}

static int cache_find(const ModelCache *cache, Hash hash) {
    for (int i = 0; i < cache->capacity && cache->models[i]; i++)
        if (hash_equal(model_hash(cache->models[i]), hash))
            return i;
    return -1;
}

static void cache_promote(ModelCache *cache, int place) {
    Model *model = cache->models[place];
    for (int i = place; i > 0; i--)
        cache->models[i] = cache->models[i - 1];
    cache->models[0] = model;
}

void model_cache_put(ModelCache *cache, Model *model) {
    pthread_mutex_lock(&cache->mutex);
    int place = cache_find(cache, model_hash(model));
    if (place < 0) {
        place = cache->capacity - 1;
        model_release(cache->models[place]);
        cache->models[place] = model_retain(model);
    }
    cache_promote(cache, place);
    pthread_mutex_unlock(&cache->mutex);
}

Model *model_cache_get(ModelCache *cache, Hash hash) {
    pthread_mutex_lock(&cache->mutex);
    int place = cache_find(cache, hash);
    Model *model = NULL;
    if (place >= 0) {
        model = model_retain(cache->models[place]);
        cache_promote(cache, place);
    }
    pthread_mutex_unlock(&cache->mutex);
    return model;
}
