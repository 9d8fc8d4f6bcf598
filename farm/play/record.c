// A record is: u32 index, the game, u8 opening length, and a u8 that says which of these follow:
// u8 adjudicated moves; u8 kind of fault; and for each target u8 flags, i16 value,
// u8 count, and that many u8 policy weights.
// What may differ between two playings comes before it, after a u32 of its size with a top bit that
// no index has: the text of any fault, then any notes.
#include "farm/play/record.h"

#include <ctype.h>
#include <string.h>

enum { FLAG_EXACT = 1, FLAG_RANDOM = 2 };
enum { WITH_TARGETS = 1, WITH_ADJUDICATION = 2, WITH_FAULT = 4 };

static const uint32_t NOTES_MARK = 1U << 31;

int record_chosen_end(const GameRecord *record) {
    return record->game.length - record->adjudicated_moves;
}

static void put_notes(const GameRecord *record, Buffer *out) {
    size_t start = out->size;
    buffer_put_u32(out, 0);
    if (record->fault.kind)
        buffer_put_string(out, record->fault.text);
    if (record->notes.present)
        game_notes_encode(&record->notes, record->opening_length, record_chosen_end(record), out);
    uint32_t head = NOTES_MARK | (uint32_t)(out->size - start - sizeof head);
    memcpy(out->data + start, &head, sizeof head);
}

// Empty if there are none.
static Reader take_notes(Reader *record) {
    Reader rest = *record;
    uint32_t head = reader_u32(&rest);
    const uint8_t *notes = head > NOTES_MARK ? reader_take(&rest, head - NOTES_MARK) : NULL;
    if (!notes)
        return (Reader){0};
    *record = rest;
    return reader_of(notes, head - NOTES_MARK);
}

Reader record_without_notes(Reader record) {
    take_notes(&record);
    return record;
}

void record_encode(const GameRecord *record, Buffer *out) {
    if (record->notes.present || record->fault.kind)
        put_notes(record, out);
    buffer_put_u32(out, record->index);
    game_encode(&record->game, out);
    buffer_put_u8(out, (uint8_t)record->opening_length);
    buffer_put_u8(out, (record->has_targets ? WITH_TARGETS : 0) |
                           (record->adjudicated_moves ? WITH_ADJUDICATION : 0) |
                           (record->fault.kind ? WITH_FAULT : 0));
    if (record->adjudicated_moves)
        buffer_put_u8(out, (uint8_t)record->adjudicated_moves);
    if (record->fault.kind)
        buffer_put_u8(out, record->fault.kind);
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

static bool notes_decode(Reader notes, GameRecord *record) {
    if (record->fault.kind)
        reader_string(&notes, record->fault.text, sizeof record->fault.text);
    for (const char *at = record->fault.text; record->fault.kind && !notes.failed && *at; at++)
        notes.failed = !isascii(*at) || !isprint(*at);
    return reader_done(&notes) || game_notes_decode(notes, record->opening_length,
                                                    record_chosen_end(record), &record->notes);
}

// All that follows the game. A record has at most one of the three parts.
static bool parts_decode(Reader *reader, const uint8_t *choices, GameRecord *record) {
    record->opening_length = reader_u8(reader);
    int part = reader_u8(reader);
    record->has_targets = part == WITH_TARGETS;
    record->adjudicated_moves = part == WITH_ADJUDICATION ? reader_u8(reader) : 0;
    record->fault.kind = FAULT_NONE;
    if (record->opening_length > record_chosen_end(record))
        return false;
    if (part == WITH_TARGETS)
        return targets_decode(reader, choices, record);
    if (part == WITH_FAULT) {
        record->fault.kind = reader_u8(reader);
        return record->fault.kind < FAULT_KINDS && !position_is_over(&record->game.now);
    }
    return part == 0 || record->adjudicated_moves > 0;
}

bool record_decode(const void *data, size_t size, GameRecord *record, Error *error) {
    Reader reader = reader_of(data, size), notes = take_notes(&reader);
    record->index = reader_u32(&reader);
    record->notes.present = false;
    uint8_t choices[SQUARES];
    if (!game_decode(&reader, &record->game, choices))
        return error_set(error, ERROR_SYSTEM, "game %u has an illegal move", record->index + 1);
    bool is_sound = parts_decode(&reader, choices, record) && reader_done(&reader);
    if (!record->fault.kind && !position_is_over(&record->game.now))
        return error_set(error, ERROR_SYSTEM, "game %u is not finished", record->index + 1);
    if (!is_sound || !notes_decode(notes, record))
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
    bool may_have_fault = job->kind == JOB_MATCH && !job_is_pure(job);
    if (record->has_targets != job_has_targets(job) ||
        record->adjudicated_moves > job->adjudicate || (record->fault.kind && !may_have_fault))
        return error_set(error, ERROR_SYSTEM, "game %u is of another kind of job",
                         record->index + 1);
    return true;
}

Colour record_first_colour(const GameRecord *record) {
    return record->index % 2 == 0 ? BLACK : WHITE;
}

int record_margin(const GameRecord *record, Colour colour) {
    const Position *end = &record->game.now;
    if (record->fault.kind)
        return (end->mover == colour ? -1 : 1) * end->size * end->size;
    return position_margin(end, colour);
}

int record_first_margin(const GameRecord *record) {
    return record_margin(record, record_first_colour(record));
}
