#include "farm/protocol/protocol.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/protocol/channel.h"
#include "net/model.h"
#include "tests/support/suite.h"

enum { SAMPLES = 26 };

static Buffer sample_stream(void) {
    Hash hash = hash_of("x", 1);
    Reader text = reader_of("some bytes", 10);
    Token token = {{1, 2, 3}};
    Buffer parts = {0};
    sum_part_put(&parts, &(SumPart){2, 77, {token, hash, 30, 500, "10.0.0.7", 40000, hash}});
    Message messages[SAMPLES] = {
        {MESSAGE_HELLO, .hello = {1, hash, 7, {9, 8}}},
        {MESSAGE_JOB, 5, .job = {"games", -1, text, reader_of(hash.bytes, HASH_SIZE), 3, true}},
        {MESSAGE_ASSIGN, 5, .assign = {100, 2, reader_of("\1\0\0\0a\0\0\0\0", 9)}},
        {MESSAGE_TASK_FAILED, 5, .task_failure = {7, {ERROR_SYSTEM, "it crashed"}}},
        {MESSAGE_DECLINE, 5, .error = {ERROR_SYSTEM, "too little memory"}},
        {MESSAGE_NEED_BLOB, .blob = {hash, {{hash, hash}, 2}}},
        {MESSAGE_CHUNK, .chunk = {hash, 20, text}},
        {MESSAGE_RESULT, 5, .results = text},
        {MESSAGE_HEARTBEAT, .progress = UINT64_MAX},
        {.type = MESSAGE_CANCEL, .tag = 5},
        {MESSAGE_ERROR, 5, .error = {ERROR_INPUT, "no such engine"}},
        {MESSAGE_HAVE_BLOB, .blob.hash = hash},
        {MESSAGE_BLOB_REJECTED, .rejection = {hash, true, {ERROR_SYSTEM, "no base"}}},
        {.type = MESSAGE_CHUNK_TAKEN},
        {MESSAGE_SERVE, .relay = {token, hash, 30, 500, "10.0.0.7", 0, hash}},
        {MESSAGE_SERVING, .relay = {token, hash, 30, 500, "fd00::7", 40000, hash}},
        {MESSAGE_FETCH, .relay = {token, hash, 30, 500, "10.0.0.7", 40000, hash}},
        {MESSAGE_RELAY_FAILED, .failure = {token, {ERROR_SYSTEM, "no route"}}},
        {MESSAGE_RELAY_CANCEL, .token = token},
        {MESSAGE_WARNING, .error = {ERROR_SYSTEM, "the disk is full"}},
        {MESSAGE_INPUT, 5, .input = {3, 40, 30, text}},
        {.type = MESSAGE_INPUT_TAKEN},
        {MESSAGE_EXPECT_BLOB, .blob = {.hash = hash}},
        {MESSAGE_ADD, 5,
         .order = {1, SUM_KEEP, 99, reader_of("\3\0\0\0", 4), reader_of(parts.data, parts.size)}},
        {MESSAGE_SUM, 5, .sum = {1, true, hash, 30}},
        {MESSAGE_SUM_FAILED, 5, .sum_failure = {1, true, {ERROR_SYSTEM, "it is too large"}}},
    };
    Buffer stream = {0};
    for (int i = 0; i < SAMPLES; i++)
        message_encode(&messages[i], &stream);
    buffer_free(&parts);
    return stream;
}

// Feeds `step` bytes at a time, and checks that the messages encode back to the start of
// `expected`. Returns their count, or -1 on an error.
static int parse(const Buffer *stream, size_t step, const Buffer *expected, Error *error) {
    Parser parser = {0};
    Buffer echo = {0};
    int count = 0;
    ParseResult result = PARSE_MORE;
    for (size_t at = 0; at < stream->size && result == PARSE_MORE; at += step) {
        parser_feed(&parser, stream->data + at, MIN(step, stream->size - at));
        Frame frame;
        Message message;
        while ((result = parser_next(&parser, &frame, error)) == PARSE_FRAME &&
               message_decode(frame, &message, error)) {
            message_encode(&message, &echo);
            count++;
        }
    }
    ck_assert(memcmp(buffer_text(&echo), expected->data, echo.size) == 0);
    parser_free(&parser);
    buffer_free(&echo);
    return result == PARSE_MORE ? count : -1;
}

static void assert_refused(Buffer *stream, ErrorKind kind, const char *text) {
    Error error;
    ASSERT_FAILS(parse(stream, 1000, stream, &error) >= 0, kind, text);
    buffer_free(stream);
}

START_TEST(messages_survive_a_banner_and_any_split) {
    Error error;
    Buffer clean = sample_stream(), stream = {0};
    buffer_printf(&stream, "Welcome to the cluster\r\n\xff"
                           "fl\xff");
    buffer_put(&stream, clean.data, clean.size);
    for (size_t step = 1; step <= stream.size; step++)
        ck_assert_int_eq(parse(&stream, step, &clean, &error), SAMPLES);
    buffer_free(&stream);
    buffer_free(&clean);
}
END_TEST

START_TEST(a_cut_stream_gives_only_whole_messages) {
    Error error;
    Buffer clean = sample_stream(), cut = clean;
    for (cut.size = 0; cut.size < clean.size; cut.size++) {
        int count = parse(&cut, 7, &clean, &error);
        ck_assert(count >= 0 && count < SAMPLES);
    }
    buffer_free(&clean);
}
END_TEST

// The first four bytes are spared: without its mark, the first frame is a banner.
START_TEST(every_flipped_bit_is_noticed) {
    Error error;
    Buffer clean = sample_stream(), stream = sample_stream();
    for (size_t bit = 32; bit < 8 * stream.size; bit++) {
        stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        ASSERT_FAILS(parse(&stream, 64, &clean, &error) >= 0, ERROR_SYSTEM, "corrupt");
        stream.data[bit / 8] = clean.data[bit / 8];
    }
    buffer_free(&stream);
    buffer_free(&clean);
}
END_TEST

START_TEST(a_huge_frame_is_refused_from_its_header) {
    Buffer stream = {0};
    size_t start = frame_begin(&stream, MESSAGE_RESULT);
    memset(buffer_extend(&stream, MAX_FRAME_BYTES + 1), 0, MAX_FRAME_BYTES + 1);
    frame_end(&stream, start);
    stream.size = FRAME_HEADER_BYTES;
    assert_refused(&stream, ERROR_SYSTEM, "over the limit");
}
END_TEST

START_TEST(another_version_or_program_is_named) {
    Buffer stream = {0};
    size_t start = frame_begin(&stream, MESSAGE_HELLO);
    stream.data[4] = 99;
    frame_end(&stream, start);
    assert_refused(&stream, ERROR_INPUT, "protocol version 99");
    // An empty frame of version 2, whose checksums were of another kind.
    buffer_put(&stream, "\377flp\2\0\1\0\0\0\0\0\254\034\271\065\0\0\0\0\0\0\0\0",
               FRAME_HEADER_BYTES);
    assert_refused(&stream, ERROR_INPUT, "protocol version 2 ");
    while (stream.size < MAX_BANNER_BYTES + 10)
        buffer_printf(&stream, "y\n");
    assert_refused(&stream, ERROR_SYSTEM, "not flipfarm");
}
END_TEST

START_TEST(values_out_of_range_are_refused) {
    static const uint8_t zeros[MAX_SPEC_BYTES + 1];
    Message messages[] = {
        {.type = 77},
        {MESSAGE_HELLO, .hello.threads = 0},
        {MESSAGE_HELLO, .hello.threads = MAX_WORKER_THREADS + 1},
        {MESSAGE_ASSIGN,
         .assign = {0, MAX_ASSIGN_TASKS + 1, reader_of(zeros, (size_t)4 * (MAX_ASSIGN_TASKS + 1))}},
        {MESSAGE_ASSIGN, .assign = {UINT32_MAX, 2, reader_of(zeros, 8)}},
        {MESSAGE_ASSIGN, .assign = {0, 2, reader_of(zeros, 4)}},
        {MESSAGE_JOB, .job.spec = reader_of(zeros, MAX_SPEC_BYTES + 1)},
        {MESSAGE_JOB, .job.blobs = reader_of(zeros, HASH_SIZE + 1)},
        {MESSAGE_JOB, .job.blobs = reader_of(zeros, (size_t)HASH_SIZE * (MAX_JOB_BLOBS + 1))},
        {MESSAGE_FETCH, .relay.size = MAX_MODEL_BYTES + 1},
        {MESSAGE_ERROR, .error.kind = ERROR_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        Buffer stream = {0};
        message_encode(&messages[i], &stream);
        assert_refused(&stream, ERROR_SYSTEM, "malformed");
    }
}
END_TEST

START_TEST(a_channel_outlives_broken_pipes) {
    Error error;
    int in[2], out[2];
    ck_assert(pipe(in) == 0 && pipe(out) == 0);
    Channel channel = channel_open(in[0], out[1]);
    channel_send(&channel, &(Message){.type = MESSAGE_CANCEL});
    ck_assert_int_eq(write(in[1], channel.unsent.data, 10), 10);
    close(in[1]);
    close(out[0]);
    ASSERT_OK(channel_flush(&channel, &error));
    ASSERT_OK(channel_receive(&channel, NULL, NULL, &error));
    ASSERT_FAILS(channel_receive(&channel, NULL, NULL, &error), ERROR_SYSTEM, "in the middle");
    channel_free(&channel);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, messages_survive_a_banner_and_any_split);
    tcase_add_test(tests, a_cut_stream_gives_only_whole_messages);
    tcase_add_test(tests, every_flipped_bit_is_noticed);
    tcase_add_test(tests, a_huge_frame_is_refused_from_its_header);
    tcase_add_test(tests, another_version_or_program_is_named);
    tcase_add_test(tests, values_out_of_range_are_refused);
    tcase_add_test(tests, a_channel_outlives_broken_pipes);
}
