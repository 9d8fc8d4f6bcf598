#include "cli/terminal/saved_game.h"

#include <time.h>

typedef struct {
    size_t wanted, seen;
    Error fault; // of the wanted game
} Count;

static void count_bad_game(void *context, const Error *why) {
    Count *count = context;
    if (++count->seen == count->wanted)
        count->fault = *why;
}

static bool find_game(GameReader *reader, const char *path, Count *count, TaggedGame *game,
                      Error *error) {
    while (count->seen < count->wanted) {
        bool found = false;
        bool ok = game_reader_next(reader, game, &found, error);
        if (count->fault.kind != ERROR_NONE) {
            *error = count->fault;
            return false;
        }
        if (!ok)
            return false;
        if (!found && count->seen == 0)
            return error_set(error, ERROR_INPUT, "%s holds no games", path);
        if (!found)
            return error_set(error, ERROR_INPUT, "%s has no game %zu; the last is %zu", path,
                             count->wanted, count->seen);
        count->seen++;
    }
    return true;
}

bool saved_game_find(const char *path, int number, ReadOptions options, TaggedGame *game,
                     Error *error) {
    Count count = {.wanted = number ? (size_t)number : 1};
    options.skip_bad = true;
    options.on_skip = count_bad_game;
    options.context = &count;
    GameReader *reader = game_reader_open(path, options, error);
    bool ok = reader && find_game(reader, path, &count, game, error);
    if (ok && !number) {
        TaggedGame next;
        bool found = false;
        ok = game_reader_next(reader, &next, &found, error);
        if (ok && (found || count.seen > 1))
            ok = error_set(error, ERROR_INPUT, "%s holds several games; choose one with --game N",
                           path);
    }
    game_reader_close(reader);
    return ok;
}

bool saved_game_write(const char *path, const Game *game, const char *const names[2],
                      Error *error) {
    TaggedGame tagged = {.game = *game};
    tagged_game_set(&tagged, TAG_BLACK, names[BLACK]);
    tagged_game_set(&tagged, TAG_WHITE, names[WHITE]);
    struct tm today;
    if (localtime_r(&(time_t){time(NULL)}, &today))
        strftime(tagged.tags[TAG_DATE], sizeof tagged.tags[TAG_DATE], "%Y.%m.%d", &today);
    GameWriter *writer = game_writer_open(path, FORMAT_AUTO, error);
    bool ok =
        writer && game_writer_put(writer, &tagged, error) && game_writer_commit(writer, error);
    game_writer_close(writer);
    return ok;
}

bool saved_game_check_size(const Call *call, const NamedPlayer *player, const Game *game,
                           Error *error) {
    int size = game->now.size;
    int own = player->model ? model_board_size(player->model) : size;
    if (own != size)
        return error_set(error, ERROR_INPUT,
                         "the board is %dx%d, but '%s' plays on %dx%d; name another player", size,
                         size, player->name, own, own);
    if (call_given(call, "size") && call->common.size != size)
        return error_set(error, ERROR_INPUT,
                         "the board is %dx%d but --size is %d; leave --size out", size, size,
                         call->common.size);
    return true;
}
