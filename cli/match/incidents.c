#include "cli/match/incidents.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cli/output/console.h"
#include "farm/engines/external.h"

enum { LISTED_FAULTS = 100, PRINTED_FAULTS = 3 };

typedef struct {
    Incidents *incidents;
    Ledger *ledger;
    const JobGames *games;
} Reading;

static WorkerFailures *find_worker(Incidents *incidents, int64_t worker) {
    for (size_t i = 0; i < incidents->worker_count; i++)
        if (incidents->workers[i].worker == worker)
            return &incidents->workers[i];
    incidents->workers =
        memory_resize(incidents->workers, incidents->worker_count + 1, sizeof(WorkerFailures));
    incidents->workers[incidents->worker_count] = (WorkerFailures){.worker = worker};
    return &incidents->workers[incidents->worker_count++];
}

static bool list_fault(const Reading *reading, const GameRecord *record, int player, int64_t worker,
                       Error *error) {
    cJSON *list = reading->incidents->first_faults;
    if (cJSON_GetArraySize(list) == LISTED_FAULTS)
        return true;
    cJSON *fault = cJSON_CreateObject();
    Buffer moves = {0}, name = {0};
    bool ok = ledger_worker_name(reading->ledger, worker, &name, error);
    game_quote(&record->game, &moves);
    json_add_count(fault, "game", record->index + 1ULL);
    json_add_text(fault, "name", reading->games->names[player]);
    json_add_text(fault, "worker", buffer_text(&name));
    json_add_text(fault, "kind", fault_name(record->fault.kind));
    json_add_text(fault, "moves", buffer_text(&moves));
    json_add_text(fault, "message", record->fault.text);
    json_add(list, NULL, fault);
    buffer_free(&moves);
    buffer_free(&name);
    return ok;
}

static bool count_game(const Reading *reading, const GameRecord *record, int64_t author,
                       Error *error) {
    Incidents *incidents = reading->incidents;
    int moves[2] = {0}; // by colour
    Position position = game_prefix(&record->game, record->opening_length).now;
    for (int ply = record->opening_length; ply < record_chosen_end(record); ply++) {
        moves[position.mover]++;
        position_play(&position, record->game.moves[ply]);
    }
    WorkerFailures *worker = find_worker(incidents, author);
    incidents->games++;
    worker->games++;
    for (Colour colour = BLACK; colour <= WHITE; colour++) {
        int player = colour != record_first_colour(record);
        bool is_at_fault = record->fault.kind && colour == position.mover;
        const NotedClock *clock = &record->notes.clocks[colour];
        if (record->notes.present)
            incidents->seconds_given[player] += clock->game +
                                                (double)clock->increment * moves[colour] +
                                                (double)clock->move * (moves[colour] + is_at_fault);
        if (!is_at_fault)
            continue;
        bool has_failed = record->fault.kind != FAULT_RESIGNATION || !moves[colour];
        incidents->failures[player] += has_failed;
        worker->failures += has_failed;
        if (!list_fault(reading, record, player, author, error))
            return false;
    }
    return true;
}

static bool read_game(void *reading, const StoredResult *stored, Error *error) {
    GameRecord record;
    return record_decode(stored->record, stored->size, &record, error) &&
           count_game(reading, &record, stored->worker, error);
}

bool incidents_read(Incidents *incidents, Ledger *ledger, const JobGames *games, Error *error) {
    incidents_free(incidents);
    *incidents = (Incidents){.first_faults = cJSON_CreateArray()};
    return ledger_each_stored(ledger, games->job, 0, games->end, read_game,
                              &(Reading){incidents, ledger, games}, error);
}

void incidents_free(Incidents *incidents) {
    cJSON_Delete(incidents->first_faults);
    free(incidents->workers);
}

static bool always_fails(const WorkerFailures *worker, uint32_t least_games) {
    return worker->games >= least_games && worker->failures == worker->games;
}

bool incidents_check_workers(const Incidents *incidents, Ledger *ledger, Error *error) {
    for (size_t i = 0; i < incidents->worker_count; i++) {
        const WorkerFailures *worker = &incidents->workers[i];
        if (!always_fails(worker, HOPELESS_GAMES))
            continue;
        Buffer name = {0};
        if (ledger_worker_name(ledger, worker->worker, &name, error)) {
            const cJSON *fault = incidents->first_faults->child;
            while (fault && !json_is(fault, "worker", buffer_text(&name)))
                fault = fault->next;
            error_set(error, ERROR_SYSTEM, "an engine has failed in all %u games on %s%s%.200s %s",
                      worker->games, buffer_text(&name), fault ? "; in the first, " : "",
                      json_text(fault, "name"), json_text(fault, "message"));
        }
        buffer_free(&name);
        return false;
    }
    return true;
}

// A worker that gives up on an engine has sent fewer than HOPELESS_GAMES.
bool incidents_drop_broken(Ledger *ledger, const JobGames *games, uint32_t *dropped, Error *error) {
    Incidents incidents = {0};
    bool ok = incidents_read(&incidents, ledger, games, error);
    *dropped = 0;
    for (size_t i = 0; ok && i < incidents.worker_count; i++) {
        if (!always_fails(&incidents.workers[i], HOPELESS_GAMES / 2))
            continue;
        *dropped += incidents.workers[i].games;
        ok = ledger_drop_part(ledger, games->job, incidents.workers[i].worker, error);
    }
    incidents_free(&incidents);
    return ok;
}

cJSON *faults_json(const uint64_t faults[FAULT_KINDS]) {
    cJSON *kinds = cJSON_CreateObject();
    for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KINDS; kind++)
        json_add_count(kinds, fault_name(kind), faults[kind]);
    return kinds;
}

cJSON *incidents_json(const Incidents *incidents, const MatchCounts *counts) {
    cJSON *result = cJSON_CreateObject();
    json_add(result, "player", faults_json(counts->faults[0]));
    json_add(result, "opponent", faults_json(counts->faults[1]));
    json_add(result, "games",
             incidents->first_faults ? cJSON_Duplicate(incidents->first_faults, true)
                                     : cJSON_CreateArray());
    return result;
}

void faults_format(const uint64_t faults[FAULT_KINDS], Buffer *text) {
    buffer_printf(text, "%" PRIu64, faults_total(faults));
    int kinds = 0;
    for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KINDS; kind++)
        if (faults[kind] > 0)
            buffer_printf(text, "%s%" PRIu64 " %s", kinds++ ? ", " : " (", faults[kind],
                          fault_name(kind));
    if (kinds > 0)
        buffer_put_u8(text, ')');
}

void incidents_print(const Incidents *incidents, const MatchCounts *counts) {
    if (faults_total(counts->faults[0]) + faults_total(counts->faults[1]) == 0)
        return;
    Buffer text = {0};
    faults_format(counts->faults[0], &text);
    buffer_printf(&text, " by A, ");
    faults_format(counts->faults[1], &text);
    printf("faults       %s by B\n", buffer_text(&text));
    buffer_free(&text);
    const cJSON *fault = incidents->first_faults ? incidents->first_faults->child : NULL;
    for (int i = 0; fault && i < PRINTED_FAULTS; i++, fault = fault->next)
        console_print(stdout, "  game %s, after %s: '%s' %s\n",
                      json_member(fault, "game")->valuestring, json_text(fault, "moves"),
                      json_text(fault, "name"), json_text(fault, "message"));
    if (fault)
        puts("  --json lists more, and a .pgn or .ggf file of the games has all");
}
