// A worker behind any command that becomes `flipfarm worker --stdio`. It is restarted when it ends.
#pragma once

#include "farm/manager/farm.h"

typedef struct ExecWorker ExecWorker;

// Starts nothing. Refuses bad quoting and a program that is missing; see words_split().
bool exec_worker_check(const char *command, Error *error);

// A command that cannot be started is ERROR_INPUT.
ExecWorker *exec_worker_start(Farm *farm, const char *name, const char *command, Error *error);

// Starts to end it without waiting.
void exec_worker_begin_stop(ExecWorker *worker);

// Ends the command and frees the worker. Call it before farm_close().
void exec_worker_stop(ExecWorker *worker);
