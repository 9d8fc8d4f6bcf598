#include "cli/match/job_session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/match/store.h"

bool venue_open(Venue *venue, const Call *call, const char *out_path, Error *error) {
    *venue = (Venue){.call = call};
    if (!out_file_open(&venue->out, out_path, call->command->name, error))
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
    out_file_close(&venue->out);
    free(venue->workers);
    return ok;
}

typedef struct {
    Console *console;
    const char *label;
    const Order *order;
    Ticket *ticket;
    WorkerPoster *poster; // NULL without a store
    double start;
    uint32_t stored; // these were there at the start, and say nothing of the speed
} Meter;

static void format_standing(const Order *order, const MatchScore *score, Buffer *line) {
    const Sprt *sprt = &order->sprt;
    buffer_printf(line, "score %.1f%%", 100 * match_score(score));
    if (sprt_is_set(sprt))
        buffer_printf(line, ", LLR %.2f", sprt_llr(sprt, score));
}

static void show_progress(void *context, uint32_t done, uint32_t total) {
    Meter *meter = context;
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

// A test reads the games in order, so it may have seen fewer than have finished.
static void log_test(const Meter *meter, const MatchScore *score) {
    if (score->games == 0 || !sprt_is_set(&meter->order->sprt))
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

// Enters the job among those whose games are saved.
static bool note_games(Venue *venue, const Order *order, uint32_t end, JobGames *games,
                       Error *error) {
    if (!database_integer(ledger_database(venue->ledger), "SELECT id FROM jobs WHERE name = ?",
                          VALUES(TEXT(order->name)), &games->job, error))
        return false;
    games->end = end;
    out_file_add(&venue->out, *games);
    return true;
}

bool venue_play(Venue *venue, const Order *order, const char *label, JobGames *games,
                Outcome *outcome, Error *error) {
    *outcome = (Outcome){0};
    if (!out_file_holds(&venue->out, order, error))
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
    Error unsynced;
    if (venue->store && !database_sync(ledger_database(venue->ledger), ok ? error : &unsynced))
        ok = false;

    free(venue->workers);
    venue->workers = farm_workers(venue->farm, &venue->worker_count);
    for (size_t i = 0; i < MIN(count_before, venue->worker_count); i++) {
        venue->workers[i].games -= before[i].games;
        venue->workers[i].weight_bytes -= before[i].weight_bytes;
    }
    free(before);
    if (ok)
        return note_games(venue, order, outcome->games, games, error);
    *outcome = (Outcome){.standing = outcome->standing, .seconds = outcome->seconds};
    Error later; // the first failure is the cause
    if (note_games(venue, order, order->games, games, &later))
        job_games_count(venue->ledger, games, &outcome->games, &outcome->cost, &later);
    log_test(&meter, &outcome->standing.score);
    if (*venue->call->stop)
        error_set(error, ERROR_INTERRUPTED, "stopped after %u of %u games", outcome->games,
                  order->games);
    return false;
}

static uint64_t count_finished(const Venue *venue) {
    uint64_t total = 0;
    for (size_t i = 0; i < venue->out.job_count; i++) {
        uint32_t count;
        job_games_count(venue->ledger, &venue->out.jobs[i], &count, &(GameCost){0}, &(Error){0});
        total += count;
    }
    return total;
}

// Keeps the games that did not reach --out, and says where they are.
static void keep_finished(Venue *venue, Buffer *message) {
    OutFile *out = &venue->out;
    if (venue->finished == 1)
        buffer_printf(message, "the finished game is ");
    else
        buffer_printf(message, "the %" PRIu64 " finished games are ", venue->finished);
    if (venue->store) {
        buffer_printf(message,
                      "kept in %s; run the same command again to go on, or `flipfarm export` on "
                      "that folder to write them to a file",
                      venue->store);
        return;
    }
    Error why;
    Path file = path_format("%s", out->stream ? out->path : "");
    if (!(out->stream ? out_file_write(out, venue->ledger, &why)
                      : out_file_write_partial(out, venue->ledger, &file, &why))) {
        buffer_printf(message, "lost: %s", why.message);
        return;
    }
    venue->games_file = file;
    buffer_printf(message, "in %s", file.text);
    if (!out->stream && out->path && path_exists(out->path))
        buffer_printf(message, ", and %s is as it was", out->path);
    if (store_is_offered(venue->call))
        buffer_printf(message, "; with --store DIR a match can be resumed");
}

bool venue_save(Venue *venue, bool played, Error *error) {
    OutFile *out = &venue->out;
    if (played && !out->path)
        return true;
    if (played && out_file_write(out, venue->ledger, error)) {
        venue->games_file = path_format("%s", out->path);
        return true;
    }
    if (played && out->stream && !venue->store)
        return error_set(error, error->kind, "%s; the games were not saved, so try another --out",
                         error->message);
    venue->finished = count_finished(venue);
    if (venue->finished == 0)
        return false;
    Buffer where = {0};
    keep_finished(venue, &where);
    // Any other failure ends with advice of its own, and may fill the message.
    if (error->kind == ERROR_INTERRUPTED)
        error_set(error, error->kind, "%s; %s", error->message, buffer_text(&where));
    else
        log_line(console_log(venue->call->console), "%s", buffer_text(&where));
    buffer_free(&where);
    return false;
}

void venue_print_json(const Venue *venue, cJSON *result) {
    if (*venue->games_file.text)
        json_add_text(result, "games_file", venue->games_file.text);
    workers_add_cost(venue->hired, result);
    json_print(result);
}

void json_add_digest(cJSON *result, const Job *job, const Outcome *outcome, bool complete) {
    json_add(result, "complete", cJSON_CreateBool(complete));
    json_add(result, "repeatable", cJSON_CreateBool(job_is_pure(job)));
    HashText digest = hash_text(outcome->digest);
    json_add_text(result, "digest", complete ? digest.text : NULL);
}

void print_digest(const Order *order, const Outcome *outcome, bool complete) {
    if (!complete) {
        printf("unfinished   %u of %u games were played\n", outcome->games, order->games);
        return;
    }
    HashText digest = hash_text(outcome->digest);
    printf("digest       %s\n", digest.text);
    if (!job_is_pure(&order->job))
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
