#include "cli/args/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_WORD = 40 };

// Insertions, deletions, changes and swaps of neighbours; letter case is free.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[MAX_WORD + 1][MAX_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *word) {
    int typed_length = (int)strnlen(suggestion->typed, MAX_WORD);
    int word_length = (int)strnlen(word, MAX_WORD);
    int distance = edit_distance(suggestion->typed, typed_length, word, word_length);
    int shared = MIN(typed_length, word_length);
    bool abbreviates = shared >= 3 && strncmp(suggestion->typed, word, (size_t)shared) == 0;
    bool near = abbreviates || distance <= (typed_length > 4 ? 2 : 1);
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
