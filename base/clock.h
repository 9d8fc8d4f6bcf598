#pragma once

double clock_seconds(void); // monotonic, from an arbitrary start
void clock_sleep(double seconds);
