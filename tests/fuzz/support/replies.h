// An outside engine without a process. replies.c stands in for base/process/process.c at link time,
// and gives the fuzzer's input as the engine's output.
#pragma once

#include "farm/play/job.h"
#include "tests/fuzz/support/fuzz.h"

// Has such an engine play both sides of a game, for as long as its replies are legal moves.
void replies_parse(Reader output, PlayerKind kind, int size, float seconds);
