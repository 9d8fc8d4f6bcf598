// Clocks and dates as PGN and GGF spell them. A tagged game holds its clock as PGN does, "10+0.1",
// and its date as GGF does, "2026.03.01_14:05:09.UTC". Text of any other shape is kept as it is.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[48];
} TimeText;

// In seconds, of which each may be 0: "10+0.1" or "10" for a game, "2/move", or "-" for no clock.
TimeText clock_text(double game, double increment, double move);

// False unless `text` is such a clock. GGF counts whole seconds a game, so *ggf is rounded up, as
// in "00:10/00:01", or else empty.
bool clock_to_ggf(const char *text, TimeText *ggf);
bool clock_from_ggf(const char *ggf, TimeText *text);

TimeText date_text(int64_t seconds); // since 1970; empty if that gives no year of four digits

// To and from PGN's Date and GameStartTime. False unless the date has a time and a zone.
bool date_to_pgn(const char *date, TimeText *day, TimeText *start);
bool date_from_pgn(const char *start, TimeText *date);
