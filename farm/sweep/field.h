// The nets that stand for several runs in a comparison, and which of the runs are one variant.
#pragma once

#include "base/json.h"
#include "farm/runs/run.h"
#include "farm/sweep/match_plan.h"

enum { MAX_CURVE_POINTS = 7 };

// A run's best net after some iteration, with the run's totals then.
typedef struct {
    int iteration;
    uint64_t games;
    double seconds, cpu_seconds; // the second is NaN if the run has not recorded it
    size_t net;
} CurvePoint;

typedef struct {
    Path folder;
    uint64_t seed;
    cJSON *settings; // all that are set, but for the seed and for housekeeping that is no axis
    bool is_finished;
    int diverged_in; // an iteration, or 0
    size_t variant;
    CurvePoint points[MAX_CURVE_POINTS]; // newest first; there is at least one
    int point_count;
} FieldRun;

typedef struct {
    Hash weights; // of its file
    char *file;
    Model *held; // if its run is training, and so may delete the file; or NULL
} FieldNet;

// Starts as {0}. Nets with the same weights are one, and net 0 is the first run's final net.
typedef struct {
    int size; // of the board
    FieldRun *runs;
    FieldNet *nets;
    Entrant *entrants; // by net
    size_t run_count, net_count, variant_count;
    uint32_t varied_limits; // a bit for each row of TRAIN_LIMIT_OPTIONS that is an axis
} Field;

// Before any run is added: housekeeping, such as --keep, tells variants apart only if a sweep has
// it among these axes.
void field_note_axes(Field *field, const cJSON *axes);

// The run must be open for reading. It joins the first variant that has its settings and lacks its
// seed.
bool field_add(Field *field, const Run *run, Error *error);
void field_free(Field *field);

// A new reference.
Model *field_load(const Field *field, size_t net, Error *error);
