#include "farm/learn/loop.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/learn/exams.h"
#include "farm/learn/run_nets.h"
#include "farm/learn/student.h"
#include "farm/manager/worker_board.h"
#include "net/weight_file.h"

typedef struct {
    LoopSetup setup;
    Student *student;
    Model *best;                  // of the latest iteration
    Ticket *tickets[MAX_LAG + 1]; // of submitted self-play, by iteration in a ring
    int submitted;
    double origin;        // the clock's reading when the run's time was 0
    double match_seconds; // the workers', since the latest iteration was recorded
    WorkerPoster poster;
    LoopProgress progress;
} Loop;

bool loop_begin(Run *run, const TrainPlan *plan, Model *start, Error *error) {
    run->plan = *plan;
    Model *model = start ? model_retain(start) : student_first_net(&plan->settings, error);
    Iteration first = {
        .policy_loss = NAN, .value_loss = NAN, .promotion_score = NAN, .ended = clock_date()};
    bool ok = model && run_save_plan(run, error) &&
              weight_file_write(run_net_file(run, 0).text, model, &first.weights, error) &&
              run_add_iteration(run, &first, error);
    model_release(model);
    return ok;
}

bool loop_is_finished(const Run *run) {
    const TrainLimits *limits = &run->plan.limits;
    const Iteration *latest = run_latest(run);
    return (limits->iterations > 0 && latest->number >= limits->iterations) ||
           (limits->time > 0 && latest->elapsed + latest->seconds / 2 >= limits->time);
}

double loop_seconds_left(const Run *run, double elapsed) {
    const TrainLimits *limits = &run->plan.limits;
    const Iteration *latest = run_latest(run);
    double end = limits->time > 0 ? limits->time : NAN;
    if (limits->iterations > 0 && latest->number > 0) {
        // The iteration midway stands for all that are left.
        int left = limits->iterations - latest->number;
        double games = settings_games(&run->plan.settings, latest->number + (left + 1) / 2);
        end = fmin(end, latest->elapsed * (1 + left * games / (double)latest->games));
    }
    return isnan(end) ? NAN : fmax(0, end - elapsed);
}

bool loop_needs_workers(const Run *run) {
    return !loop_is_finished(run) || (run->plan.limits.eval_every > 0 && !exam_is_evaluated(run));
}

static void report(void *context, uint32_t done, uint32_t total) {
    Loop *loop = context;
    worker_board_refresh(&loop->poster);
    loop->progress.done = done;
    loop->progress.total = total;
    loop->progress.elapsed = clock_seconds() - loop->origin;
    if (loop->setup.progress)
        loop->setup.progress(loop->setup.context, &loop->progress);
}

static Progress enter_phase(Loop *loop, const char *phase) {
    loop->progress.phase = phase;
    return (Progress){report, loop};
}

static Examiner examiner_for(Loop *loop, const char *phase) {
    return (Examiner){loop->setup.run, loop->setup.farm, enter_phase(loop, phase),
                      &loop->match_seconds};
}

static bool submit_selfplay(Loop *loop, Error *error) {
    const Run *run = loop->setup.run;
    const TrainSettings *settings = &run->plan.settings;
    int last = run_latest(run)->number + 1 + settings->lag;
    if (run->plan.limits.iterations > 0)
        last = MIN(last, run->plan.limits.iterations);
    while (loop->submitted < last) {
        int number = loop->submitted + 1;
        int net = run_selfplay_net(run, number);
        Model *model =
            net == run_latest(run)->best ? model_retain(loop->best) : run_net_read(run, net, error);
        if (!model)
            return false;
        JobName name = run_selfplay_job(number);
        Order order = {
            .name = name.text,
            .job = {.kind = JOB_EPISODES,
                    .size = settings->size,
                    .seed = settings_seed(settings, number, SEED_SELFPLAY),
                    .players = {settings_player(settings, model)},
                    .exploration = exploration_from(&settings->exploration, settings->size)},
            .games = settings_games(settings, number),
            .models = {model},
        };
        loop->tickets[(size_t)number % COUNT_OF(loop->tickets)] =
            farm_submit(loop->setup.farm, &order);
        loop->submitted = number;
        model_release(model);
    }
    return true;
}

static bool judge(Loop *loop, Model *model, Iteration *iteration, Error *error) {
    if (!settings_hold_duels(&loop->setup.run->plan.settings)) {
        iteration->best = iteration->number;
        return true;
    }
    Examiner examiner = examiner_for(loop, "duelling");
    return exam_promotion(&examiner, model, loop->best, iteration, error);
}

static bool iterate(Loop *loop, Error *error) {
    Run *run = loop->setup.run;
    const Iteration before = *run_latest(run);
    Iteration next = {.number = before.number + 1, .best = before.best, .promotion_score = NAN};
    loop->progress.iteration = next.number;
    Outcome outcome;
    if (!submit_selfplay(loop, error) ||
        !farm_wait(loop->setup.farm, loop->tickets[(size_t)next.number % COUNT_OF(loop->tickets)],
                   enter_phase(loop, "playing"), &outcome, error))
        return false;
    next.games = before.games + outcome.games;

    enter_phase(loop, "training");
    Model *model = student_learn(loop->student, &next, error);
    bool ok = model &&
              weight_file_write(run_net_file(run, next.number).text, model, &next.weights, error);
    ok = ok && judge(loop, model, &next, error);
    next.play_seconds = outcome.seconds + loop->match_seconds;
    loop->match_seconds = 0;
    next.elapsed = clock_seconds() - loop->origin;
    next.seconds = next.elapsed - before.elapsed;
    next.ended = clock_date();
    ok = ok && run_add_iteration(run, &next, error);
    if (ok && next.best == next.number) {
        model_release(loop->best);
        loop->best = model_retain(model);
    }
    model_release(model);
    return ok;
}

static bool evaluate_if_due(Loop *loop, Error *error) {
    const Run *run = loop->setup.run;
    int number = run_latest(run)->number;
    int every = run->plan.limits.eval_every;
    if (every == 0 || number == 0 || (number % every != 0 && number != 1 && !loop_is_finished(run)))
        return true;
    Examiner examiner = examiner_for(loop, "evaluating");
    return exam_evaluation(&examiner, run_latest(run)->best == number ? loop->best : NULL, error);
}

static bool run_iterations(Loop *loop, Error *error) {
    const LoopSetup *setup = &loop->setup;
    Run *run = setup->run;
    StudentSetup student = {run,         setup->threads, setup->log, enter_phase(loop, "training"),
                            setup->stop, setup->trainer};
    if (!(loop->best = run_net_read(run, run_latest(run)->best, error)) ||
        !(loop->student = student_open(&student, error)))
        return false;
    // Restoring the trainer repeats work that the run's time already counts.
    loop->origin = clock_seconds() - run_latest(run)->elapsed;
    while (!loop_is_finished(run)) {
        if (!iterate(loop, error))
            return false;
        bool last = loop_is_finished(run);
        if (!evaluate_if_due(loop, error) || !(last || submit_selfplay(loop, error)))
            return false;
        if (setup->recorded)
            setup->recorded(setup->context);
        run_nets_prune(run);
        if (!student_save(loop->student, last, error))
            return false;
    }
    return true;
}

bool loop_run(const LoopSetup *setup, Error *error) {
    const Iteration *latest = run_latest(setup->run);
    Loop loop = {
        .setup = *setup,
        .submitted = latest->number,
        .origin = clock_seconds() - latest->elapsed,
        .poster = {setup->run->ledger, setup->farm, 0},
        .progress.iteration = latest->number,
    };
    run_nets_prune(setup->run);
    bool ok = evaluate_if_due(&loop, error) &&
              (loop_is_finished(setup->run) || run_iterations(&loop, error));
    if (loop.poster.posted > 0)
        worker_board_post(&loop.poster);
    student_close(loop.student);
    model_release(loop.best);
    return ok;
}
