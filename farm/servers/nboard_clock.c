#include "farm/servers/nboard_clock.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "engine/formats/notation.h"
#include "farm/servers/ggf_property.h"

static const double MOST_SECONDS = 1e6;

// "90", "1:30" or "0:01:30.5"; 0 for anything else.
static double seconds_of(const char *text) {
    double seconds = 0;
    char *end;
    for (text = skip_spaces(text); isdigit((unsigned char)*text); text = end + 1) {
        seconds = 60 * seconds + strtod(text, &end);
        if (*end != ':')
            return MIN(seconds, MOST_SECONDS);
    }
    return 0;
}

// The time in a later one of the fields between slashes, or 0.
static double field_seconds(const char *text, int field) {
    for (; field > 0; field--) {
        text += strcspn(text, "/]");
        if (*text++ != '/')
            return 0;
    }
    return seconds_of(text);
}

double nboard_move_seconds(const char *move) {
    return field_seconds(move, 2);
}

static bool is_move(GgfProperty property) {
    // No square is in column P.
    return (ggf_property_is(property, "B") || ggf_property_is(property, "W")) &&
           isalpha((unsigned char)*skip_spaces(property.value)) &&
           toupper((unsigned char)*skip_spaces(property.value)) != 'P';
}

// A time control reads "start/increment/extension". To need the extension is to lose. Without a
// start, the first move has the increment.
static GameClock clock_of(const char *control) {
    double start = seconds_of(control), increment = field_seconds(control, 1);
    return (GameClock){.left = start > 0 ? start : increment, .increment = increment};
}

void nboard_clock_set(NboardClock *clock, const char *ggf, const Game *game, const Game *before) {
    NboardClock fresh = {0};
    if (board_equal(game->start.board, before->start.board))
        for (int ply = 0; ply < MIN(game->length, before->length + 1) &&
                          (ply == before->length || game->moves[ply] == before->moves[ply]);
             ply++)
            fresh.thought[ply] = clock->thought[ply];
    int ply = 0;
    for (GgfProperty property; ggf_next_property(&ggf, &property);) {
        GameClock start = clock_of(property.value);
        if (ggf_property_is(property, "TI") || ggf_property_is(property, "TB"))
            fresh.starts[BLACK] = start;
        if (ggf_property_is(property, "TI") || ggf_property_is(property, "TW"))
            fresh.starts[WHITE] = start;
        if (is_move(property) && ply < SQUARES)
            fresh.stated[ply++] = nboard_move_seconds(property.value);
    }
    *clock = fresh;
}

// A GUI that gives no times may not save unused ones either, so such a move gains nothing.
bool nboard_clock_read(const NboardClock *clock, const Game *game, GameClock *reading) {
    *reading = clock->starts[game->now.mover];
    Position position = game->start;
    for (int ply = 0; ply < game->length; position_play(&position, game->moves[ply++]))
        if (position.mover == game->now.mover)
            reading->left += clock->stated[ply] > 0
                                 ? reading->increment - clock->stated[ply]
                                 : MIN(reading->increment - clock->thought[ply], 0);
    return clock->starts[game->now.mover].left > 0;
}
