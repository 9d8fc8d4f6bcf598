// A sender and its fetchers on one thread, with the messages between them passed on by hand.
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/manager/blob_sender.h"
#include "farm/worker/blob_fetcher.h"
#include "farm/worker/blob_uploader.h"
#include "tests/support/blobs.h"
#include "tests/support/suite.h"

enum { SIZE = 2 * BLOCK_BYTES + 5, HOSTS = 2, TURNS = 200 };

typedef struct {
    Channel down, up;
    MemoryCache *cache; // the worker's, given to it so that a test can reach it
    BlobFetcher *fetcher;
} Link;

typedef struct {
    Roster *roster;
    BlobSender *sender;
    Link links[HOSTS];
    int waker;
    Buffer log;
    Error error; // the sender's first

    int chunks_to_spoil;
    bool withholds_receipts;
    int uploaded_chunks, heartbeats;
    Hash results[4]; // of the uploads that results have claimed, in order
    int result_count;
} Rig;

static void keep_line(void *text, const char *line) {
    buffer_printf(text, "%s\n", line);
}

static Rig *rig_new(bool relays) {
    Error error;
    Rig *rig = memory_new(1, sizeof *rig);
    rig->roster = roster_new((Log){0});
    rig->sender = blob_sender_new(rig->roster, (Log){keep_line, &rig->log}, 60);
    rig->waker = waker_open(&error);
    for (int i = 0; i < HOSTS; i++) {
        Link *link = &rig->links[i];
        const char *name = i == 0 ? "first" : "second";
        ck_assert_int_eq(roster_connect(rig->roster, name), i);
        if (relays)
            roster_locate(rig->roster, name, &(Site){"lan", "127.0.0.1"});
        link->cache = memory_cache_new();
        link->fetcher = blob_fetcher_new(link->cache, &(DiskCache){0}, &link->up, rig->waker);
        blob_sender_join(rig->sender, i, &link->down);
    }
    return rig;
}

static void rig_free(Rig *rig) {
    for (Link *link = rig->links; link < rig->links + HOSTS; link++) {
        blob_fetcher_free(link->fetcher);
        memory_cache_free(link->cache);
        channel_free(&link->down);
        channel_free(&link->up);
    }
    blob_sender_free(rig->sender);
    roster_free(rig->roster);
    close(rig->waker);
    buffer_free(&rig->log);
    free(rig);
}

static void to_sender(Rig *rig, int host, Message *message) {
    rig->uploaded_chunks += message->type == MESSAGE_CHUNK;
    if (message->type == MESSAGE_HEARTBEAT) {
        rig->heartbeats++;
    } else if (message->type == MESSAGE_ERROR) { // stands for a result
        Hash hash;
        ck_assert(hash_parse(message->error.message, &hash));
        ck_assert_ptr_null(blob_sender_take_upload(rig->sender, host, (Hash){0}));
        Blob *blob = blob_sender_take_upload(rig->sender, host, hash);
        if (blob)
            rig->results[rig->result_count++] =
                hash_of(blob_bytes(blob).data, blob_bytes(blob).left);
        blob_release(blob);
    } else if (rig->error.kind == ERROR_NONE) {
        blob_sender_handle(rig->sender, host, message, 0, &rig->error);
    }
}

static void to_fetcher(Rig *rig, int host, Message *message) {
    Error error;
    Buffer spoiled = {0};
    if (message->type == MESSAGE_CHUNK && message->chunk.offset == 0 && rig->chunks_to_spoil > 0) {
        rig->chunks_to_spoil--;
        buffer_put(&spoiled, message->chunk.bytes.data, message->chunk.bytes.left);
        spoiled.data[spoiled.size / 2] ^= 1;
        message->chunk.bytes.data = spoiled.data;
    }
    ASSERT_OK(blob_fetcher_handle(rig->links[host].fetcher, message, &error));
    buffer_free(&spoiled);
}

static void carry(Rig *rig, int host, Channel *channel, void (*take)(Rig *, int, Message *)) {
    Error error;
    parser_feed(&channel->parser, channel->unsent.data, channel->unsent.size);
    buffer_clear(&channel->unsent);
    Message message;
    for (Frame frame; parser_next(&channel->parser, &frame, &error) == PARSE_FRAME;) {
        ASSERT_OK(message_decode(frame, &message, &error));
        take(rig, host, &message);
    }
}

static void rig_turn(Rig *rig, int turns) {
    while (turns-- > 0) {
        blob_sender_advance(rig->sender, 0);
        for (int i = 0; i < HOSTS; i++) {
            Link *link = &rig->links[i];
            blob_sender_send(rig->sender, i, 0);
            if (!rig->withholds_receipts)
                carry(rig, i, &link->down, to_fetcher);
            blob_fetcher_tend(link->fetcher);
            channel_beat(&link->up, 0);
            carry(rig, i, &link->up, to_sender);
        }
    }
}

static bool has(Rig *rig, int host, const Blob *blob) {
    Blob *copy = blob_fetcher_get(rig->links[host].fetcher, blob_hash(blob));
    ck_assert(!copy ||
              memcmp(blob_bytes(copy).data, blob_bytes(blob).data, blob_bytes(blob).left) == 0);
    blob_release(copy);
    return copy != NULL;
}

// Waits for a requested blob. Returns all the bytes that the manager has sent to that host.
static uint64_t await(Rig *rig, int host, const Blob *blob) {
    for (; !has(rig, host, blob); rig_turn(rig, 1)) {
        ck_assert_msg(rig->error.kind == ERROR_NONE, "%s", rig->error.message);
        clock_sleep(1e-4);
    }
    return roster_report(rig->roster, host).weight_bytes;
}

// Returns the bytes that the manager sent for it.
static uint64_t fetch(Rig *rig, int host, Blob *blob) {
    uint64_t before = roster_report(rig->roster, host).weight_bytes;
    blob_sender_offer(rig->sender, blob);
    blob_fetcher_request(rig->links[host].fetcher, blob_hash(blob));
    uint64_t after = await(rig, host, blob);
    blob_sender_withdraw(rig->sender, blob);
    return after - before;
}

START_TEST(each_new_blob_is_a_difference_that_is_sent_once_to_a_network) {
    Rig *rig = rig_new(_i);
    Blob *blob = blob_random(SIZE, 1);
    for (uint64_t round = 0; round < 10; round++) {
        for (int host = 0; host < HOSTS; host++) {
            uint64_t sent = fetch(rig, host, blob);
            if (_i && host == 1)
                ck_assert_uint_eq(sent, 0);
            else
                ck_assert(round == 0 ? sent > SIZE : sent < SIZE / 10);
        }
        Blob *next = blob_near(blob, round);
        blob_release(blob);
        blob = next;
    }
    ck_assert_str_eq(buffer_text(&rig->log), "");
    blob_release(blob);
    rig_free(rig);
}
END_TEST

typedef enum { BASE_EVICTED, BASE_DAMAGED, DIFFERENCE_CORRUPT, FAULTS } Fault;

START_TEST(a_difference_that_fails_is_followed_by_the_whole) {
    Rig *rig = rig_new(false);
    MemoryCache *cache = rig->links[0].cache;
    Blob *base = blob_random(SIZE, 1), *blob = blob_near(base, 2);
    fetch(rig, 0, base);
    blob_sender_offer(rig->sender, blob);
    blob_fetcher_request(rig->links[0].fetcher, blob_hash(blob));
    rig->chunks_to_spoil = _i == DIFFERENCE_CORRUPT;
    for (uint64_t i = 0; _i != DIFFERENCE_CORRUPT && i < USUAL_HELD_BLOBS; i++) {
        Blob *other = _i == BASE_EVICTED ? blob_random(9, i) : blob_damaged(base);
        memory_cache_put(cache, other);
        blob_release(other);
    }
    ck_assert_uint_gt(await(rig, 0, blob), 2 * (uint64_t)SIZE);
    bool is_logged = strstr(buffer_text(&rig->log), "first rejected a difference") != NULL;
    ck_assert(is_logged == (_i != BASE_EVICTED));
    blob_release(blob);
    blob_release(base);
    rig_free(rig);
}
END_TEST

START_TEST(a_worker_that_rejects_the_whole_is_an_error) {
    Error error;
    Rig *rig = rig_new(false);
    Blob *blob = blob_random(SIZE, 1);
    rig->chunks_to_spoil = 1;
    blob_sender_offer(rig->sender, blob);
    blob_fetcher_request(rig->links[0].fetcher, blob_hash(blob));
    rig_turn(rig, TURNS);
    error = rig->error;
    ASSERT_FAILS(has(rig, 0, blob), ERROR_SYSTEM, "match their hash");
    blob_release(blob);
    rig_free(rig);
}
END_TEST

START_TEST(offers_are_counted_and_a_withdrawn_blob_can_be_asked_for_again) {
    Rig *rig = rig_new(false);
    BlobFetcher *fetcher = rig->links[0].fetcher;
    Blob *blob = blob_random(SIZE, 1);
    blob_sender_offer(rig->sender, blob);
    blob_fetcher_request(fetcher, blob_hash(blob));
    rig_turn(rig, 1);
    blob_sender_withdraw(rig->sender, blob);
    blob_fetcher_request(fetcher, blob_hash(blob));
    rig_turn(rig, TURNS);
    ck_assert(!has(rig, 0, blob) && !blob_sender_is_waiting(rig->sender, 0));

    blob_sender_offer(rig->sender, blob);
    blob_sender_offer(rig->sender, blob);
    blob_sender_withdraw(rig->sender, blob);
    for (int i = 0; i < 3; i++) {
        blob_fetcher_request(fetcher, blob_hash(blob));
        rig_turn(rig, 1);
    }
    rig_turn(rig, TURNS);
    ck_assert_uint_lt(await(rig, 0, blob), 2 * (uint64_t)SIZE);
    blob_release(blob);
    rig_free(rig);
}
END_TEST

START_TEST(more_blobs_than_memory_holds_may_arrive_in_one_turn) {
    enum { MANY = 5 * USUAL_HELD_BLOBS };
    Rig *rig = rig_new(false);
    Blob *blobs[MANY];
    for (size_t i = 0; i < MANY; i++) {
        blobs[i] = blob_random(i, 1);
        blob_sender_offer(rig->sender, blobs[i]);
        blob_fetcher_request(rig->links[0].fetcher, blob_hash(blobs[i]));
        Buffer bytes = blob_encoded(blobs[i], NULL);
        Chunk chunk = {blob_hash(blobs[i]), 0, reader_of(bytes.data, bytes.size)};
        channel_send(&rig->links[1].down, &(Message){MESSAGE_CHUNK, .chunk = chunk});
        buffer_free(&bytes);
    }
    rig_turn(rig, 1);
    for (size_t i = 0; i < MANY; i++)
        ck_assert(has(rig, 1, blobs[i]));
    for (size_t i = 0; i < MANY; i++)
        await(rig, 0, blobs[i]);
    ck_assert(!has(rig, 1, blobs[0]));
    for (size_t i = 0; i < MANY; i++)
        blob_release(blobs[i]);
    rig_free(rig);
}
END_TEST

static void upload(Rig *rig, Blob *blob) {
    Message result = {.type = MESSAGE_ERROR};
    error_set(&result.error, ERROR_SYSTEM, "%s", hash_text(blob_hash(blob)).text);
    Buffer then = {0};
    message_encode(&result, &then);
    blob_fetcher_upload(rig->links[0].fetcher, blob, reader_of(then.data, then.size));
    buffer_free(&then);
}

START_TEST(uploads_keep_their_order_and_their_window_and_let_heartbeats_by) {
    Rig *rig = rig_new(false);
    Blob *blobs[] = {blob_random(2 * (size_t)UPLOAD_WINDOW * BLOCK_BYTES, 1), blob_random(0, 2),
                     blob_random(SIZE, 3)};
    blob_sender_limit_uploads(rig->sender, blob_bytes(blobs[0]).left);
    for (size_t i = 0; i < COUNT_OF(blobs); i++)
        upload(rig, blobs[i]);
    rig->withholds_receipts = true;
    rig_turn(rig, 2);
    rig->heartbeats = 0;
    rig->links[0].up.spoken -= HEARTBEAT_SECONDS;
    rig_turn(rig, 1);
    ck_assert_int_ge(rig->heartbeats, 1);
    rig_turn(rig, TURNS);
    ck_assert(rig->uploaded_chunks == UPLOAD_WINDOW && rig->result_count == 0);

    rig->withholds_receipts = false;
    rig_turn(rig, TURNS);
    ck_assert_int_eq(rig->result_count, COUNT_OF(blobs));
    ck_assert_uint_eq(blob_fetcher_progress(rig->links[0].fetcher), rig->uploaded_chunks);
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
        ck_assert(hash_equal(rig->results[i], blob_hash(blobs[i])));
        blob_release(blobs[i]);
    }
    rig_free(rig);
}
END_TEST

START_TEST(an_upload_that_is_unasked_too_large_or_wrong_is_refused) {
    Rig *rig = rig_new(false);
    Blob *sound = blob_random(SIZE, 1), *blob = blob_damaged(sound);
    blob_sender_limit_uploads(rig->sender, (size_t[]){0, SIZE - 1, SIZE}[_i]);
    upload(rig, blob);
    rig_turn(rig, TURNS);
    Error error = rig->error;
    const char *cause = (const char *[]){"no job asks", "over the limit", "match their hash"}[_i];
    ASSERT_FAILS(rig->result_count > 0, ERROR_SYSTEM, cause);
    blob_release(blob);
    blob_release(sound);
    rig_free(rig);
}
END_TEST

START_TEST(an_uploader_serves_its_blob_until_it_is_forgotten) {
    bool is_forgotten = _i;
    Rig *rig = rig_new(true);
    Blob *blob = blob_random(SIZE, 1);
    blob_sender_limit_uploads(rig->sender, SIZE);
    upload(rig, blob);
    rig_turn(rig, TURNS);
    blob_sender_offer(rig->sender, blob);
    blob_fetcher_request(rig->links[1].fetcher, blob_hash(blob));
    rig_turn(rig, 1);
    blob_sender_advance(rig->sender, 0);
    ck_assert(blob_sender_is_waiting(rig->sender, 1));
    if (is_forgotten) {
        blob_sender_leave(rig->sender, 0);
        blob_sender_forget(rig->sender, 0);
        buffer_clear(&rig->links[0].down.unsent);
        blob_sender_join(rig->sender, 0, &rig->links[0].down);
    }
    ck_assert((await(rig, 1, blob) > 0) == is_forgotten && rig->log.size == 0);
    blob_release(blob);
    rig_free(rig);
}
END_TEST

// Another worker's copy of the same result has become a job's blob meanwhile.
START_TEST(an_upload_does_not_end_a_request_for_the_same_blob) {
    Rig *rig = rig_new(false);
    Blob *blob = blob_random(SIZE, 1), *ahead = blob_random(4 * (size_t)SIZE, 2);
    blob_sender_limit_uploads(rig->sender, SIZE);
    upload(rig, blob);
    for (uint64_t i = 0; i < USUAL_HELD_BLOBS; i++) {
        Blob *other = blob_random(9, i);
        memory_cache_put(rig->links[0].cache, other);
        blob_release(other);
    }
    Blob *needs[] = {ahead, blob};
    for (size_t i = _i; i < COUNT_OF(needs); i++) {
        blob_sender_offer(rig->sender, needs[i]);
        blob_fetcher_request(rig->links[0].fetcher, blob_hash(needs[i]));
    }
    rig_turn(rig, TURNS);
    ck_assert(rig->result_count == 1 && has(rig, 0, blob));
    blob_release(blob);
    blob_release(ahead);
    rig_free(rig);
}
END_TEST

// The first host keeps nothing on disk, and runs ahead of the second.
START_TEST(a_source_that_has_let_go_of_a_blob_is_not_blamed) {
    Rig *rig = rig_new(true);
    Blob *blobs[2 * USUAL_HELD_BLOBS];
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
        blobs[i] = blob_random(1000 + i, i);
        fetch(rig, 0, blobs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
        ck_assert((fetch(rig, 1, blobs[i]) > 0) == (i < USUAL_HELD_BLOBS));
        blob_release(blobs[i]);
    }
    ck_assert_ptr_null(strstr(buffer_text(&rig->log), "firewall"));
    rig_free(rig);
}
END_TEST

// An iteration has a net and a state. Now and then, at any point, a match needs two older nets.
START_TEST(nets_and_states_are_each_a_difference_from_their_own_last) {
    enum { ROUNDS = 12 };
    Rig *rig = rig_new(false);
    memory_cache_widen(blob_sender_cache(rig->sender));
    blob_fetcher_widen(rig->links[0].fetcher);
    Blob *lines[2][ROUNDS] = {{blob_random(SIZE, 1)}, {blob_random(SIZE + (size_t)_i % 2, 2)}};
    for (int round = 0; round < ROUNDS; round++) {
        for (int line = 0; line < 2; line++) {
            Blob **blob = &lines[line][round];
            if (round > 0)
                *blob = blob_near(blob[-1], (uint64_t)round);
            ck_assert(fetch(rig, 0, *blob) < SIZE / 10 || round == 0);
            for (int k = 0; round % 4 == 3 && line == _i / 2 && k < 2; k++)
                fetch(rig, 0, lines[0][round / 2 - k]);
        }
    }
    int kept = 0;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        Blob *blob = lines[i % 2][i / 2];
        kept += has(rig, 0, blob);
        blob_release(blob);
    }
    ck_assert_int_le(kept, MAX_HELD_BLOBS + 2);
    rig_free(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, nets_and_states_are_each_a_difference_from_their_own_last, 0, 4);
    tcase_add_test(tests, a_source_that_has_let_go_of_a_blob_is_not_blamed);
    tcase_add_loop_test(tests, an_upload_does_not_end_a_request_for_the_same_blob, 0, 2);
    tcase_add_loop_test(tests, each_new_blob_is_a_difference_that_is_sent_once_to_a_network, 0, 2);
    tcase_add_loop_test(tests, a_difference_that_fails_is_followed_by_the_whole, 0, FAULTS);
    tcase_add_test(tests, a_worker_that_rejects_the_whole_is_an_error);
    tcase_add_test(tests, offers_are_counted_and_a_withdrawn_blob_can_be_asked_for_again);
    tcase_add_test(tests, more_blobs_than_memory_holds_may_arrive_in_one_turn);
    tcase_add_test(tests, uploads_keep_their_order_and_their_window_and_let_heartbeats_by);
    tcase_add_loop_test(tests, an_upload_that_is_unasked_too_large_or_wrong_is_refused, 0, 3);
    tcase_add_loop_test(tests, an_uploader_serves_its_blob_until_it_is_forgotten, 0, 2);
}
