#include "base/hash.h"

#include "tests/support/suite.h"

// From FIPS 180.
#define ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

START_TEST(pieces_give_the_published_hash) {
    Hasher hasher = hasher_start();
    hasher_add(&hasher, "a", 1);
    hasher_add(&hasher, "bc", 2);
    HashText hex = hash_text(hasher_finish(hasher));
    ck_assert_str_eq(hex.text, ABC);
}
END_TEST

START_TEST(only_whole_hashes_parse) {
    Hash hash;
    ck_assert(hash_parse(ABC, &hash));
    ck_assert(hash_equal(hash, hash_of("abc", 3)) && !hash_equal(hash, hash_of("abd", 3)));
    ck_assert(!hash_parse("ba78", &hash) && !hash_parse(ABC "0", &hash) &&
              !hash_parse(ABC "/", &hash));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, pieces_give_the_published_hash);
    tcase_add_test(tests, only_whole_hashes_parse);
}
