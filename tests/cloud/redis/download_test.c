#include "cloud/redis/blob_download.h"
#include "tests/support/suite.h"

// Nothing is sent before the failure, so the mailbox needs no connection.
START_TEST(a_blob_that_is_rejected_again_and_again_ends_the_session_with_the_cause) {
    Error error;
    Mailbox mailbox = {0};
    Channel worker = {0};
    RedisAddress address = {.pool = "default"};
    Download download = {&mailbox, &address, .worker = &worker};
    Hash hash = hash_of("net", 3);
    Rejection rejection = {.hash = hash, .cause = {ERROR_SYSTEM, "a block is corrupt"}};
    ck_assert(download_handle(&download, &(Message){MESSAGE_NEED_BLOB, .blob = {.hash = hash}}));
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(download.failure.kind, ERROR_NONE);
        download_handle(&download, &(Message){MESSAGE_BLOB_REJECTED, .rejection = rejection});
    }
    ASSERT_FAILS(download_advance(&download, &error), ERROR_SYSTEM, "4 times: a block is corrupt");
    download_free(&download);
    client_close(&mailbox.client);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_blob_that_is_rejected_again_and_again_ends_the_session_with_the_cause);
}
