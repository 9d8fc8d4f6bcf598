// Transcripts, and the encodings and line endings of every text file.
#include "tests/fuzz/support/games.h"

static void check_lines(Reader contents, const char *encoding) {
    Error error = {0};
    TextFile *file = text_file_open(fuzz_file(contents), encoding, &error);
    require_ok(file, &error);
    char *line = NULL;
    while (accepted(text_file_next(file, &line, &error), &error) && line) {
        REQUIRE(!strpbrk(line, "\r\n"));
        for (const char *at = line; *at; at += text_character_length(at))
            REQUIRE(text_character_length(at) > 0);
    }
    text_file_close(file);
}

static void parse(Reader input) {
    static const char *const ENCODINGS[] = {NULL, "UTF-16", "UTF-16BE", "CP932"};
    check_lines(reader_of(input.data + 1, input.left - 1), ENCODINGS[input.data[0] >> 6]);
    games_parse(input, FORMAT_TXT);
}

static void seed(void) {
    static const char LITTLE[] = "\xff\xfe"
                                 "f\0005\0\xa0\0d\0006\0#\0\x3d\xd8\x00\xde\r\0\n";
    static const char BIG[] = "\0f\0005\0d\0006\0\r\0c\0004";
    games_seed(FORMAT_TXT);
    seed_add(1 << 6, LITTLE, sizeof LITTLE);
    seed_add(2 << 6, BIG, sizeof BIG - 1);
    seed_text(SKIP_BAD, "\xef\xbb\xbfMy games\r\n1. F5 D6 2. c3, d3 % 😀\rf5 pass\n\"f5\";;\n");
    seed_text(3 << 6, "\x8d\x95\nf5-f6-e6\n");
    seed_text(DETECT,
              "3\nTiger Ｆ５　d6 +1.5\n1. f5 f6 2.\ne6 f4\n3. g5\n20-10\nGame #2: c4 (Cow)\n");
    seed_text(SKIP_BAD, "+e6-f4+e3-f6+g5-d6+e7-f5+c5: +64 10\n-----OX--XO----- X;B1A1\n");
}

const FuzzTarget TARGET = {parse, seed, "pass|--|1.|f5|\r\n|\xc2\xa0|\xe2\x80\x8b|\xfe\xff", 5000};
