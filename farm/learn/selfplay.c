#include "farm/learn/selfplay.h"

#include "farm/runs/doubtful_iterations.h"

Ticket *selfplay_submit(const Run *run, Farm *farm, int iteration, Model *model) {
    const TrainSettings *settings = &run->plan.settings;
    JobName name = run_selfplay_job(iteration);
    Order order = {
        .name = name.text,
        .job = {.kind = JOB_EPISODES,
                .size = settings->size,
                .seed = settings_seed(settings, iteration, SEED_SELFPLAY),
                .players = {settings_player(settings, model)},
                .exploration = exploration_from(&settings->exploration, settings->size)},
        .games = settings_games(settings, iteration),
        .models = {model},
        .keeps_caught_games = true,
    };
    return farm_submit(farm, &order);
}

bool selfplay_wait(const Run *run, Farm *farm, int iteration, Ticket *ticket, Progress progress,
                   Outcome *outcome, Error *error) {
    return farm_wait(farm, ticket, progress, outcome, error) &&
           doubts_note_job(run, run_selfplay_job(iteration).text, outcome->games, iteration, error);
}
