#include "cli/sweep/side_by_side.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "farm/learn/loop.h"
#include "farm/report/metrics.h"
#include "farm/runs/run_open.h"
#include "farm/sweep/divergence.h"
#include "net/architecture/learner.h"

typedef struct {
    const SideBySide *setup;
    _Atomic double *shares; // by run: how much of it is done, from 0 to 1
    atomic_size_t ended;
    atomic_bool has_failed;
    Error failure; // the first
} Team;

typedef struct {
    Team *team;
    size_t index;
    Run *run;
    Metrics metrics;
} Member;

static void write_line(void *context, const char *line) {
    const Member *member = context;
    const SideBySide *setup = member->team->setup;
    log_line(console_log(setup->call->console), "%s: %s",
             strrchr(setup->folders[member->index].text, '/') + 1, line);
}

static Log member_log(Member *member) {
    return (Log){write_line, member};
}

static void show_progress(void *context, const LoopProgress *progress) {
    const Member *member = context;
    const Team *team = member->team;
    double elapsed = run_latest(member->run)->elapsed;
    double share = elapsed / (elapsed + loop_seconds_left(member->run, elapsed));
    team->shares[member->index] = isnan(share) ? 0 : share;
    double sum = 0;
    for (size_t i = 0; i < team->setup->count; i++)
        sum += team->shares[i];
    Buffer line = {0};
    buffer_printf(&line, "training: %zu of %zu runs done, %.0f%% in all", (size_t)team->ended,
                  team->setup->count, 100 * sum / (double)team->setup->count);
    if (strcmp(progress->phase, "waiting for workers") == 0)
        buffer_printf(&line, ", %s", progress->phase);
    workers_put_cost(team->setup->workers, &line);
    console_progress(team->setup->call->console, "%s", buffer_text(&line));
    buffer_free(&line);
}

static void write_metrics(void *context) {
    Member *member = context;
    metrics_keep_up(&member->metrics, member->run, member_log(member));
}

static void rewrite_metrics(void *context) {
    ((Member *)context)->metrics = (Metrics){0};
    write_metrics(context);
}

static bool train(Member *member, Farm *farm, Error *error) {
    const SideBySide *all = member->team->setup;
    const Run *run = member->run;
    LoopSetup setup = {
        .run = member->run,
        .farm = farm,
        .threads = all->trainer.threads,
        .trainer = all->trainer.command,
        .shares_farm = all->at_once > 1,
        .log = member_log(member),
        .stop = all->call->stop,
        .progress = show_progress,
        .recorded = write_metrics,
        .revised = rewrite_metrics,
        .context = member,
    };
    if (divergence_iteration(run) > 0)
        return true;
    size_t caught = divergence_suspects(run);
    bool was_finished = loop_is_finished(run);
    bool ok = loop_run(&setup, error);
    write_metrics(member);
    if (ok && !was_finished)
        log_line(setup.log, "done with iteration %d, after %s", run_latest(run)->number,
                 duration_text(run_latest(run)->elapsed).text);
    if (ok || !loss_has_diverged(error))
        return ok;
    log_line(setup.log, "training diverged in iteration %d, so the last good net is rated",
             run_latest(run)->number + 1);
    return divergence_note(run, caught, error);
}

static void take_run(void *context, int index) {
    Team *team = context;
    const SideBySide *setup = team->setup;
    Member member = {.team = team, .index = (size_t)index};
    Error error;
    Farm *farm = NULL;
    if (team->has_failed)
        return;
    bool ok = keep_going(setup->call->stop, &error) &&
              (member.run = run_open(setup->folders[index].text, DATABASE_WRITE, &error)) &&
              (farm = farm_branch(workers_farm(setup->workers), member.run->ledger, &error)) &&
              train(&member, farm, &error);
    farm_close(farm);
    run_close(member.run);
    if (ok) {
        team->shares[index] = 1;
        team->ended++;
    } else if (!atomic_exchange(&team->has_failed, true)) {
        team->failure = error;
        error_prefix(&team->failure, "%s", setup->folders[index].text);
    }
}

bool side_by_side_train(const SideBySide *setup, Error *error) {
    ThreadPool *pool = thread_pool_new(MIN(setup->at_once, (int)setup->count), error);
    if (!pool)
        return false;
    Team team = {.setup = setup, .shares = memory_new(setup->count, sizeof(_Atomic double))};
    thread_pool_run(pool, (int)setup->count, take_run, &team);
    thread_pool_free(pool);
    free((void *)team.shares);
    console_clear(setup->call->console);
    if (team.has_failed)
        *error = team.failure;
    return !team.has_failed;
}
