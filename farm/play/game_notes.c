// Notes are: i64 date, three f32 for each clock, and for each move f32 seconds and i16 value.
#include "farm/play/game_notes.h"

#include <math.h>

#include "base/memory.h"

enum { NO_VALUE = INT16_MIN, VALUE_UNITS = 100 /* in a disc */ };

static const int64_t LAST_DATE = 253402300799; // the end of the year 9999
static const float MOST_SECONDS = 1e8F;

void game_notes_encode(const GameNotes *notes, int first, int end, Buffer *out) {
    buffer_put_u64(out, (uint64_t)notes->began);
    for (const NotedClock *clock = notes->clocks; clock < notes->clocks + 2; clock++) {
        buffer_put_f32(out, clock->game);
        buffer_put_f32(out, clock->increment);
        buffer_put_f32(out, clock->move);
    }
    for (const MoveNote *move = notes->moves + first; move < notes->moves + end; move++) {
        float value = VALUE_UNITS * move->value;
        buffer_put_f32(out, move->seconds);
        buffer_put_u16(out, (uint16_t)(fabsf(value) < INT16_MAX ? lrintf(value) : NO_VALUE));
    }
}

static float take_seconds(Reader *bytes) {
    float seconds = reader_f32(bytes);
    bytes->failed |= !(seconds >= 0 && seconds <= MOST_SECONDS);
    return seconds;
}

bool game_notes_decode(Reader bytes, int first, int end, GameNotes *notes) {
    notes->present = true;
    notes->began = (int64_t)reader_u64(&bytes);
    for (NotedClock *clock = notes->clocks; clock < notes->clocks + 2; clock++) {
        clock->game = take_seconds(&bytes);
        clock->increment = take_seconds(&bytes);
        clock->move = take_seconds(&bytes);
    }
    for (int ply = 0; ply < SQUARES; ply++)
        notes->moves[ply] = (MoveNote){0, NAN};
    for (MoveNote *move = notes->moves + first; move < notes->moves + end; move++) {
        move->seconds = take_seconds(&bytes);
        int16_t value = (int16_t)reader_u16(&bytes);
        move->value = value == NO_VALUE ? NAN : (float)value / VALUE_UNITS;
    }
    return reader_done(&bytes) && notes->began >= 0 && notes->began <= LAST_DATE;
}
