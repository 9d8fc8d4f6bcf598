// The options of a match on faults, adjudication and the speed that clocks are meant for.
#pragma once

#include "cli/players/players.h"

typedef struct {
    int on_fault; // 0 stops, 1 loses
    int adjudicate;
    double clock_speed;
} ConductOptions;

// Rows for a table whose struct has ConductOptions at `offset`.
// clang-format off
#define CONDUCT_OPTIONS(offset)                                                                    \
    {"on-fault", OPTION_CHOICE, (offset) + offsetof(ConductOptions, on_fault), "stop|lose",        \
     "stop", "Whether a crash, hang, illegal move, resignation or late move ends the match, or "   \
     "loses one game", 0, 0},                                                                      \
    {"adjudicate", OPTION_INT, (offset) + offsetof(ConductOptions, adjudicate), "N", "0",          \
     "The exact solver plays both sides from this many empty squares; 0 never does",               \
     0, MAX_ADJUDICATED_EMPTIES},                                                                  \
    {"clock-speed", OPTION_REAL, (offset) + offsetof(ConductOptions, clock_speed), "X", NULL,      \
     "Clocks are meant for a worker of this speed, and are scaled on others; 0 scales none. "      \
     "Without it, this machine's speed if there are workers elsewhere", 0, 1e6}
// clang-format on

// For all matches among the players. It may take a moment to measure this machine.
JobConduct conduct_choose(const Call *call, const ConductOptions *options,
                          const NamedPlayer *players, size_t count);

// Whether --clock-speed was given, and any of the players has a clock.
bool conduct_has_speed(const Call *call, const NamedPlayer *players, size_t count);

// The part of it that applies to a match between the job's players.
JobConduct conduct_for(JobConduct conduct, const Job *job);
