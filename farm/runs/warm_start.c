#include "farm/runs/warm_start.h"

#include <math.h>

#include "base/memory.h"
#include "farm/runs/run_name.h"
#include "farm/runs/run_open.h"
#include "farm/runs/training_schedule.h"

// A weight file does not say how long it was trained. Too high a guess only slows learning, and too
// low a one costs strength, so it counts as a long run's.
static const double FILE_POSITIONS = 1e8;

static double file_positions(const TrainSettings *settings) {
    return FILE_POSITIONS / settings_slowness(settings);
}

WarmSource warm_source_read(const char *from) {
    WarmSource source = {0};
    RunName name;
    if (run_name_find(from, &name) == 0)
        return source;
    Run *run = run_open(name.folder.text, DATABASE_READ, &(Error){0});
    int number = run && name.iteration == RUN_BEST ? run_latest(run)->best : name.iteration;
    if (run && number <= run_latest(run)->number) {
        const TrainSettings *settings = &run->plan.settings;
        uint64_t own = run->iterations[number].positions;
        bool unknown = settings->from && !settings->from_positions;
        double inherited = unknown ? file_positions(settings) : settings->from_positions;
        source = (WarmSource){true, (double)own + inherited, schedule_rate(settings, own)};
    }
    run_close(run);
    return source;
}

void warm_start_settle(TrainSettings *settings, WarmSource source, const TextList *given) {
    double positions = source.is_run ? source.positions : file_positions(settings);
    double rate = source.is_run ? source.rate : INFINITY;
    if (text_list_has(given, "from-positions"))
        rate = INFINITY;
    else
        settings->from_positions = (int)MAX(1, MIN(positions, MAX_FROM_POSITIONS));
    TrainSettings blank = plan_default().settings;
    if (!text_list_has(given, "learning-rate"))
        settings->learning_rate =
            fmax(MIN_LEARNING_RATE,
                 fmin(rate, schedule_rate(&blank, (uint64_t)settings->from_positions)));
}
