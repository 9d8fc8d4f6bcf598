#include "engine/openings/openings.h"

#include "base/memory.h"
#include "base/random.h"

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

// Cuts the game down to the opening.
static bool take_opening(const OpeningsFile *file, Game *game, Error *error) {
    int size = game->start.size;
    if (size != file->reading.size)
        return error_set(error, ERROR_INPUT, "the board is %dx%d, but the match is on %dx%d", size,
                         size, file->reading.size, file->reading.size);
    if (file->moves > 0 && file->moves < game->length)
        *game = game_prefix(game, file->moves);
    if (position_is_over(&game->now))
        return error_set(error, ERROR_INPUT,
                         "the game is over after move %d; an opening must leave moves to play, so "
                         "cut whole games short with --openings-cut",
                         game->length);
    return true;
}

static bool sample_file(Sample *sample, GameReader *reader, const OpeningsFile *file,
                        Error *error) {
    TaggedGame game;
    bool found;
    while (game_reader_next(reader, &game, &found, error)) {
        if (!found)
            return true;
        if (take_opening(file, &game.game, error))
            sample_offer(sample, &game.game);
        else if (!game_reader_reject(reader, error))
            return false;
    }
    return false;
}

bool openings_read(const OpeningsFile *file, size_t wanted, uint64_t seed, Openings *openings,
                   Error *error) {
    *openings = (Openings){0};
    Sample sample = {.wanted = MIN(wanted, MAX_OPENINGS), .seed = seed};
    GameReader *reader = game_reader_open(file->path, file->reading, error);
    bool ok = reader && sample_file(&sample, reader, file, error);
    game_reader_close(reader);
    if (ok && sample.offered == 0)
        ok = error_set(error, ERROR_INPUT, "%s holds no openings; write one a line, such as f5d6c3",
                       file->path);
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
