// The data of a report's page, for each kind of folder. farm/report/web/ reads these keys.
#pragma once

#include "base/file.h"
#include "cli/output/json.h"
#include "cli/players/players.h"
#include "farm/manager/worker_status.h"
#include "farm/report/sample_game.h"

enum { SAMPLE_GAMES = 8 };

typedef struct {
    const Call *call;
    const char *folder;
    cJSON *data;
    WorkerStatus workers;

    // The net whose values the board shows: the user's choice, or else one that a part has found.
    Model *model;
    Path model_name;
    const Kernels *kernels;
} Report;

// Each adds `kind`, `settings`, `games` and its own keys to the data, and fills in the workers.
bool report_run(Report *report, Error *error);
bool report_store(Report *report, Error *error);

// Refuses a net of the user's that plays on another board.
static inline bool report_check_size(const Report *report, int size, Error *error) {
    int own = report->model ? model_board_size(report->model) : size;
    return own == size ||
           error_set(error, ERROR_INPUT, "--values names a net for %dx%d, but %s has %dx%d games",
                     own, own, report->folder, size, size);
}

static inline Commentator report_commentator(const Report *report) {
    return (Commentator){report->model, report->kernels};
}
