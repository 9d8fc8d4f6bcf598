#include "farm/play/live_game.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/simple_players.h"
#include "farm/play/value_discs.h"

enum { OPENING_STREAM = SQUARES, GREEDY_STREAM }; // past every ply

enum { GREEDY_UNTIL_EMPTIES = 20 };

static void play_random_opening(const Job *job, uint32_t index, Game *game) {
    Random random = random_stream(job->seed, index, OPENING_STREAM);
    int length = (int)random_below(&random, (uint32_t)job->exploration.opening_moves + 1);
    while (game->length < length && position_moves(&game->now))
        game_play(game, random_move(game->now.board, job->size, &random));
}

static int player_of(const LiveGame *live, Colour colour) {
    return live->job->kind == JOB_MATCH && colour != record_first_colour(&live->record);
}

// The mover's, or NULL if it has none.
static GameClock *running_clock(LiveGame *live) {
    bool has_clock = live->job->players[live_game_mover(live)].game_seconds > 0;
    return has_clock ? &live->clocks[live->record.game.now.mover] : NULL;
}

void live_game_start(LiveGame *live, uint32_t index, const Game *opening) {
    const Job *job = live->job;
    GameRecord *record = &live->record;
    record->index = index;
    record->has_targets = job_has_targets(job);
    record->game = job->kind == JOB_MATCH ? *opening : game_start(job->size);
    if (job->kind == JOB_EPISODES)
        play_random_opening(job, index, &record->game);
    Random random = random_stream(job->seed, index, GREEDY_STREAM);
    live->has_greedy =
        job->kind == JOB_EPISODES && random_unit(&random) < job->exploration.greedy_share;
    record->opening_length = record->game.length;
    live->cost = (TaskCost){0};
    live->has_moved[0] = live->has_moved[1] = false;
    live->stopped_before = live->awake ? awake_clock_stopped_seconds(live->awake) : 0;
    record->adjudicated_moves = 0;
    record->fault.kind = FAULT_NONE;
    record->notes.present = job->conduct.takes_notes;
    record->notes.began = job->conduct.takes_notes ? (int64_t)clock_date() : 0;
    for (Colour colour = BLACK; colour <= WHITE; colour++) {
        const Player *player = &job->players[player_of(live, colour)];
        live->clocks[colour] = turn_full_clock(player);
        record->notes.clocks[colour] =
            (NotedClock){player->game_seconds, player->increment, player->seconds};
    }
}

bool live_game_is_over(const LiveGame *live) {
    return live->record.fault.kind || !position_moves(&live->record.game.now);
}

bool live_game_is_void(const LiveGame *live) {
    FaultKind fault = live->record.fault.kind;
    return (fault == FAULT_TIME || fault == FAULT_HANG) &&
           awake_clock_stopped_seconds(live->awake) > live->stopped_before;
}

bool live_game_awaits_solver(const LiveGame *live) {
    const Job *job = live->job;
    return job->adjudicate &&
           board_empties(live->record.game.now.board, job->size) <= job->adjudicate;
}

void live_game_adjudicate_move(LiveGame *live, Solver *solver) {
    Game *game = &live->record.game;
    live->record.adjudicated_moves++;
    game_play(game, solver_solve(solver, game->now.board, live->job->size).move);
}

int live_game_mover(const LiveGame *live) {
    return player_of(live, live->record.game.now.mover);
}

Turn *live_game_turn(LiveGame *live) {
    return &live->turns[live_game_mover(live)];
}

void live_game_start_turn(LiveGame *live) {
    const Job *job = live->job;
    const Game *game = &live->record.game;
    // Both games of a pair share their streams, so any player scores exactly 50% against itself.
    uint32_t key = job->kind == JOB_MATCH ? live->record.index / 2 : live->record.index;
    live->random = random_stream(job->seed, key, (uint64_t)game->length);
    bool explore = job->kind == JOB_EPISODES;
    bool warm = explore && game->length < job->exploration.temperature_moves;
    TurnTask task = {
        .player = &job->players[live_game_mover(live)],
        .board = game->now.board,
        .size = job->size,
        .clock = running_clock(live),
        .random = &live->random,
        .explore = explore,
        .temperature = warm ? job->exploration.temperature : 0,
        .same_game = live->has_moved[live_game_mover(live)],
    };
    live->has_moved[live_game_mover(live)] = true;
    if (task.clock)
        live->turn_began = clock_seconds();
    turn_start(live_game_turn(live), &task);
}

static void fill_target(Target *target, const Turn *turn, int moves, bool random) {
    const SearchResult *result = &turn->result;
    target->value = (int16_t)(MAX(-1, MIN(1, result->value)) * TARGET_VALUE_ONE);
    target->exact = turn->exact;
    target->random = random;
    target->moves = (uint8_t)moves;
    for (int i = 0; i < moves; i++)
        target->policy[i] = (uint8_t)(int)(result->policy[i] * UINT8_MAX + 0.5F);
}

static bool is_greedy(const LiveGame *live, const Position *position) {
    return live->has_greedy && position->mover == record_first_colour(&live->record) &&
           board_empties(position->board, position->size) > GREEDY_UNTIL_EMPTIES;
}

// A move that the search did not choose says nothing of its position, unless such moves win.
static void credit_greedy_moves(LiveGame *live) {
    GameRecord *record = &live->record;
    Position position = game_prefix(&record->game, record->opening_length).now;
    for (int ply = record->opening_length; ply < record->game.length; ply++) {
        record->targets[ply].random &= !is_greedy(live, &position);
        position_play(&position, record->game.moves[ply]);
    }
}

// Charges the turn to the mover's clock. A net that is late loses only where an engine would.
static bool is_in_time(LiveGame *live) {
    GameClock *clock = running_clock(live);
    if (!clock)
        return true;
    clock->left -= clock_seconds() - live->turn_began;
    if (live->job->conduct.forfeits && clock->left < -GAME_CLOCK_GRACE) {
        Fault *fault = &live->record.fault;
        fault->kind = FAULT_TIME;
        snprintf(fault->text, sizeof fault->text, "overran its clock by %.3fs", -clock->left);
        return false;
    }
    clock->left += clock->increment;
    return true;
}

static MoveNote turn_note(const LiveGame *live, const Turn *turn, double seconds) {
    bool has_value = turn->exact || live->job->players[live_game_mover(live)].kind == PLAYER_NET;
    return (MoveNote){(float)seconds,
                      has_value ? value_discs(turn->result.value, live->job->size) : NAN};
}

void live_game_end_turn(LiveGame *live, double seconds) {
    const Job *job = live->job;
    GameRecord *record = &live->record;
    Game *game = &record->game;
    const Turn *turn = live_game_turn(live);
    if (!is_in_time(live))
        return;
    if (record->notes.present)
        record->notes.moves[game->length] = turn_note(live, turn, seconds);
    int move = turn->result.move;
    if (job->kind == JOB_EPISODES && random_unit(&live->random) < job->exploration.random_share)
        move = random_move(game->now.board, job->size, &live->random);
    if (is_greedy(live, &game->now))
        move = greedy_move(game->now.board, job->size);
    if (record->has_targets)
        fill_target(&record->targets[game->length], turn, bits_count(position_moves(&game->now)),
                    move != turn->result.move);
    live->cost.simulations += (uint64_t)turn->result.simulations;
    game_play(game, move);
    if (live->has_greedy && position_is_over(&game->now) && record_first_margin(record) > 0)
        credit_greedy_moves(live);
}
