// The values that one tuned setting may take, and their places on a scale from 0 to 1.
#pragma once

#include "base/bytes.h"

enum { MAX_RANGE_NAME = 40, MAX_RANGES = 32 };

typedef struct {
    char name[MAX_RANGE_NAME + 1];
    bool is_whole;
    double low, high;
    double start; // NaN until it is known; it may lie outside
} Range;

// Reads NAME=LOW:HIGH or NAME=LOW:HIGH:START. It is whole if no number has a point or an exponent.
bool range_parse(const char *text, Range *range, Error *error);

// Appends text that reads back to the same range.
void range_format(const Range *range, Buffer *text);

// The scale is logarithmic if the range is above 0 and spans more than a factor of 10.
// These two give the same bits on any machine, and keep their results within the range.
double range_place(const Range *range, double value);
double range_value(const Range *range, double place);

// To a whole number, or to about four digits.
double range_round(const Range *range, double value);

typedef struct {
    char text[32];
} NumberText;

NumberText number_text(double value);
