// `flipfarm analyze`: review games: each move's value, the best move and the discs lost.
#include <limits.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/args/game_input.h"
#include "cli/args/output_check.h"
#include "cli/report/review_page.h"
#include "cli/terminal/board_view.h"
#include "cli/terminal/review.h"
#include "cli/terminal/saved_game.h"
#include "engine/formats/game_file.h"

static const float PACE = 0.25F; // seconds a position

typedef struct {
    int game, threads;
    const char *out;
    bool skip_bad;
} Settings;

static const Option options[] = {
    {"game", OPTION_INT, offsetof(Settings, game), "N",
     .help = "Only this game or position of the file, from 1", .min = 1, .max = INT_MAX},
    {"out", OPTION_TEXT, offsetof(Settings, out), "FILE.html",
     .help = "Also write a page that shows the games on a board, with their mistakes"},
    {"threads", OPTION_INT, offsetof(Settings, threads), "N",
     .help = "Threads to think on; without it, every core", .min = 1, .max = MAX_SEARCH_THREADS},
    SKIP_BAD_OPTION(offsetof(Settings, skip_bad)),
    {0},
};

typedef struct {
    const Call *call;
    const char *path;
    NamedPlayer named;
    int size; // of games that do not state theirs
    Analyst *analyst;
    // With --json, the items so far. On disk they take no memory, and a failure prints no half.
    FILE *spool;
    cJSON *page;      // with --out, its games so far
    TaggedGame *held; // with --out, all are read first, so that too many are refused at once
    size_t held_count, held_capacity;
    bool positions; // the file is OBF
    size_t done, unvalued;
    SkipLog skips;
} Study;

static cJSON *item_new(const TaggedGame *tagged) {
    cJSON *item = cJSON_CreateObject();
    json_add_count(item, "index", tagged->index);
    json_add(item, "line",
             tagged->line ? cJSON_CreateNumber((double)tagged->line) : cJSON_CreateNull());
    return item;
}

static void item_spool(Study *study, cJSON *item) {
    if (study->done)
        fputc(',', study->spool);
    json_write_part(study->spool, item);
}

static void print_title(const Study *study, const TaggedGame *tagged) {
    printf("%s%s %zu", study->done ? "\n" : "", tagged->is_position ? "Position" : "Game",
           tagged->index);
    if (tagged->line)
        printf(", line %zu", tagged->line);
    const char *black = tagged->tags[TAG_BLACK];
    const char *white = tagged->tags[TAG_WHITE];
    if (*black || *white)
        console_print(stdout, ": %s (Black) against %s (White)", *black ? black : "?",
                      *white ? white : "?");
    putchar('\n');
}

static bool study_game(Study *study, const TaggedGame *tagged, Error *error) {
    Review review;
    Console *console = study->call->console;
    bool ok = review_game(study->analyst, &tagged->game, tagged->index, console, &review, error);
    console_clear(console);
    if (!ok)
        return false;
    study->unvalued +=
        (size_t)(tagged->game.length - review.losses[BLACK].moves - review.losses[WHITE].moves);
    if (study->page)
        json_add(study->page, NULL, review_page_game(tagged, &review));
    if (!study->spool) {
        print_title(study, tagged);
        review_print(&review);
        return true;
    }
    cJSON *item = item_new(tagged);
    json_add_text(item, "black", *tagged->tags[TAG_BLACK] ? tagged->tags[TAG_BLACK] : NULL);
    json_add_text(item, "white", *tagged->tags[TAG_WHITE] ? tagged->tags[TAG_WHITE] : NULL);
    review_to_json(&review, item);
    item_spool(study, item);
    return true;
}

// If the side that the file names must pass, the other side's moves are ranked.
static bool study_position(Study *study, const TaggedGame *tagged, Error *error) {
    const Position *now = &tagged->game.now;
    bool over = position_is_over(now);
    bool passed = !over && now->mover != tagged->obf.position.mover;
    bool valued = over || analyst_has_values(study->analyst, now->board, now->size);
    int empties = board_empties(now->board, now->size);
    Analysis analysis = {0};
    console_progress(study->call->console, "position %zu", tagged->index);
    bool ok = !valued ||
              analyst_rank(study->analyst, now->board, now->size, EVERY_MOVE, &analysis, error);
    console_clear(study->call->console);
    if (!ok)
        return false;
    study->positions = true;
    study->unvalued += !valued;
    if (study->page)
        json_add(study->page, NULL, review_page_position(tagged, &analysis));
    if (!study->spool) {
        print_title(study, tagged);
        if (over)
            puts("The game is over.");
        else
            printf("%s to move%s, with %d empty%s\n", colour_name(now->mover),
                   passed ? " after a pass" : "", empties, valued ? ":" : ": no values");
        ranking_print(stdout, &analysis, now->size);
        return true;
    }
    cJSON *item = item_new(tagged);
    json_add_text(item, "mover", now->mover == BLACK ? "black" : "white");
    json_add(item, "after_pass", cJSON_CreateBool(passed));
    json_add_count(item, "empties", (uint64_t)empties);
    json_add(item, "moves", valued ? ranking_to_json(&analysis, now->size) : cJSON_CreateNull());
    json_add_text(item, "best_line",
                  analysis.count ? line_text(&analysis.moves[0].line, now->size).text : NULL);
    item_spool(study, item);
    return true;
}

static bool study_one(Study *study, const TaggedGame *tagged, Error *error) {
    if (!keep_going(study->call->stop, error))
        return false;
    if (!(tagged->is_position ? study_position : study_game)(study, tagged, error))
        return false;
    study->done++;
    return fflush(study->spool ? study->spool : stdout) == 0 ||
           error_errno(error, "cannot write to %s",
                       study->spool ? "a temporary file" : "standard output");
}

static ReadOptions read_options(Study *study, bool skip_bad) {
    ReadOptions reading = game_input_options(study->call, skip_bad, &study->skips);
    reading.size = study->size;
    return reading;
}

static bool study_chosen(Study *study, int number, Error *error) {
    TaggedGame tagged;
    return saved_game_find(study->path, number, read_options(study, false), &tagged, error) &&
           (saved_game_check_size(study->call, &study->named, &tagged.game, error) ||
            error_prefix(error, "%s: game %d", study->path, number)) &&
           study_one(study, &tagged, error);
}

static bool hold(Study *study, const TaggedGame *tagged, Error *error) {
    if (study->held_count == MAX_PAGE_GAMES)
        return error_set(error, ERROR_INPUT,
                         "%s has more than the %d games that a page holds; split the file, or "
                         "choose one with --game",
                         study->path, MAX_PAGE_GAMES);
    study->held =
        memory_reserve(study->held, &study->held_capacity, study->held_count + 1, sizeof *tagged);
    study->held[study->held_count++] = *tagged;
    return true;
}

static bool study_all(Study *study, bool skip_bad, Error *error) {
    GameReader *reader = game_reader_open(study->path, read_options(study, skip_bad), error);
    bool ok = reader != NULL;
    for (bool found = true; ok && found;) {
        TaggedGame tagged;
        ok = game_reader_next(reader, &tagged, &found, error);
        if (ok && found)
            ok = saved_game_check_size(study->call, &study->named, &tagged.game, error)
                     ? (study->page ? hold : study_one)(study, &tagged, error)
                     : game_reader_reject(reader, error);
    }
    game_reader_close(reader);
    for (size_t i = 0; ok && i < study->held_count; i++)
        ok = study_one(study, &study->held[i], error);
    if (ok && !study->done)
        return error_set(error, ERROR_INPUT, "%s holds no %sgames or positions", study->path,
                         study->skips.count ? "good " : "");
    return ok;
}

static bool finish(const Study *study, Error *error) {
    Log log = console_log(study->call->console);
    if (study->unvalued)
        log_line(log,
                 "%zu %s%s no values, since '%s' can only solve endgames; name a trained net "
                 "to value them all",
                 study->unvalued, study->positions ? "position" : "move",
                 study->unvalued == 1 ? " has" : "s have", study->named.name);
    if (study->skips.count)
        log_line(log, "analysed %zu and skipped %zu", study->done, study->skips.count);
    if (!study->spool)
        return true;
    if (fseek(study->spool, 0, SEEK_SET) != 0)
        return error_errno(error, "cannot read a temporary file");
    printf("{\"%s\":[", study->positions ? "positions" : "games");
    char block[BUFSIZ];
    while (!feof(study->spool) && !ferror(study->spool))
        fwrite(block, 1, fread(block, 1, sizeof block, study->spool), stdout);
    printf("],\"skipped\":%zu}\n", study->skips.count);
    return !ferror(study->spool) || error_errno(error, "cannot read a temporary file");
}

static bool check_call(const Study *study, Error *error) {
    const Settings *settings = study->call->settings;
    if (player_is_outside(&study->named.player))
        return error_set(error, ERROR_INPUT,
                         "an outside engine gives moves, not values; name a trained net, or "
                         "perfect for endgames");
    if (settings->out && path_is_standard_output(path_of_output(settings->out)))
        return error_set(error, ERROR_INPUT, "the review goes to standard output; name a file");
    return !settings->out || output_check_page(study->call, settings->out, error);
}

static bool write_page(Study *study, const char *path, Error *error) {
    cJSON *games = study->page;
    study->page = NULL;
    if (!review_page_write(path, study->path, study->named.name, games, error))
        return false;
    log_line(console_log(study->call->console), "wrote %s", path);
    return true;
}

static bool study_file(Study *study, Error *error) {
    const Settings *settings = study->call->settings;
    study->spool = study->call->common.json ? tmpfile() : NULL;
    if (study->call->common.json && !study->spool)
        return error_errno(error, "cannot make a temporary file");
    study->page = settings->out ? cJSON_CreateArray() : NULL;
    bool ok = settings->game ? study_chosen(study, settings->game, error)
                             : study_all(study, settings->skip_bad, error);
    ok = ok && finish(study, error) && (!settings->out || write_page(study, settings->out, error));
    cJSON_Delete(study->page);
    free(study->held);
    if (study->spool)
        fclose(study->spool);
    return ok;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    const Kernels *kernels = kernels_choose((KernelChoice)call->common.evaluator, error);
    Study study = {.call = call, .path = call->arguments.items[1]};
    if (!kernels || !players_load_for_people(call, call->arguments.items, 1, PACE, &study.named,
                                             &study.size, error))
        return false;
    if (check_call(&study, error))
        study.analyst = named_analyst(&study.named, settings->threads, kernels, call->stop, error);
    bool ok = study.analyst && study_file(&study, error);
    analyst_free(study.analyst);
    players_free(&study.named, 1);
    return ok;
}

const Command analyze_command = {
    .name = "analyze",
    .summary = "Review games: each move's value, the best move and the discs lost",
    .usage = "PLAYER FILE",
    .details =
        "FILE holds games in any format, or OBF positions, whose moves are then ranked. A "
        "value is the final margin in discs for the side that moves. A net takes a quarter "
        "of a second for each position, unless its name sets a budget. The last 16 empty "
        "squares are solved, or more with exact= or if the time allows; earlier values are a "
        "net's estimates, and other players have none.",
    .min_arguments = 2,
    .max_arguments = 2,
    .takes_players = true,
    .ignores = "seed worker",
    .settings_size = sizeof(Settings),
    .groups = {{options, 0, "Options"}},
    .examples =
        {
            {"analyze run game.ggf --out game.html", "Every move, judged by a run's best net"},
            {"analyze run,time=2s games.wtb --game 7", "One game, more deeply"},
            {"analyze perfect endgames.obf --json", "The exact score of every move"},
        },
    .run = run,
};
