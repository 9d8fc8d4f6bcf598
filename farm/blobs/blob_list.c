#include "farm/blobs/blob_list.h"

#include <string.h>

#include "base/memory.h"

void blob_list_free(BlobList *list) {
    for (size_t i = 0; i < list->count; i++)
        blob_release(list->items[i]);
    free(list->items);
    *list = (BlobList){0};
}

void blob_list_add(BlobList *list, Blob *blob) {
    list->items = memory_reserve(list->items, &list->capacity, list->count + 1, sizeof(Blob *));
    list->items[list->count++] = blob_retain(blob);
}

static size_t blob_list_place(const BlobList *list, Hash hash) {
    size_t place = 0;
    while (place < list->count && !hash_equal(blob_hash(list->items[place]), hash))
        place++;
    return place;
}

Blob *blob_list_find(const BlobList *list, Hash hash) {
    size_t place = blob_list_place(list, hash);
    return place < list->count ? list->items[place] : NULL;
}

void blob_list_remove(BlobList *list, Hash hash) {
    size_t place = blob_list_place(list, hash);
    if (place == list->count)
        return;
    blob_release(list->items[place]);
    list->count--;
    memmove(list->items + place, list->items + place + 1, (list->count - place) * sizeof(Blob *));
}
