// A record is: u32 index, the game, u8 opening length, u8 has targets, and then for each target
// u8 flags, i16 value, u8 count, and that many u8 policy weights.
#include "farm/play/record.h"

#include <string.h>

enum { FLAG_EXACT = 1, FLAG_RANDOM = 2 };

void record_encode(const GameRecord *record, Buffer *out) {
    buffer_put_u32(out, record->index);
    game_encode(&record->game, out);
    buffer_put_u8(out, (uint8_t)record->opening_length);
    buffer_put_u8(out, record->has_targets);
    for (int ply = record->opening_length; record->has_targets && ply < record->game.length;
         ply++) {
        const Target *target = &record->targets[ply];
        uint8_t *bytes = buffer_extend(out, 4U + target->moves);
        bytes[0] = (target->exact ? FLAG_EXACT : 0) | (target->random ? FLAG_RANDOM : 0);
        memcpy(bytes + 1, &target->value, sizeof target->value);
        bytes[3] = target->moves;
        memcpy(bytes + 4, target->policy, target->moves);
    }
}

static bool target_decode(Reader *reader, int choices, Target *target) {
    const uint8_t *bytes = reader_take(reader, 4);
    if (!bytes || bytes[0] > (FLAG_EXACT | FLAG_RANDOM) || bytes[3] != choices)
        return false;
    target->exact = bytes[0] & FLAG_EXACT;
    target->random = bytes[0] & FLAG_RANDOM;
    memcpy(&target->value, bytes + 1, sizeof target->value);
    target->moves = bytes[3];
    reader_copy(reader, target->policy, target->moves);
    return true;
}

static bool targets_decode(Reader *reader, const uint8_t *choices, GameRecord *record) {
    for (int ply = record->opening_length; ply < record->game.length; ply++)
        if (!target_decode(reader, choices[ply], &record->targets[ply]))
            return false;
    return true;
}

bool record_decode(const void *data, size_t size, GameRecord *record, Error *error) {
    Reader reader = reader_of(data, size);
    record->index = reader_u32(&reader);
    record->adjudicated_moves = 0;
    record->fault.kind = FAULT_NONE;
    record->notes.present = false;
    uint8_t choices[SQUARES];
    if (!game_decode(&reader, &record->game, choices))
        return error_set(error, ERROR_SYSTEM, "game %u has an illegal move", record->index + 1);
    if (!position_is_over(&record->game.now))
        return error_set(error, ERROR_SYSTEM, "game %u is not finished", record->index + 1);
    record->opening_length = reader_u8(&reader);
    int has_targets = reader_u8(&reader);
    record->has_targets = has_targets;
    if (record->opening_length > record->game.length || has_targets > 1 ||
        (has_targets && !targets_decode(&reader, choices, record)) || !reader_done(&reader))
        return error_set(error, ERROR_SYSTEM, "the record of game %u is malformed",
                         record->index + 1);
    return true;
}

static bool starts_with(const GameRecord *record, const Game *opening) {
    const Game *game = &record->game;
    return board_equal(game->start.board, opening->start.board) &&
           game->start.mover == opening->start.mover && record->opening_length == opening->length &&
           memcmp(game->moves, opening->moves, (size_t)opening->length) == 0;
}

bool record_fits(const GameRecord *record, const Job *job, const Game *opening, Error *error) {
    bool right_start = opening ? starts_with(record, opening)
                               : game_has_standard_start(&record->game) &&
                                     record->opening_length <= job->exploration.opening_moves;
    if (!right_start || record->game.start.size != job->size)
        return error_set(error, ERROR_SYSTEM, "game %u has the wrong opening", record->index + 1);
    if (record->has_targets != job_has_targets(job))
        return error_set(error, ERROR_SYSTEM, "game %u is of another kind of job",
                         record->index + 1);
    return true;
}

Colour record_first_colour(const GameRecord *record) {
    return record->index % 2 == 0 ? BLACK : WHITE;
}

int record_first_margin(const GameRecord *record) {
    return position_margin(&record->game.now, record_first_colour(record));
}
