#include "cli/venue.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/store.h"

static bool try_out(Venue *venue, Error *error) {
    const char *ending = strrchr(venue->out_path, '.');
    if (ending && strcasecmp(ending, ".json") == 0)
        return error_set(error, ERROR_INPUT,
                         "--out cannot write %s; name a .txt, .ggf, .pgn, .wtb or .jsonl file",
                         ending);
    venue->out = game_writer_open(venue->out_path, FORMAT_AUTO, error);
    if (!venue->out)
        return false;
    // A file is opened again at the end, so that a kill leaves no litter. A pipe must stay open.
    if (!game_writer_is_direct(venue->out)) {
        game_writer_close(venue->out);
        venue->out = NULL;
    }
    return true;
}

// Whether --out can hold a finished game from this start.
static bool out_holds(const Venue *venue, Position start, Error *error) {
    TaggedGame game = {.game = game_from(start)};
    while (!position_is_over(&game.game.now))
        game_play(&game.game, bits_first(position_moves(&game.game.now)));
    Format format = format_of_path(venue->out_path);
    return format_holds(format == FORMAT_AUTO ? FORMAT_TXT : format, &game, error) ||
           error_prefix(error, "--out %s", venue->out_path);
}

static bool out_holds_order(const Venue *venue, const Order *order, Error *error) {
    for (size_t i = 0; i < order->openings.count; i++)
        if (!game_has_standard_start(&order->openings.games[i]))
            return out_holds(venue, order->openings.games[i].start, error);
    return out_holds(venue, position_start(order->job.size), error);
}

bool venue_open(Venue *venue, const Call *call, const char *out_path, Error *error) {
    *venue = (Venue){.call = call, .out_path = out_path};
    if (out_path && !try_out(venue, error))
        return false;
    venue->store = store_folder(call);
    venue->ledger =
        venue->store ? store_open(venue->store, error) : ledger_open(NULL, DATABASE_WRITE, error);
    if (venue->ledger)
        venue->hired = workers_open(call, venue->ledger, error);
    if (venue->hired)
        venue->farm = workers_farm(venue->hired);
    venue->poster = (WorkerPoster){venue->ledger, venue->farm, 0};
    return venue->farm != NULL;
}

bool venue_finish(Venue *venue, bool ok, Error *error) {
    ok = workers_finish(venue->hired, ok, error);
    ledger_close(venue->ledger);
    game_writer_close(venue->out);
    free(venue->workers);
    return ok;
}

static bool explain_stop(const Venue *venue, uint32_t done, uint32_t total, Error *error) {
    if (venue->store)
        return error_set(error, ERROR_INTERRUPTED,
                         "stopped after %u of %u games, which are kept in %s; run the same command "
                         "again to go on",
                         done, total, venue->store);
    Path file = path_format(" and %s is as it was", venue->out_path ? venue->out_path : "");
    return error_set(error, ERROR_INTERRUPTED,
                     "stopped after %u of %u games; none was kept%s. Run the command again to "
                     "start over, with %s",
                     done, total, venue->out_path && !venue->out ? file.text : "",
                     store_is_offered(venue->call) ? "--store DIR to be able to resume"
                                                   : "fewer --games to finish sooner");
}

typedef struct {
    Console *console;
    const char *label;
    const Order *order;
    Ticket *ticket;
    WorkerPoster *poster; // NULL without a store
    double start;
    uint32_t done, stored; // `stored` were there at the start, and say nothing of the speed
} Meter;

static void format_standing(const Order *order, const MatchScore *score, Buffer *line) {
    const Sprt *sprt = &order->sprt;
    buffer_printf(line, "score %.1f%%", 100 * match_score(score));
    if (sprt_is_set(sprt))
        buffer_printf(line, ", LLR %.2f", sprt_llr(sprt, score));
}

static void show_progress(void *context, uint32_t done, uint32_t total) {
    Meter *meter = context;
    meter->done = done;
    if (meter->poster)
        worker_board_refresh(meter->poster);
    Buffer line = {0};
    buffer_printf(&line, "%u/%u games", done, total);
    MatchStanding standing = farm_standing(meter->ticket);
    if (standing.score.games > 0) {
        buffer_printf(&line, ", ");
        format_standing(meter->order, &standing.score, &line);
    }
    double seconds = clock_seconds() - meter->start;
    if (done > meter->stored && seconds > 0) {
        double rate = (done - meter->stored) / seconds;
        buffer_printf(&line, ", %.*f games/s", rate < 10 ? 2 : 0, rate);
        if (!sprt_is_set(&meter->order->sprt))
            buffer_printf(&line, ", %s left", duration_text((total - done) / rate).text);
    }
    console_progress(meter->console, "%s: %s", meter->label, buffer_text(&line));
    buffer_free(&line);
}

static void log_standing(const Meter *meter, const MatchScore *score) {
    if (score->games == 0)
        return;
    Buffer line = {0};
    format_standing(meter->order, score, &line);
    log_line(console_log(meter->console),
             "%s, in the first %" PRIu64 " games: %" PRIu64 " won, %" PRIu64 " drawn, %" PRIu64
             " lost, %s, Elo %s",
             meter->label, score->games, score->wins, score->draws, score->losses,
             buffer_text(&line), elo_text(score).text);
    buffer_free(&line);
}

bool venue_play(Venue *venue, const Order *order, const char *label, Outcome *outcome,
                Error *error) {
    if (venue->out_path && !out_holds_order(venue, order, error))
        return false;
    size_t count_before;
    WorkerReport *before = farm_workers(venue->farm, &count_before);
    Meter meter = {
        .console = venue->call->console, .label = label, .order = order, .start = clock_seconds()};
    meter.poster = venue->store ? &venue->poster : NULL;
    meter.ticket = farm_submit(venue->farm, order);
    meter.stored = farm_stored(meter.ticket);
    if (meter.stored > 0)
        log_line(console_log(meter.console), "%s: %u games are already stored", label,
                 meter.stored);
    bool ok =
        farm_wait(venue->farm, meter.ticket, (Progress){show_progress, &meter}, outcome, error);
    console_clear(meter.console);
    if (meter.poster)
        worker_board_post(meter.poster);

    free(venue->workers);
    venue->workers = farm_workers(venue->farm, &venue->worker_count);
    for (size_t i = 0; i < MIN(count_before, venue->worker_count); i++) {
        venue->workers[i].games -= before[i].games;
        venue->workers[i].weight_bytes -= before[i].weight_bytes;
    }
    free(before);
    if (!ok)
        log_standing(&meter, &outcome->standing.score);
    if (!ok && *venue->call->stop)
        return explain_stop(venue, meter.done, order->games, error);
    return ok;
}

typedef struct {
    const Venue *venue;
    const Job *job;
    const char *const *names;
    GameWriter *writer;
    const char *event;
} Saving;

static bool write_game(void *context, const GameRecord *record, Error *error) {
    const Saving *saving = context;
    bool is_match = saving->job->kind == JOB_MATCH;
    Colour first = is_match ? record_first_colour(record) : BLACK;
    TaggedGame game = {.game = record->game};
    tagged_game_set(&game, TAG_EVENT, saving->event);
    tagged_game_set(&game, first == BLACK ? TAG_BLACK : TAG_WHITE, saving->names[0]);
    tagged_game_set(&game, first == BLACK ? TAG_WHITE : TAG_BLACK, saving->names[1]);
    return keep_going(saving->venue->call->stop, error) &&
           game_writer_put(saving->writer, &game, error);
}

bool venue_write(const Venue *venue, const Order *order, const char *const names[2],
                 GameWriter *writer, Error *error) {
    Path event = path_format("flipfarm %s", venue->call->command->name);
    Saving saving = {venue, &order->job, names, writer, event.text};
    return ledger_each_game(venue->ledger, order->name, order->games, write_game, &saving, error);
}

bool venue_save(Venue *venue, const Order *order, const NamedPlayer *players, Error *error) {
    if (!venue->out_path)
        return true;
    if (!venue->out)
        venue->out = game_writer_open(venue->out_path, FORMAT_AUTO, error);
    const char *names[] = {players[0].name, players[order->job.kind == JOB_MATCH].name};
    if (venue->out && venue_write(venue, order, names, venue->out, error) &&
        game_writer_commit(venue->out, error))
        return true;
    if (venue->out && !game_writer_is_direct(venue->out)) {
        game_writer_close(venue->out);
        venue->out = NULL;
    }
    if (*venue->call->stop)
        return explain_stop(venue, order->games, order->games, error);
    return error_set(error, error->kind, "%s; the games were not saved, so try another --out",
                     error->message);
}

void print_digest(const Job *job, const Outcome *outcome) {
    HashText digest = hash_text(outcome->digest);
    printf("digest       %s\n", digest.text);
    if (!job_is_pure(job))
        puts("             (with a clock or an outside engine, the games may not repeat)");
}

EloText elo_text(const MatchScore *score) {
    EloEstimate elo = match_elo(score);
    EloText result;
    // Adding zero turns a rounded -0 into +0.
    snprintf(result.text, sizeof result.text, "%+.0f [%+.0f, %+.0f]", round(elo.elo) + 0.0,
             round(elo.low) + 0.0, round(elo.high) + 0.0);
    return result;
}
