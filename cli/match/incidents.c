#include "cli/match/incidents.h"

#include <inttypes.h>

#include "cli/output/console.h"
#include "farm/engines/external.h"

enum { LISTED_FAULTS = 100, PRINTED_FAULTS = 3 };

typedef struct {
    Incidents *incidents;
    const JobGames *games;
} Reading;

static void list_fault(const Reading *reading, const GameRecord *record, int player) {
    cJSON *list = reading->incidents->first_faults;
    if (cJSON_GetArraySize(list) == LISTED_FAULTS)
        return;
    cJSON *fault = cJSON_CreateObject();
    Buffer moves = {0};
    game_quote(&record->game, &moves);
    json_add_count(fault, "game", record->index + 1ULL);
    json_add_text(fault, "name", reading->games->names[player]);
    json_add_text(fault, "kind", fault_name(record->fault.kind));
    json_add_text(fault, "moves", buffer_text(&moves));
    json_add_text(fault, "message", record->fault.text);
    json_add(list, NULL, fault);
    buffer_free(&moves);
}

static bool read_game(void *context, const GameRecord *record, Error *error) {
    (void)error;
    const Reading *reading = context;
    Incidents *incidents = reading->incidents;
    int moves[2] = {0}; // by colour
    Position position = game_prefix(&record->game, record->opening_length).now;
    for (int ply = record->opening_length; ply < record_chosen_end(record); ply++) {
        moves[position.mover]++;
        position_play(&position, record->game.moves[ply]);
    }
    incidents->games++;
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
        incidents->failures[player] += record->fault.kind != FAULT_RESIGNATION || !moves[colour];
        list_fault(reading, record, player);
    }
    return true;
}

bool incidents_read(Incidents *incidents, Ledger *ledger, const JobGames *games, Error *error) {
    incidents_free(incidents);
    *incidents = (Incidents){.first_faults = cJSON_CreateArray()};
    return job_games_each(ledger, games, read_game, &(Reading){incidents, games}, error);
}

void incidents_free(Incidents *incidents) {
    cJSON_Delete(incidents->first_faults);
}

int incidents_hopeless_player(const Incidents *incidents, uint32_t least_games) {
    for (int player = 0; player < 2 && incidents->games >= least_games; player++)
        if (incidents->failures[player] == incidents->games)
            return player;
    return -1;
}

cJSON *incidents_json(const Incidents *incidents, const MatchCounts *counts) {
    cJSON *result = cJSON_CreateObject();
    for (int player = 0; player < 2; player++) {
        cJSON *kinds = cJSON_CreateObject();
        for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KINDS; kind++)
            json_add_count(kinds, fault_name(kind), counts->faults[player][kind]);
        json_add(result, player == 0 ? "player" : "opponent", kinds);
    }
    json_add(result, "games",
             incidents->first_faults ? cJSON_Duplicate(incidents->first_faults, true)
                                     : cJSON_CreateArray());
    return result;
}

void faults_format(const MatchCounts *counts, int player, Buffer *text) {
    buffer_printf(text, "%" PRIu64, match_faults(counts, player));
    int kinds = 0;
    for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KINDS; kind++)
        if (counts->faults[player][kind] > 0)
            buffer_printf(text, "%s%" PRIu64 " %s", kinds++ ? ", " : " (",
                          counts->faults[player][kind], fault_name(kind));
    if (kinds > 0)
        buffer_put_u8(text, ')');
}

void incidents_print(const Incidents *incidents, const MatchCounts *counts) {
    if (match_faults(counts, 0) + match_faults(counts, 1) == 0)
        return;
    Buffer text = {0};
    faults_format(counts, 0, &text);
    buffer_printf(&text, " by A, ");
    faults_format(counts, 1, &text);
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
