#include "farm/runs/training_schedule.h"

#include <math.h>

#include "base/memory.h"
#include "base/portable_math.h"

enum {
    MORE_GAMES = 500,
    FULL_GAMES = 20000,
    USUAL_BATCH = 256, // of one trainer

    // A round of learners has costs that do not depend on its games. So once a full iteration is
    // only one part in GROWTH of the run, theirs grow with it.
    GROWTH = 25,
    LAST_FULL_ITERATION = 44,

    // Games for each learner: iterations grow until they have the first. The default, and any young
    // run, takes no more learners than have the second. Later --learners needs only the third.
    FULL_SHARE = 2500,
    USUAL_SHARE = 600,
    SMALLEST_SHARE = 125,

    // One trainer learns faster until the net has seen this many iterations' worth of games, each
    // of at least YOUNG_GAMES.
    SETTLED_ITERATIONS = 9,
    YOUNG_GAMES = 10000,
};

static const double YOUNG_POSITIONS = 1e6; // after these, larger batches teach as much, and sooner

// The mean of more learners has less noise, so each takes steps of a root of their number times the
// rate. It takes smaller batches rather than fewer steps.
typedef struct {
    float root;
    int steps, smallest_batch;
} Pace;

// The default's learners take over a settled net from one trainer, which long steps would set back.
// Those of --learners may have to make the net from nothing.
static const Pace DEFAULT_PACE = {5, 1200, 32}, CHOSEN_PACE = {3, 360, 48};

// A young net changes fast and needs fresh games; an older one gains more from fewer pauses.
uint32_t schedule_games(const TrainSettings *settings, int iteration) {
    if (settings->games)
        return (uint32_t)settings->games;
    int games =
        MORE_GAMES / settings_slowness(settings) * MIN(iteration + 1, FULL_GAMES / MORE_GAMES);
    if (settings->learners == 1 || settings_slowness(settings) > 1)
        return (uint32_t)games;
    int most = FULL_SHARE * (settings->learners ? settings->learners : USUAL_LEARNERS);
    for (int i = LAST_FULL_ITERATION; i < iteration && games < most; i++)
        games = MIN(games + games / GROWTH, most);
    return (uint32_t)games;
}

static double game_positions(const TrainSettings *settings) {
    return 0.8 * settings->size * settings->size;
}

static double starting_games(const TrainSettings *settings) {
    return settings->from_positions / game_positions(settings);
}

// A young net learns most from many cheap games along its best lines. A mature one keeps to too few
// lines, and has little left to learn from a shallow search.
TrainSettings schedule_selfplay(TrainSettings settings, uint64_t games) {
    bool grows =
        settings_checked_kind(&settings).family == NET_PATTERN2 && settings.root == ROOT_GUMBEL;
    double age = grows ? starting_games(&settings) + (double)games : 0;
    if (!settings.sims)
        settings.sims = (int)MIN(USUAL_SIMS * sqrt(MAX(age / settings.expert.deepening_games, 1)),
                                 settings.expert.most_sims);
    double heat = MIN(sqrt(MAX(age / settings.expert.warming_games, 1)), settings.warming);
    ExplorationOptions *options = &settings.exploration;
    options->temperature = MIN(heat * options->temperature, MAX_TEMPERATURE);
    options->temperature_moves = (int)MIN(sqrt(heat) * options->temperature_moves, SQUARES);
    return settings;
}

// Exact while iterations still grow, and too many after that.
static double games_before(const TrainSettings *settings, int iteration) {
    double before = iteration - 1;
    return starting_games(settings) +
           (settings->games ? before * settings->games : MORE_GAMES * before * (before + 3) / 2);
}

int schedule_learners(const TrainSettings *settings, int iteration) {
    uint32_t games = schedule_games(settings, iteration);
    bool is_young =
        games_before(settings, iteration) < SETTLED_ITERATIONS * (double)MAX(games, YOUNG_GAMES);
    uint32_t share = settings->games ? 1 : is_young ? USUAL_SHARE : SMALLEST_SHARE;
    if (settings->learners)
        return (int)MAX(1, MIN((uint32_t)settings->learners, games / share));
    if (is_young || settings_slowness(settings) > 1 || games > USUAL_LEARNERS * MAX_SHARE_GAMES)
        return 1;
    return (int)MAX(1, MIN(games / USUAL_SHARE, USUAL_LEARNERS));
}

// A lag lets the next games be played while the learners' changes are gathered and merged. But it
// makes odd and even iterations descend from different nets, and while each round remakes the net,
// those two lines undo each other.
int schedule_lag(const TrainSettings *settings, int iteration) {
    if (schedule_learners(settings, iteration) == 1)
        return settings->lag;
    bool is_young =
        iteration < settings->expert.lag_start &&
        starting_games(settings) < SETTLED_ITERATIONS * (double)schedule_games(settings, iteration);
    return is_young ? 0 : MAX(settings->lag, 1);
}

int schedule_batch(const TrainSettings *settings, uint64_t positions) {
    if (settings->batch)
        return settings->batch;
    bool is_young = (double)positions + settings->from_positions < YOUNG_POSITIONS;
    return is_young || settings_slowness(settings) > 1 ? USUAL_BATCH : 2 * USUAL_BATCH;
}

double schedule_rate(const TrainSettings *settings, uint64_t positions) {
    return settings->learning_rate /
           sqrt(1 +
                (double)positions / (settings->expert.decay_positions + settings->from_positions));
}

Round schedule_round(const TrainSettings *settings, int iteration, uint64_t positions) {
    int learners = schedule_learners(settings, iteration);
    double examples =
        settings->uses * schedule_games(settings, iteration) * game_positions(settings) / learners;
    Pace pace = settings->learners ? CHOSEN_PACE : DEFAULT_PACE;
    if (settings->expert.learner_root > 0)
        pace.root = (float)settings->expert.learner_root;
    int batch = (int)MAX(pace.smallest_batch, MIN(examples / pace.steps, 2 * USUAL_BATCH));
    float boost = MIN(portable_exp(portable_log((float)learners) / pace.root),
                      (float)settings->expert.learner_boost);
    return (Round){
        .kind = settings_checked_kind(settings),
        .learners = learners,
        .batch = settings->batch ? settings->batch : batch,
        .rate = (float)(boost * schedule_rate(settings, positions)),
        .uses = (float)settings->uses,
    };
}

// With --games it takes twice as long, since the learners may then be many from the start.
float schedule_maturity(const TrainSettings *settings, int iteration) {
    double rounds = (double)iteration / settings->expert.gentle_start / (settings->games ? 2 : 1);
    return (float)MIN(1, rounds * rounds + starting_games(settings) / (4 * YOUNG_GAMES));
}
