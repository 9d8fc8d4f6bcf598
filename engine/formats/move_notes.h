// What a file says of a game's moves: who chose them, what they were worth and how long they took.
#pragma once

#include "engine/game.h"

// A value is the margin that the mover expects, in discs. A pass goes by the move that forced it.
typedef enum { NOTE_VALUE, NOTE_SECONDS, NOTE_PASS_VALUE, NOTE_PASS_SECONDS, NOTE_KINDS } NoteKind;

// Passes are not counted.
typedef struct {
    int book_moves;             // the first ones, which the opening gave
    int adjudicated_from;       // the number of the first move that a solver made; 0 if none did
    uint64_t known[NOTE_KINDS]; // a bit for each ply
    int32_t thousandths[NOTE_KINDS][SQUARES]; // by ply; only those that are known have been set
} MoveNotes;

static inline bool move_note_is_known(const MoveNotes *notes, NoteKind kind, int ply) {
    return notes->known[kind] >> ply & 1;
}

bool move_notes_are_empty(const MoveNotes *notes);

// Notes are never a reason to refuse a game: what is NaN or out of range is left out.
void move_note_set(MoveNotes *notes, NoteKind kind, int ply, double number);
int move_count_parse(const char *text); // 0 unless it is a whole number of moves

// Reads a decimal such as "-2.39", or else gives NaN, and returns what follows it.
const char *move_note_scan(const char *text, double *number);

// Appends a note that is known, with two decimals, or three if it has them or `in_full` is set.
void move_note_format(const MoveNotes *notes, NoteKind kind, int ply, bool in_full, Buffer *text);

// After the last move: drops the notes of moves and passes that the game does not have.
void move_notes_settle(MoveNotes *notes, const Game *game);

// The parts of a comment in PGN, as cutechess writes it: "book", or "+2.39/0 0.430s". Reading
// ignores a part that is anything else.
void move_comment_format(const MoveNotes *notes, int ply, Buffer *text);
void move_comment_parse(const char *part, int ply, MoveNotes *notes);
