// The time, for intervals and for dates.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

double clock_seconds(void); // monotonic, from an arbitrary start
double clock_date(void);    // seconds since 1970, to the millisecond
void clock_sleep(double seconds);

// Returns false, early, once `stop` is set. It may be NULL.
bool pause_unless_stopped(double seconds, const atomic_bool *stop);
