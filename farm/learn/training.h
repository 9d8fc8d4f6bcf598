// The trainer with its replay window. Learning from an iteration's games is a pure function of the
// run so far, so the trainer's large state is saved only now and then; after a crash the student
// loads the last one and learns again from the games in the ledger.
#pragma once

#include "farm/manager/farm.h"
#include "farm/runs/run.h"
#include "net/train/trainer.h"

typedef struct Student Student;

typedef struct {
    Run *run;
    int threads;
    Log log;
    Progress progress; // counts training steps
    const atomic_bool *stop;
    const char *command; // of an outside trainer; NULL for the built-in one
    AwakeClock *clock;
} StudentSetup;

// The net that a new run starts with, if the user names none.
Model *student_first_net(const TrainSettings *settings, Error *error);

// Returns a student that has learned from all of the run's recorded iterations.
Student *student_open(const StudentSetup *setup, Error *error);
void student_close(Student *student);

// Sets `student` to one that has learned no further than `iteration`, from the saved state or else
// from nothing; or to NULL if the run does not hold what it would take to go on from either.
bool student_recall(const StudentSetup *setup, int iteration, Student **student, Error *error);

int student_learned(const Student *student); // the latest iteration

// The iteration of the run's saved state; 0 if there is none that can be read.
int student_saved_iteration(const StudentSetup *setup);

// Learns from the next iteration's games, which must be in the ledger, and returns the new net.
// Sets the iteration's positions, losses and train_seconds. After a failure the student can only be
// closed.
Model *student_learn(Student *student, Iteration *iteration, Error *error);

// Saves the state if that is due, or `now`, and drops the games that are no longer needed.
// Call it only when the run has recorded all that the student has learned.
bool student_save(Student *student, bool now, Error *error);
