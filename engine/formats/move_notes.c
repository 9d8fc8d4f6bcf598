#include "engine/formats/move_notes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/formats/notation.h"

static const double LARGEST_NOTE = 2e6; // its thousandths fit 32 bits
static const char PASS_WORD[] = "pass ";

bool move_notes_are_empty(const MoveNotes *notes) {
    uint64_t known = 0;
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
        known |= notes->known[kind];
    return !known && notes->book_moves == 0 && notes->adjudicated_from == 0;
}

void move_note_set(MoveNotes *notes, NoteKind kind, int ply, double number) {
    bool is_time = kind == NOTE_SECONDS || kind == NOTE_PASS_SECONDS;
    if (ply < 0 || ply >= SQUARES || !(fabs(number) <= LARGEST_NOTE) || (is_time && number < 0))
        return;
    notes->known[kind] |= (uint64_t)1 << ply;
    notes->thousandths[kind][ply] = (int32_t)(number * 1000 + (number < 0 ? -0.5 : 0.5));
}

int move_count_parse(const char *text) {
    size_t digits = strspn(text, DIGITS);
    return digits <= 2 && !text[digits] ? (int)strtol(text, NULL, 10) : 0;
}

// Servers' files have two of these for each move, which would spend most of their time in strtod().
const char *move_note_scan(const char *text, double *number) {
    const char *at = text + (*text == '+' || *text == '-');
    double digits = 0, scale = 1;
    bool found = false;
    for (; isdigit((unsigned char)*at); at++, found = true)
        digits = 10 * digits + (*at - '0');
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at); at++, found = true) {
            digits = 10 * digits + (*at - '0');
            scale *= 10;
        }
    *number = found ? (*text == '-' ? -digits : digits) / scale : NAN;
    return found ? at : text;
}

void move_note_format(const MoveNotes *notes, NoteKind kind, int ply, bool in_full, Buffer *text) {
    int32_t note = notes->thousandths[kind][ply];
    char digits[16], *end = digits + sizeof digits, *at = end;
    for (int32_t left = abs(note); left > 0 || end - at < 5; left /= 10) {
        if (end - at == 3)
            *--at = '.';
        *--at = (char)('0' + left % 10);
    }
    if (note < 0)
        *--at = '-';
    buffer_put(text, at, (size_t)(end - at) - (!in_full && note % 10 == 0));
}

// A bit for each ply after which the other player had to pass.
static uint64_t find_passes(const Game *game) {
    uint64_t passes = 0;
    Position position = game->start;
    for (int ply = 0; ply < game->length; ply++) {
        Colour mover = position.mover;
        if (position_play(&position, game->moves[ply]) && position.mover == mover)
            passes |= (uint64_t)1 << ply;
    }
    return passes;
}

void move_notes_settle(MoveNotes *notes, const Game *game) {
    uint64_t played = game->length < SQUARES ? ((uint64_t)1 << game->length) - 1 : UINT64_MAX;
    bool has_passes = notes->known[NOTE_PASS_VALUE] || notes->known[NOTE_PASS_SECONDS];
    uint64_t passes = has_passes ? find_passes(game) : 0;
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
        notes->known[kind] &= kind < NOTE_PASS_VALUE ? played : passes;
    if (notes->book_moves > game->length)
        notes->book_moves = 0;
    if (notes->adjudicated_from > game->length)
        notes->adjudicated_from = 0;
}

static void start_part(const char *word, size_t start, Buffer *text) {
    if (text->size > start)
        buffer_put(text, ", ", 2);
    buffer_put(text, word, strlen(word));
}

// Readers expect a depth after the value, and 0 is what they get from an engine that gives none.
static void format_thought(const MoveNotes *notes, NoteKind value, int ply, size_t start,
                           Buffer *text) {
    NoteKind seconds = value + 1;
    bool has_value = move_note_is_known(notes, value, ply);
    bool has_time = move_note_is_known(notes, seconds, ply);
    if (has_value || has_time)
        start_part(value == NOTE_PASS_VALUE ? PASS_WORD : "", start, text);
    if (has_value) {
        if (notes->thousandths[value][ply] > 0)
            buffer_put_u8(text, '+');
        move_note_format(notes, value, ply, false, text);
        buffer_put(text, "/0 ", has_time ? 3 : 2);
    }
    if (has_time) {
        move_note_format(notes, seconds, ply, true, text);
        buffer_put_u8(text, 's');
    }
}

void move_comment_format(const MoveNotes *notes, int ply, Buffer *text) {
    size_t start = text->size;
    if (ply < notes->book_moves)
        start_part("book", start, text);
    if (notes->adjudicated_from > 0 && ply + 1 >= notes->adjudicated_from)
        start_part("adjudicated", start, text);
    format_thought(notes, NOTE_VALUE, ply, start, text);
    format_thought(notes, NOTE_PASS_VALUE, ply, start, text);
}

static void parse_thought(const char *text, NoteKind value, int ply, MoveNotes *notes) {
    double discs = NAN, seconds = NAN;
    const char *slash = strchr(text, '/');
    if (slash) {
        // A value may be missing, or a mate's "+M5". Without a point it might be a score, "1/2".
        if (move_note_scan(text, &discs) != slash || !memchr(text, '.', (size_t)(slash - text)))
            discs = NAN;
        text = skip_spaces(slash + 1 + strspn(slash + 1, DIGITS));
    }
    if (*text && strcmp(move_note_scan(text, &seconds), "s") != 0)
        return;
    move_note_set(notes, value, ply, discs);
    move_note_set(notes, value + 1, ply, seconds);
}

void move_comment_parse(const char *part, int ply, MoveNotes *notes) {
    if (strcmp(part, "book") == 0)
        notes->book_moves += notes->book_moves == ply; // later ones are from a player's own book
    else if (strcmp(part, "adjudicated") == 0)
        notes->adjudicated_from = notes->adjudicated_from ? notes->adjudicated_from : ply + 1;
    else if (strncmp(part, PASS_WORD, strlen(PASS_WORD)) == 0)
        parse_thought(part + strlen(PASS_WORD), NOTE_PASS_VALUE, ply, notes);
    else
        parse_thought(part, NOTE_VALUE, ply, notes);
}
