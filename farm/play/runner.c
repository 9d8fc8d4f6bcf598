#include "farm/play/runner.h"

#include "base/clock.h"
#include "base/memory.h"
#include "farm/play/engine_seat.h"
#include "farm/play/live_game.h"

_Static_assert((int)RUNNER_GAMES <= (int)MODEL_BATCH, "one batch holds a leaf of every game");

enum {
    MAX_NODES_AT_ONCE = 300000, // bounds the memory of a runner's trees
    ROUNDS_PER_CHECK = 64,      // between looks at the source and reports of progress
};

typedef struct {
    LiveGame live;
    bool playing, in_turn;
    double seconds[2];
    double before_turn; // the mover's seconds
} Seat;

// The leaves that wait for one player's net.
typedef struct {
    Board boards[RUNNER_GAMES];
    Seat *seats[RUNNER_GAMES];
    int count;
} Leaves;

struct Runner {
    RunnerSetup setup;
    Job job; // with the clocks of this thread
    Solver *solver;
    EngineSeat engines[2];
    AwakeClock *awake; // from the first game of a job that is not pure
    Seat seats[RUNNER_GAMES];
    int seat_count;
    Leaves leaves[2];
    double turn_seconds; // spent in this round on single games, outside the batch
};

Runner *runner_new(const RunnerSetup *setup) {
    const Job *job = setup->job;
    Runner *runner = memory_new(1, sizeof *runner);
    runner->setup = *setup;
    runner->job = *job;
    for (int i = 0; i < 2; i++)
        runner->engines[i] =
            (EngineSeat){&runner->job.players[i], setup->stop, .progress = setup->progress};
    runner->solver = solver_new(setup->stop);
    int seats = job_is_pure(job) ? MIN(setup->games_at_once, RUNNER_GAMES) : 1;
    int nodes = 1;
    for (int i = 0; i < job_player_count(job); i++)
        nodes += turn_most_nodes(&job->players[i]);
    seats = MIN(seats, MAX_NODES_AT_ONCE / nodes);
    bool batches = setup->models[0] || setup->models[1];
    runner->seat_count = batches ? MAX(seats, 1) : 1;
    for (int i = 0; i < runner->seat_count; i++) {
        runner->seats[i].live.job = &runner->job;
        for (int player = 0; player < 2; player++)
            runner->seats[i].live.turns[player] = turn_new(runner->solver, setup->models[player]);
    }
    return runner;
}

void runner_free(Runner *runner) {
    if (!runner)
        return;
    for (int i = 0; i < 2; i++)
        engine_seat_close(&runner->engines[i]);
    for (int i = 0; i < runner->seat_count; i++)
        for (int player = 0; player < 2; player++)
            turn_free(&runner->seats[i].live.turns[player]);
    if (runner->awake)
        awake_clock_free(runner->awake);
    solver_free(runner->solver);
    free(runner);
}

static void report_progress(const Runner *runner) {
    if (runner->setup.progress)
        atomic_fetch_add_explicit(runner->setup.progress, 1, memory_order_relaxed);
}

// Between games, since a job with clocks plays one at a time.
static void scale_clocks(Runner *runner) {
    const RunnerSetup *setup = &runner->setup;
    float reference = setup->job->conduct.reference_speed;
    if (reference == 0 || !setup->gauge)
        return;
    double speed = speed_gauge_read(setup->gauge, setup->stop);
    for (int i = 0; i < 2; i++)
        speed_scale_clocks(&setup->job->players[i], reference, speed, &runner->job.players[i]);
}

static bool ready_engines(Runner *runner, Error *error) {
    const Job *job = &runner->job;
    for (int i = 0; i < job_player_count(job); i++)
        if (player_is_outside(&job->players[i]) &&
            !engine_seat_begin_game(&runner->engines[i], job, error))
            return false;
    return true;
}

// Self-play keeps MCTS, which explores and gives targets.
static bool ready_searches(const Runner *runner, LiveGame *live, Error *error) {
    const RunnerSetup *setup = &runner->setup;
    for (int i = 0; i < 2 && setup->job->kind == JOB_MATCH; i++)
        if (!turn_use_alphabeta(&live->turns[i], &setup->job->players[i], setup->models[i],
                                setup->kernels, setup->stop, error))
            return false;
    return true;
}

static bool begin_game(Runner *runner, Seat *seat, uint32_t index, const Game *opening,
                       Error *error) {
    if (!runner->awake && !job_is_pure(&runner->job) && !(runner->awake = awake_clock_start(error)))
        return false;
    scale_clocks(runner);
    if (!ready_engines(runner, error) || !ready_searches(runner, &seat->live, error))
        return false;
    seat->live.awake = runner->awake;
    live_game_start(&seat->live, index, opening);
    seat->playing = true;
    seat->in_turn = false;
    seat->seconds[0] = seat->seconds[1] = 0;
    return true;
}

static bool fill_seats(Runner *runner, const GameSource *source, Error *error) {
    for (Seat *seat = runner->seats; seat < runner->seats + runner->seat_count; seat++) {
        if (seat->playing)
            continue;
        uint32_t index;
        Game opening;
        if (!source->next(source->context, &index, &opening))
            break;
        if (!begin_game(runner, seat, index, &opening, error))
            return false;
    }
    return true;
}

static bool start_turn(Runner *runner, Seat *seat, Error *error) {
    LiveGame *live = &seat->live;
    int mover = live_game_mover(live);
    double started = clock_seconds(), charged = 0;
    seat->before_turn = seat->seconds[mover];
    if (live_game_awaits_solver(live)) {
        live_game_adjudicate_move(live, runner->solver);
    } else if (player_is_outside(&runner->job.players[mover])) {
        if (!engine_seat_move(&runner->engines[mover], live, &charged, error))
            return false;
    } else {
        live_game_start_turn(live);
        seat->in_turn = true;
    }
    double seconds = clock_seconds() - started;
    seat->seconds[mover] += seat->in_turn ? seconds : charged;
    runner->turn_seconds += seconds;
    if (!seat->in_turn || !live->turns[mover].searching)
        report_progress(runner);
    return true;
}

// Plays on until the game needs the net or is over.
static bool advance(Runner *runner, Seat *seat, const GameSource *source, Error *error) {
    LiveGame *live = &seat->live;
    for (;;) {
        if (seat->in_turn) {
            Leaves *leaves = &runner->leaves[live_game_mover(live)];
            if (turn_next_leaf(live_game_turn(live), &leaves->boards[leaves->count])) {
                leaves->seats[leaves->count++] = seat;
                return true;
            }
        }
        // Checked before a move is played, since a solver that was stopped gives nonsense.
        if (!keep_going(runner->setup.stop, error))
            return false;
        if (seat->in_turn)
            live_game_end_turn(live, seat->seconds[live_game_mover(live)] - seat->before_turn);
        seat->in_turn = false;
        if (live_game_is_over(live))
            break;
        if (!start_turn(runner, seat, error))
            return false;
    }
    if (live_game_is_void(live)) {
        Game opening = game_prefix(&live->record.game, live->record.opening_length);
        return begin_game(runner, seat, live->record.index, &opening, error);
    }
    for (int i = 0; i < 2; i++) {
        live->cost.microseconds[i] = (uint64_t)(seat->seconds[i] * 1e6);
        engine_seat_end_game(&runner->engines[i], &live->record);
    }
    source->finish(source->context, &live->record, &live->cost);
    seat->playing = false;
    return true;
}

static void evaluate(const Runner *runner, int player) {
    const Leaves *leaves = &runner->leaves[player];
    Prediction predictions[RUNNER_GAMES];
    model_evaluate(runner->setup.models[player], runner->setup.kernels, leaves->boards,
                   leaves->count, predictions);
    for (int i = 0; i < leaves->count; i++) {
        LiveGame *live = &leaves->seats[i]->live;
        search_feed(live->turns[player].search, &predictions[i]);
        live->cost.evaluations++;
    }
}

// Takes every game one leaf further.
static bool play_round(Runner *runner, const GameSource *source, Error *error) {
    Leaves *leaves = runner->leaves;
    leaves[0].count = leaves[1].count = 0;
    runner->turn_seconds = 0;
    double started = clock_seconds();
    for (Seat *seat = runner->seats; seat < runner->seats + runner->seat_count; seat++)
        if (seat->playing && !advance(runner, seat, source, error))
            return false;

    // Time that no single turn accounts for is shared among the leaves: that of the search among
    // all, and that of each net among its own.
    double now = clock_seconds();
    double searching =
        MAX(0, now - started - runner->turn_seconds) / MAX(1, leaves[0].count + leaves[1].count);
    for (int player = 0; player < 2; player++) {
        if (leaves[player].count == 0)
            continue;
        started = now;
        evaluate(runner, player);
        now = clock_seconds();
        for (int i = 0; i < leaves[player].count; i++)
            leaves[player].seats[i]->seconds[player] +=
                searching + (now - started) / leaves[player].count;
    }
    return true;
}

static int seats_taken(const Runner *runner) {
    int taken = 0;
    for (int i = 0; i < runner->seat_count; i++)
        taken += runner->seats[i].playing;
    return taken;
}

bool runner_play(Runner *runner, const GameSource *source, Error *error) {
    bool ok = true;
    while (ok && (ok = fill_seats(runner, source, error)) && seats_taken(runner) > 0) {
        int taken = seats_taken(runner);
        for (int round = 0; ok && round < ROUNDS_PER_CHECK && seats_taken(runner) == taken; round++)
            ok = play_round(runner, source, error) && keep_going(runner->setup.stop, error);
        report_progress(runner);
    }
    for (int i = 0; i < runner->seat_count; i++)
        runner->seats[i].playing = false;
    return ok;
}

typedef struct {
    bool taken;
    uint32_t index;
    const Game *opening;
    GameRecord *record;
} SingleGame;

static bool give_single(void *context, uint32_t *index, Game *opening) {
    SingleGame *single = context;
    if (single->taken)
        return false;
    *index = single->index;
    if (single->opening)
        *opening = *single->opening;
    single->taken = true;
    return true;
}

static void keep_single(void *context, const GameRecord *record, const TaskCost *cost) {
    (void)cost;
    *((SingleGame *)context)->record = *record;
}

bool runner_play_one(Runner *runner, uint32_t index, const Game *opening, GameRecord *record,
                     Error *error) {
    SingleGame single = {.index = index, .opening = opening, .record = record};
    return runner_play(runner, &(GameSource){give_single, keep_single, &single}, error);
}
