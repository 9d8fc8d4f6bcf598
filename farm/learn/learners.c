#include "farm/learn/learners.h"

#include <math.h>
#include <xxhash.h>

#include "base/memory.h"
#include "farm/play/signature.h"
#include "farm/protocol/protocol.h"
#include "farm/runs/doubtful_iterations.h"
#include "farm/runs/training_schedule.h"
#include "farm/tasks/learner_tasks.h"

enum { LEARNER_PRIORITY = 2 }; // the next net waits for them, and games fill the gaps

typedef struct {
    const TrainingSetup *setup;
    int iteration;
    LearnerJob job;
    uint32_t games, read;
    Buffer *shares; // each learner's input
    Blob *snapshot;

    Receipt *receipts;
    Reader *changes; // borrowed from one of these two
    size_t change_count;
    ActiveJob *active;
    LearnerOutput *outputs;
    double waited, worked; // seconds: for the farm, and the farm's on this job
} Team;

static uint32_t learner_count(const Team *team) {
    return (uint32_t)team->job.round.learners;
}

static LearnerJob learner_job(const Run *run, int iteration) {
    TrainSettings settings = run_settings_at(run, iteration);
    Round round = schedule_round(&settings, iteration, run->iterations[iteration - 1].positions);
    uint32_t learners = (uint32_t)round.learners;
    return (LearnerJob){
        .round = round,
        .seed = settings_seed(&settings, iteration, SEED_TRAINING),
        .sharpness = settings_sharpness(&settings),
        .most_games = (schedule_games(&settings, iteration) + learners - 1) / learners,
        .window = (uint32_t)settings.window,
        .lambda = (float)settings.expert.lambda,
        .factors = settings_factors(&settings),
    };
}

static bool deal_game(void *context, const StoredResult *game, Error *error) {
    Team *team = context;
    part_put(&team->shares[game->index % learner_count(team)], reader_of(game->record, game->size));
    team->read++;
    return keep_going(team->setup->stop, error);
}

static bool deal_games(Team *team, Error *error) {
    JobName name = run_selfplay_job(team->iteration);
    return ledger_each_stored_of(team->setup->run->ledger, name.text, team->games, deal_game, team,
                                 error) &&
           (team->read == team->games ||
            error_set(error, ERROR_SYSTEM, "the ledger holds %u of the %u games of %s", team->read,
                      team->games, name.text));
}

static void put_share(const void *context, uint32_t index, Buffer *out) {
    const Buffer *share = &((const Team *)context)->shares[index];
    buffer_put(out, share->data, share->size);
}

static bool check_receipt(const void *context, uint32_t index, Reader result, uint64_t *summary,
                          Error *error) {
    *summary = 0;
    return receipt_decode(result, index, ((const Team *)context)->job.most_games, &(Receipt){0},
                          error);
}

static size_t largest_share(const Team *team) {
    size_t largest = 0;
    for (uint32_t i = 0; i < learner_count(team); i++)
        largest = MAX(largest, team->shares[i].size);
    return largest;
}

// It covers all that decides the results, so that a worker can be blamed for any difference.
static Hash team_identity(const Team *team, Reader spec) {
    Hasher hasher = hasher_start();
    hasher_add(&hasher, spec.data, spec.left);
    hasher_add(&hasher, signature_builtin().bytes, HASH_SIZE);
    hasher_add(&hasher, blob_hash(team->snapshot).bytes, HASH_SIZE);
    for (uint32_t i = 0; i < learner_count(team); i++) {
        uint64_t games = XXH3_64bits(team->shares[i].data, team->shares[i].size);
        hasher_add(&hasher, &games, sizeof games);
    }
    return hasher_finish(hasher);
}

// The first receipts of a recorded iteration stay, since they say who may be to blame.
static ActiveJob *team_submit(Team *team, const char *name, bool is_recorded) {
    Buffer spec = {0};
    learner_job_encode(&team->job, &spec);
    JobPlan plan = {
        .name = is_recorded ? "learners again" : name,
        .identity = team_identity(team, reader_of(spec.data, spec.size)),
        .original = is_recorded ? name : NULL,
        .kind = &LEARNER_TASKS,
        .spec = reader_of(spec.data, spec.size),
        .blobs = &team->snapshot,
        .blob_count = 1,
        .shape = {learner_count(team), LEARNER_PRIORITY, 1, .is_pure = true, .is_long = true},
        .max_result_bytes = RECEIPT_BYTES,
        .max_input_bytes = largest_share(team),
        .max_sum_bytes =
            change_most_bytes(change_shape((size_t)layout_rows(team->job.round.kind)).lines),
        .hooks = {.input = put_share, .check = check_receipt, .context = team},
        .features = (uint64_t)1 << 63, // apart from those of games
        .keeps_caught_results = true,
        .is_fleeting = true,
        .is_replay = is_recorded,
    };
    ActiveJob *active = farm_submit(team->setup->farm, &plan);
    buffer_free(&spec);
    return active;
}

typedef struct {
    const Team *team;
    Hasher hasher;
} Reading;

static bool read_receipt(void *context, const StoredResult *result, Error *error) {
    Reading *reading = context;
    const Team *team = reading->team;
    hasher_add(&reading->hasher, result->record, result->size);
    return receipt_decode(reader_of(result->record, result->size), result->index,
                          team->job.most_games, &team->receipts[result->index], error);
}

static bool read_receipts(Team *team, const char *name, Hash *digest, Error *error) {
    Reading reading = {team, hasher_start()};
    bool ok = ledger_each_stored_of(team->setup->run->ledger, name, learner_count(team),
                                    read_receipt, &reading, error);
    *digest = hasher_finish(reading.hasher);
    return ok;
}

// Leaves the team without changes if the farm cannot give them.
static bool learn_on_farm(Team *team, Error *error) {
    const TrainingSetup *setup = team->setup;
    JobName own = run_learners_job(team->iteration);
    bool is_recorded = team->iteration <= run_latest(setup->run)->number;
    double started = awake_clock_seconds(setup->clock);
    JobOutcome outcome;
    team->active = team_submit(team, own.text, is_recorded);
    bool ok = farm_wait(setup->farm, team->active, setup->progress, &outcome, error);
    team->waited = awake_clock_seconds(setup->clock) - started;
    team->worked = outcome.seconds;
    if (!ok) // receipts may stay only if their changes are merged
        return outcome.was_declined &&
               (is_recorded || ledger_drop_job(setup->run->ledger, own.text, error));
    Hash digest;
    if (!read_receipts(team, own.text, &digest, error))
        return false;
    if (!hash_equal(digest, outcome.digest))
        return true;
    Blob *const *sums = farm_job_sums(team->active, &team->change_count);
    for (size_t i = 0; i < team->change_count; i++)
        team->changes[i] = blob_bytes(sums[i]);
    return is_recorded ||
           doubts_note_job(setup->run, own.text, learner_count(team), team->iteration, error);
}

typedef struct {
    Team *team;
    uint32_t first;
    Error *errors;
} Turn;

static void run_learner(void *context, int offset) {
    const Turn *turn = context;
    Team *team = turn->team;
    uint32_t index = turn->first + (uint32_t)offset;
    const Buffer *games = &team->shares[index];
    LearnerOutput *output = &team->outputs[index];
    Error *error = &turn->errors[offset];
    if (learner_run(&team->job, blob_bytes(team->snapshot), index,
                    reader_of(games->data, games->size), team->setup->stop, output, error))
        receipt_decode(reader_of(output->receipt.data, output->receipt.size), index,
                       team->job.most_games, &team->receipts[index], error);
    team->changes[index] = reader_of(output->change.data, output->change.size);
}

static bool learn_here(Team *team, Trainer *trainer, Error *error) {
    const Progress *progress = &team->setup->progress;
    uint32_t learners = learner_count(team), at_once = (uint32_t)team->setup->threads;
    Turn turn = {team, 0, memory_new(at_once, sizeof(Error))};
    bool ok = true;
    for (; ok && turn.first < learners; turn.first += at_once) {
        if (progress->update)
            progress->update(progress->context, turn.first, learners);
        thread_pool_run(trainer_pool(trainer), (int)MIN(at_once, learners - turn.first),
                        run_learner, &turn);
        for (uint32_t i = 0; ok && i < at_once; i++)
            if (!(ok = turn.errors[i].kind == ERROR_NONE))
                *error = turn.errors[i];
    }
    free(turn.errors);
    team->change_count = learners;
    return ok;
}

static Learned team_total(const Team *team) {
    Learned total = {0};
    for (uint32_t i = 0; i < learner_count(team); i++) {
        const Receipt *receipt = &team->receipts[i];
        total.positions += receipt->positions;
        total.loss.policy += receipt->loss.policy * receipt->positions;
        total.loss.value += receipt->loss.value * receipt->positions;
    }
    total.loss.policy /= (double)total.positions;
    total.loss.value /= (double)total.positions;
    return total;
}

static void team_free(Team *team) {
    if (team->active)
        farm_release(team->setup->farm, team->active);
    for (uint32_t i = 0; i < learner_count(team); i++) {
        buffer_free(&team->shares[i]);
        buffer_free(&team->outputs[i].receipt);
        buffer_free(&team->outputs[i].change);
    }
    free(team->shares);
    free(team->receipts);
    free(team->changes);
    free(team->outputs);
}

Blob *learners_snapshot(Trainer *trainer) {
    size_t size;
    uint8_t *snapshot = trainer_snapshot(trainer, &size);
    return blob_adopt(snapshot, size, hash_of(snapshot, size));
}

bool learners_train(const TrainingSetup *setup, int iteration, Trainer *trainer, Blob *snapshot,
                    Learned *learned, Error *error) {
    double started = awake_clock_seconds(setup->clock);
    LearnerJob job = learner_job(setup->run, iteration);
    size_t learners = (size_t)job.round.learners;
    Team team = {
        .setup = setup,
        .iteration = iteration,
        .job = job,
        .games = run_games(setup->run, iteration),
        .shares = memory_new(learners, sizeof(Buffer)),
        .snapshot = snapshot,
        .receipts = memory_new(learners, sizeof(Receipt)),
        .changes = memory_new(learners, sizeof(Reader)),
        .outputs = memory_new(learners, sizeof(LearnerOutput)),
    };
    bool ok = deal_games(&team, error) && (!setup->farm || learn_on_farm(&team, error)) &&
              (team.change_count > 0 || learn_here(&team, trainer, error));
    if (ok) {
        *learned = team_total(&team);
        TrainSettings settings = run_settings_at(setup->run, iteration);
        trainer_merge(trainer, &(Merge){job.round, learned->positions,
                                        schedule_maturity(&settings, iteration), team.changes,
                                        team.change_count, settings_merge_rule(&settings)});
        learned->seconds = awake_clock_seconds(setup->clock) - started - team.waited + team.worked;
        learned->farm_seconds = team.worked;
    }
    team_free(&team);
    return ok;
}
