// How a player loses a game without playing it out.
#pragma once

// These numbers are stored: add new kinds at the end.
typedef enum {
    FAULT_NONE,
    FAULT_CRASH,
    FAULT_HANG,
    FAULT_ILLEGAL, // a move against the rules, or any other answer that cannot be used
    FAULT_RESIGNATION,
    FAULT_TIME,
    FAULT_KINDS,
} FaultKind;

enum { MAX_FAULT_TEXT = 700 };

typedef struct {
    FaultKind kind;
    char text[MAX_FAULT_TEXT + 1]; // what happened, and the engine's last output; printable ASCII
} Fault;

// "crash", "hang", "illegal", "resignation" or "time".
static inline const char *fault_name(FaultKind kind) {
    static const char *const NAMES[] = {"none", "crash", "hang", "illegal", "resignation", "time"};
    return NAMES[kind];
}
