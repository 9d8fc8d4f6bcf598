#include "engine/openings.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text_file.h"
#include "engine/notation.h"

typedef struct {
    uint64_t rank; // a seeded hash of `position`
    Board position;
    size_t arrival;
    Game game;
} Candidate;

// Keeps the `wanted` distinct positions of lowest rank: a fair sample, in memory that does not
// depend on how many are offered.
typedef struct {
    size_t wanted;
    uint64_t seed;
    Candidate *items;
    size_t count, capacity, offered;
} Sample;

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int candidate_compare(const void *first, const void *second) {
    const Candidate *a = first;
    const Candidate *b = second;
    if (a->rank != b->rank)
        return compare(a->rank, b->rank);
    if (a->position.own != b->position.own)
        return compare(a->position.own, b->position.own);
    if (a->position.other != b->position.other)
        return compare(a->position.other, b->position.other);
    return compare(a->arrival, b->arrival);
}

static void sample_trim(Sample *sample) {
    if (sample->count == 0)
        return;
    Candidate *items = sample->items;
    qsort(items, sample->count, sizeof *items, candidate_compare);
    size_t kept = 0;
    for (size_t i = 0; i < sample->count && kept < sample->wanted; i++)
        if (kept == 0 || !board_equal(items[i].position, items[kept - 1].position))
            items[kept++] = items[i];
    sample->count = kept;
}

static void sample_offer(Sample *sample, const Game *game) {
    if (sample->count >= sample->wanted + sample->wanted / 2 + 64)
        sample_trim(sample);
    sample->items =
        memory_reserve(sample->items, &sample->capacity, sample->count + 1, sizeof(Candidate));
    Board position = board_canonical(game->now.board);
    uint64_t rank = random_stream(sample->seed, position.own, position.other).state;
    sample->items[sample->count++] = (Candidate){rank, position, sample->offered++, *game};
}

// Uses up the sample.
static Openings sample_finish(Sample *sample) {
    sample_trim(sample);
    Openings openings = {memory_new(sample->count, sizeof(Game)), sample->count};
    for (size_t i = 0; i < sample->count; i++)
        openings.games[i] = sample->items[i].game;
    free(sample->items);
    return openings;
}

// Up to `wanted` of the unfinished games that are one move longer.
static Openings extend(const Openings *shorter, size_t wanted, uint64_t seed) {
    Sample sample = {.wanted = wanted, .seed = seed};
    for (size_t i = 0; i < shorter->count; i++) {
        for (uint64_t moves = position_moves(&shorter->games[i].now); moves; moves &= moves - 1) {
            Game game = shorter->games[i];
            game_play(&game, bits_first(moves));
            if (!position_is_over(&game.now))
                sample_offer(&sample, &game);
        }
    }
    return sample_finish(&sample);
}

Openings openings_generate(int size, size_t wanted, uint64_t seed) {
    wanted = MIN(wanted, MAX_OPENINGS);
    Openings level = {memory_new(1, sizeof(Game)), MIN(wanted, 1)};
    level.games[0] = game_start(size);
    // A small board may have too few of any one length; then all lengths are mixed.
    Sample mixed = {.wanted = wanted, .seed = seed};
    while (level.count > 0 && level.count < wanted) {
        for (size_t i = 0; i < level.count; i++)
            sample_offer(&mixed, &level.games[i]);
        Openings longer = extend(&level, wanted, seed);
        openings_free(&level);
        level = longer;
    }
    if (level.count == 0) {
        openings_free(&level);
        return sample_finish(&mixed);
    }
    free(mixed.items);
    return level;
}

// It starts with something like a square, or holds two.
static bool resembles_transcript(const char *line) {
    int evidence = 0;
    for (const char *at = line; *at; at++) {
        int letter = tolower((unsigned char)*at);
        if (letter >= 'a' && letter <= 'h' && isdigit((unsigned char)at[1]))
            evidence += at == line ? 2 : 1;
    }
    return evidence >= 2;
}

static bool parse_opening(const char *line, int size, Game *game, Error *error) {
    if (!transcript_parse(line, size, game, error))
        return false;
    if (game->length == 0)
        return error_set(error, ERROR_INPUT, "the line has no moves; remove it");
    if (position_is_over(&game->now))
        return error_set(error, ERROR_INPUT,
                         "the game is over after move %d; an opening must leave moves to play",
                         game->length);
    return true;
}

static bool sample_file(Sample *sample, TextFile *file, int size, Error *error) {
    char *line;
    while (text_file_next_record(file, resembles_transcript, &line, error)) {
        if (!line)
            return true;
        Game game;
        if (!parse_opening(line, size, &game, error))
            return text_file_blame(file, error);
        sample_offer(sample, &game);
    }
    return false;
}

bool openings_read(const char *path, int size, size_t wanted, uint64_t seed, Openings *openings,
                   Error *error) {
    *openings = (Openings){0};
    Sample sample = {.wanted = MIN(wanted, MAX_OPENINGS), .seed = seed};
    TextFile *file = text_file_open(path, error);
    bool ok = file && sample_file(&sample, file, size, error);
    text_file_close(file);
    if (ok && sample.offered == 0)
        ok = error_set(error, ERROR_INPUT, "%s holds no openings; write one a line, such as f5d6c3",
                       path);
    if (ok)
        *openings = sample_finish(&sample);
    else
        free(sample.items);
    return ok;
}

void openings_free(Openings *openings) {
    free(openings->games);
    *openings = (Openings){0};
}
