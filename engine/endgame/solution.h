// What the solver finds.
#pragma once

typedef struct {
    int score; // the final margin for the mover under perfect play
    int move;  // the lowest square that reaches it; PASS if the mover has none
} Solution;
