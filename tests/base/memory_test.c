#include "base/memory.h"

#include <malloc.h>
#include <string.h>

#include "tests/support/suite.h"

enum { MODEL_BYTES = 15 << 20 };

static size_t bytes_held(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.arena + heap.hblkhd;
}

START_TEST(a_freed_model_goes_back_to_the_system_every_time) {
    memory_set_up();
    size_t before = bytes_held();
    free(memory_new_table(MODEL_BYTES * 3 / 2, 1)); // by default, glibc keeps smaller ones after it
    for (int round = 0; round < 3; round++) {
        void *older = memory_new_table(MODEL_BYTES, 1), *newer = memory_new_table(MODEL_BYTES, 1);
        free(older);
        ck_assert_uint_lt(bytes_held(), before + MODEL_BYTES * 3 / 2);
        free(newer);
        ck_assert_uint_lt(bytes_held(), before + MODEL_BYTES / 2);
    }
}
END_TEST

START_TEST(tables_are_zeroed_and_aligned) {
    size_t size = _i == 0 ? 100 : MODEL_BYTES;
    unsigned char *table = memory_new_table(size, 1);
    ck_assert_uint_eq((size_t)table % 64, 0);
    ck_assert_uint_eq(table[0] | table[size - 1], 0);
    free(table);
}
END_TEST

START_TEST(a_large_table_is_used_again_and_zeroed_again) {
    unsigned char *first = memset(memory_new_table(MODEL_BYTES, 1), 1, MODEL_BYTES);
    memory_free_table(first);
    unsigned char *small = memory_new_table(MODEL_BYTES / 4, 1);
    unsigned char *again = memory_new_table(MODEL_BYTES, 1);
    ck_assert(again == first && small != first);
    ck_assert_ptr_null(memchr(again, 1, MODEL_BYTES));
    free(small);
    free(again);
}
END_TEST

START_TEST(spare_tables_are_bounded) {
    memory_set_up();
    size_t before = bytes_held();
    for (size_t bytes = 3 << 20; bytes < 200 << 20; bytes += bytes / 2) {
        memory_free_table(memory_new_table(bytes, 1));
        ck_assert_uint_lt(bytes_held(), before + MAX_SPARE_TABLE_BYTES + MODEL_BYTES);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_large_table_is_used_again_and_zeroed_again);
    tcase_add_loop_test(tests, tables_are_zeroed_and_aligned, 0, 2);
#ifdef FLIPFARM_SANITIZED // which replaces glibc's allocator
    (void)a_freed_model_goes_back_to_the_system_every_time;
    (void)spare_tables_are_bounded;
#else
    tcase_add_test(tests, spare_tables_are_bounded);
    tcase_add_test(tests, a_freed_model_goes_back_to_the_system_every_time);
#endif
}
