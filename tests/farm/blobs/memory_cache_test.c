#include "farm/blobs/memory_cache.h"

#include "tests/support/suite.h"

// Returns whether it was there already.
static bool use(MemoryCache *cache, int number) {
    Blob *blob = blob_of_bytes(&number, sizeof number);
    Blob *found = memory_cache_get(cache, blob_hash(blob));
    memory_cache_put(cache, blob);
    blob_release(blob);
    blob_release(found);
    return found != NULL;
}

START_TEST(blobs_that_come_back_get_room_until_new_ones_take_over) {
    enum { PLAYERS = 10, LATER = 100 };
    MemoryCache *cache = memory_cache_new();
    for (int round = 0; round < 3; round++)
        for (int i = 0; i < PLAYERS; i++)
            ck_assert(use(cache, i) || round < 2);
    ck_assert_int_eq(memory_cache_recent(cache).count, USUAL_HELD_BLOBS);
    for (int i = PLAYERS; i < LATER; i++)
        ck_assert(!use(cache, i));
    ck_assert(use(cache, LATER - USUAL_HELD_BLOBS));
    ck_assert(!use(cache, LATER - USUAL_HELD_BLOBS - 1));
    memory_cache_free(cache);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, blobs_that_come_back_get_room_until_new_ones_take_over);
}
