// Finds the word that the user probably meant.
#pragma once

typedef struct {
    const char *typed;
    const char *best; // NULL until a word comes close enough
    int distance;
} Suggestion;

// Start with {.typed = ...} and offer every known word. Texts are borrowed.
void suggestion_offer(Suggestion *suggestion, const char *word);
