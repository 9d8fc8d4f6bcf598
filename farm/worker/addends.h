// The addends of tasks that a worker has run, until the manager says what is to become of them.
#pragma once

#include "base/bytes.h"

typedef struct {
    uint32_t index;
    Buffer bytes;
} Addend;

// Starts as {0}.
typedef struct {
    Addend *items;
    size_t count, capacity;
} Addends;

void addends_free(Addends *addends);

// Takes over its bytes, in the place of any for the same task.
void addends_put(Addends *addends, Addend addend);

// Returns whether `from` had that task's.
bool addends_move(Addends *from, uint32_t index, Addends *to);
