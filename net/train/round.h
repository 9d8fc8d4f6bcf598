// A round of shared training of the pattern net: what goes to its learners, and what comes back.
#pragma once

#include "net/pattern/floats.h"
#include "net/train/change.h"

enum { MAX_LEARNERS = MAX_CHANGES, MAX_USES = 1000 };

typedef struct {
    NetKind kind;
    int learners;
    int batch;
    float rate; // of a learner's steps
    float uses; // of each position
} Round;

// The state that learners start from is DenseWeights, then the rows in the whole numbers of a net
// that plays, then a level for each row's moment. Only changes come back, so the trainer's own
// floats lose nothing by this rounding.
typedef struct {
    size_t rows_at, levels_at, size; // in bytes
} SnapshotShape;

SnapshotShape snapshot_shape(size_t rows);
uint8_t level_of_moment(float moment);
float moment_of_level(uint8_t level);

// A learner's change has these parts, each of whole lines:
//
//     dense weights   in units of the rate
//     uses            for each row, how many of the learner's positions have it
//     moments         for each row, in units of moment_unit()
//     rows            in units of the rate
typedef struct {
    size_t uses_at, moments_at, rows_at, lines;
} ChangeShape;

ChangeShape change_shape(size_t rows);
float moment_unit(uint8_t level);
