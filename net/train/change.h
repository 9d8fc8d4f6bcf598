// A sparse table of whole numbers, in which learners send what they have changed. Sums of changes
// are exact, so they can be added up anywhere, in any order.
//
//     widths   a byte for each line of CHANGE_LINE numbers: its planes, from 0 (all zero) to 3
//     planes   CHANGE_LINE signed bytes each; a line's numbers have them as digits in base 256,
//              the lowest first
#pragma once

#include "base/bytes.h"

enum {
    CHANGE_LINE = 128,
    MAX_CHANGE = 8000,  // of one learner's numbers
    MAX_CHANGES = 1024, // in a sum, which then still fits three planes
};

size_t change_most_bytes(size_t lines);

// Makes the empty `change` a table of zeros. Its lines can then be set, in rising order.
void change_begin(Buffer *change, size_t lines);
void change_put(Buffer *change, size_t line, const int32_t *numbers);

// Fails unless the bytes could be the sum of `count` learners' changes. The fingerprint of a sum
// is the sum of its parts' fingerprints.
bool change_check(Reader change, size_t lines, uint32_t count, uint32_t *fingerprint, Error *error);

// Reads the sum of some checked changes, one line after another.
typedef struct {
    struct ChangePart {
        const uint8_t *widths;
        const int8_t *planes; // of the next line
    } * parts;
    size_t count, line;
} ChangeSum;

ChangeSum change_sum_open(const Reader *changes, size_t count, size_t lines, size_t first_line);
void change_sum_close(ChangeSum *sum);

// Returns false if no change has the line, which is then zero.
bool change_sum_next(ChangeSum *sum, int32_t *numbers);

// Writes the sum of checked changes into the empty `sum`.
void change_add(const Reader *changes, size_t count, size_t lines, Buffer *sum);
