#include "base/memory.h"
#include "base/random.h"
#include "net/train/change.h"
#include "tests/support/suite.h"

enum { LINES = 9, NUMBERS = LINES * CHANGE_LINE, PARTS = 7 };

typedef struct {
    int32_t numbers[NUMBERS];
} Table;

static Reader bytes_of(const Buffer *change) {
    return reader_of(change->data, change->size);
}

static Buffer encode(const Table *table) {
    Buffer change = {0};
    change_begin(&change, LINES);
    for (size_t line = 0; line < LINES; line++)
        change_put(&change, line, table->numbers + line * CHANGE_LINE);
    ck_assert_uint_le(change.size, change_most_bytes(LINES));
    return change;
}

static uint32_t fingerprint_of(const Table *table, uint32_t count) {
    Buffer change = encode(table);
    uint32_t fingerprint;
    Error error;
    ASSERT_OK(change_check(bytes_of(&change), LINES, count, &fingerprint, &error));
    buffer_free(&change);
    return fingerprint;
}

// Its lines are empty, narrow or wide.
static Table random_table(Random *random) {
    static const int32_t LIMITS[] = {0, 1, 127, 128, MAX_CHANGE};
    Table table;
    for (size_t line = 0; line < LINES; line++) {
        int32_t limit = LIMITS[random_below(random, COUNT_OF(LIMITS))];
        for (size_t i = 0; i < CHANGE_LINE; i++)
            table.numbers[line * CHANGE_LINE + i] =
                (int32_t)random_below(random, 2 * (uint32_t)limit + 1) - limit;
    }
    return table;
}

static void assert_reads_back(const Table *table, size_t first_line) {
    Buffer change = encode(table);
    Reader bytes = bytes_of(&change);
    ChangeSum sum = change_sum_open(&bytes, 1, LINES, first_line);
    for (size_t line = first_line; line < LINES; line++) {
        static const int32_t ZEROS[CHANGE_LINE];
        int32_t numbers[CHANGE_LINE];
        bool found = change_sum_next(&sum, numbers);
        ck_assert(memcmp(numbers, table->numbers + line * CHANGE_LINE, sizeof numbers) == 0);
        ck_assert(found == (memcmp(numbers, ZEROS, sizeof numbers) != 0));
    }
    change_sum_close(&sum);
    buffer_free(&change);
}

START_TEST(a_table_reads_back_from_any_line) {
    Random random = random_stream(1, 0, 0);
    for (size_t round = 0; round < 45; round++) {
        Table table = random_table(&random);
        assert_reads_back(&table, round % LINES);
    }
}
END_TEST

START_TEST(numbers_at_the_edge_of_a_plane_read_back_in_the_fewest_planes) {
    enum { MOST = MAX_CHANGE * MAX_CHANGES };
    static const struct {
        int32_t number;
        size_t planes;
    } CASES[] = {{0, 0},       {127, 1},    {-128, 1},    {128, 2},  {-129, 2}, {0x7f7f, 2},
                 {-0x8080, 2}, {0x7f80, 3}, {-0x8081, 3}, {MOST, 3}, {-MOST, 3}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Table table = {.numbers[NUMBERS - 1] = CASES[i].number};
        assert_reads_back(&table, 0);
        ck_assert((fingerprint_of(&table, MAX_CHANGES) == 0) == (CASES[i].number == 0));
        Buffer change = encode(&table);
        ck_assert_uint_eq(change.size, LINES + CASES[i].planes * CHANGE_LINE);
        buffer_free(&change);
    }
}
END_TEST

// Replaces a random few of the changes by their sum, and returns how many are left.
static size_t add_some(Buffer *changes, size_t count, Random *random) {
    size_t taken = 2 + random_below(random, (uint32_t)count - 1);
    Buffer parts[PARTS], sum = {0};
    Reader bytes[PARTS];
    for (size_t i = 0; i < taken; i++) {
        size_t place = random_below(random, (uint32_t)count);
        parts[i] = changes[place];
        bytes[i] = bytes_of(&parts[i]);
        changes[place] = changes[--count];
    }
    change_add(bytes, taken, LINES, &sum);
    for (size_t i = 0; i < taken; i++)
        buffer_free(&parts[i]);
    changes[count] = sum;
    return count + 1;
}

START_TEST(any_grouping_and_order_give_the_same_bytes_and_the_sum_of_the_fingerprints) {
    Random random = random_stream(2, 0, 0);
    for (int round = 0; round < 50; round++) {
        Buffer changes[PARTS];
        Table total = {0};
        uint32_t fingerprint = 0;
        for (size_t part = 0; part < PARTS; part++) {
            Table table = random_table(&random);
            for (size_t i = 0; i < NUMBERS; i++) {
                // One line cancels out.
                if (part == PARTS - 1 && i < CHANGE_LINE)
                    table.numbers[i] = -total.numbers[i];
                total.numbers[i] += table.numbers[i];
            }
            fingerprint += fingerprint_of(&table, PARTS);
            changes[part] = encode(&table);
        }
        for (size_t count = PARTS; count > 1;)
            count = add_some(changes, count, &random);
        Buffer expected = encode(&total);
        ck_assert_uint_eq(changes[0].size, expected.size);
        ck_assert_mem_eq(changes[0].data, expected.data, expected.size);
        ck_assert_uint_eq(fingerprint_of(&total, PARTS), fingerprint);
        buffer_free(&expected);
        buffer_free(&changes[0]);
    }
}
END_TEST

START_TEST(the_most_changes_add_up_at_their_limits) {
    Table table = {{MAX_CHANGE, -MAX_CHANGE}};
    Buffer change = encode(&table), sum = {0};
    Reader parts[MAX_CHANGES];
    for (size_t i = 0; i < MAX_CHANGES; i++)
        parts[i] = bytes_of(&change);
    change_add(parts, MAX_CHANGES, LINES, &sum);
    uint32_t fingerprint;
    Error error;
    ASSERT_OK(change_check(bytes_of(&sum), LINES, MAX_CHANGES, &fingerprint, &error));
    ck_assert_uint_eq(fingerprint, MAX_CHANGES * fingerprint_of(&table, 1));
    buffer_free(&sum);
    buffer_free(&change);
}
END_TEST

START_TEST(the_fingerprint_sees_any_single_wrong_number) {
    Random random = random_stream(3, 0, 0);
    Table table = random_table(&random);
    uint32_t right = fingerprint_of(&table, 1);
    for (size_t i = 0; i < NUMBERS; i++) {
        Table wrong = table;
        wrong.numbers[i] += (i % 2 ? 1 : -1) * (1 << random_below(&random, 23));
        ck_assert_uint_ne(fingerprint_of(&wrong, MAX_CHANGES), right);
    }
}
END_TEST

static void assert_refused(Reader change, uint32_t count, const char *why) {
    Error error;
    ASSERT_FAILS(change_check(change, LINES, count, &(uint32_t){0}, &error), ERROR_SYSTEM, why);
}

START_TEST(a_number_that_so_many_learners_cannot_reach_is_refused) {
    static const uint32_t COUNTS[] = {1, 5, MAX_CHANGES, UINT32_MAX};
    for (size_t i = 0; i < 2 * COUNT_OF(COUNTS); i++) {
        uint32_t count = COUNTS[i / 2];
        int32_t sign = i % 2 ? 1 : -1;
        Table table = {.numbers[200] = sign * MAX_CHANGE * (int32_t)MIN(count, MAX_CHANGES)};
        ck_assert_uint_ne(fingerprint_of(&table, count), 0);
        table.numbers[200] += sign;
        Buffer change = encode(&table);
        assert_refused(bytes_of(&change), count, "larger than training can make");
        buffer_free(&change);
    }
}
END_TEST

START_TEST(a_short_or_long_change_or_a_bad_width_is_refused) {
    Buffer change = encode(&(Table){{300}});
    for (size_t size = 0; size < change.size; size++)
        assert_refused(reader_of(change.data, size), 1, "wrong size");
    for (int i = 0; i < 2 * CHANGE_LINE; i++) {
        buffer_put_u8(&change, 0);
        assert_refused(bytes_of(&change), 1, "wrong size");
    }
    change.data[0] = 4; // which now fits the size
    assert_refused(bytes_of(&change), MAX_CHANGES, "larger than training can make");
    buffer_free(&change);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_table_reads_back_from_any_line);
    tcase_add_test(tests, numbers_at_the_edge_of_a_plane_read_back_in_the_fewest_planes);
    tcase_add_test(tests,
                   any_grouping_and_order_give_the_same_bytes_and_the_sum_of_the_fingerprints);
    tcase_add_test(tests, the_most_changes_add_up_at_their_limits);
    tcase_add_test(tests, the_fingerprint_sees_any_single_wrong_number);
    tcase_add_test(tests, a_number_that_so_many_learners_cannot_reach_is_refused);
    tcase_add_test(tests, a_short_or_long_change_or_a_bad_width_is_refused);
}
