#include "farm/learn/evaluation.h"

#include <string.h>

#include "base/memory.h"
#include "farm/runs/doubtful_iterations.h"
#include "farm/runs/run_nets.h"

enum { DEFAULT_SPRT_GAMES = 2000 };

// The strongest comes last, and is the one that progress lines show.
static const struct {
    const char *name;
    PlayerKind kind;
    int depth;
} OPPONENTS[] = {{"greedy", PLAYER_GREEDY, 0}, {"minimax,depth=4", PLAYER_MINIMAX, 4}};

// Takes the order's players, models and number of games, and fills in the rest.
static bool play_match(const EvaluationSetup *setup, Order *order, int iteration,
                       int seed_iteration, MatchStanding *standing, Error *error) {
    const TrainSettings *settings = &setup->run->plan.settings;
    Job *job = &order->job;
    job->kind = JOB_MATCH;
    job->size = settings->size;
    job->seed = settings_seed(settings, seed_iteration, SEED_MATCH);
    order->openings = openings_generate(job->size, (order->games + 1) / 2, job->seed);
    order->games = 2 * (uint32_t)order->openings.count;
    order->keeps_caught_games = true;
    order->is_replay = setup->replays;
    Outcome outcome = {0};
    Ticket *ticket = farm_submit(setup->farm, order);
    bool ok = farm_wait(setup->farm, ticket, setup->progress, &outcome, error) &&
              doubts_note_job(setup->run, order->name, outcome.games, iteration, error);
    *standing = outcome.standing;
    *setup->seconds += outcome.seconds;
    openings_free(&order->openings);
    return ok;
}

// Each kind of match reuses one name in the ledger, so the next one replaces its games.
bool evaluation_duel(const EvaluationSetup *setup, Model *candidate, Model *best,
                     Iteration *iteration, Error *error) {
    const TrainSettings *settings = &setup->run->plan.settings;
    Order order = {
        .name = "promotion",
        .job.players = {settings_match_player(settings, candidate),
                        settings_match_player(settings, best)},
        .games =
            settings->promotion_games ? (uint32_t)settings->promotion_games : DEFAULT_SPRT_GAMES,
        .models = {candidate, best},
    };
    MatchStanding standing;
    if (!settings_sprt(settings, &order.sprt, error) ||
        !play_match(setup, &order, iteration->number, iteration->number, &standing, error))
        return false;
    iteration->promotion_score = match_score(&standing.score);
    if (standing.verdict == VERDICT_UNDECIDED
            ? iteration->promotion_score >= settings->promotion_threshold
            : standing.verdict == VERDICT_H1)
        iteration->best = iteration->number;
    return true;
}

static bool has_evaluation(const Run *run, int iteration, const char *opponent) {
    for (size_t i = run->evaluation_count; i > 0 && run->evaluations[i - 1].iteration == iteration;
         i--)
        if (strcmp(run->evaluations[i - 1].opponent, opponent) == 0)
            return true;
    return false;
}

bool evaluation_is_complete(const Run *run) {
    for (size_t i = 0; i < COUNT_OF(OPPONENTS); i++)
        if (!has_evaluation(run, run_latest(run)->number, OPPONENTS[i].name))
            return false;
    return true;
}

static bool evaluate(const EvaluationSetup *setup, Model *model, size_t opponent, uint32_t games,
                     Evaluation *evaluation, Error *error) {
    Order order = {
        .name = "evaluation",
        .job.players = {settings_match_player(&setup->run->plan.settings, model),
                        {.kind = OPPONENTS[opponent].kind, .depth = OPPONENTS[opponent].depth}},
        .games = games,
        .models = {model},
    };
    // Always the same openings, so that iterations can be compared.
    MatchStanding standing;
    bool ok = play_match(setup, &order, evaluation->iteration, 0, &standing, error);
    evaluation->score = standing.score;
    return ok;
}

bool evaluation_repeat(const EvaluationSetup *setup, Model *model, Evaluation *evaluation,
                       Error *error) {
    for (size_t i = 0; i < COUNT_OF(OPPONENTS); i++)
        if (strcmp(evaluation->opponent, OPPONENTS[i].name) == 0)
            return evaluate(setup, model, i, (uint32_t)evaluation->score.games, evaluation, error);
    return error_set(error, ERROR_INPUT, "the run has the unknown opponent %s; upgrade flipfarm",
                     evaluation->opponent);
}

bool evaluation_play(const EvaluationSetup *setup, Model *latest, Error *error) {
    Run *run = setup->run;
    Evaluation evaluation = {.iteration = run_latest(run)->number};
    Model *model = latest ? model_retain(latest) : run_net_read(run, evaluation.iteration, error);
    bool ok = model != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(OPPONENTS); i++) {
        if (has_evaluation(run, evaluation.iteration, OPPONENTS[i].name))
            continue;
        snprintf(evaluation.opponent, sizeof evaluation.opponent, "%s", OPPONENTS[i].name);
        ok = evaluate(setup, model, i, (uint32_t)run->plan.limits.eval_games, &evaluation, error) &&
             run_add_evaluation(run, &evaluation, error);
    }
    model_release(model);
    return ok;
}
