#include "cli/terminal/board_view.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/output/console.h"
#include "engine/formats/notation.h"

// From the 256-colour palette, which themes leave alone, unlike the first 16.
#define ON_GREEN "\033[48;5;28m"
#define ON_LIGHT_GREEN "\033[48;5;70m"
#define IN_BLACK "\033[38;5;16m"
#define IN_WHITE "\033[38;5;231m"
#define IN_YELLOW "\033[38;5;226m"
#define IN_DARK_GREEN "\033[38;5;22m"
#define RESET "\033[0m"

typedef enum { MARK_BLACK = BLACK, MARK_WHITE = WHITE, MARK_LEGAL, MARK_EMPTY } Mark;

static const struct {
    const char *ascii, *unicode, *ink;
} MARKS[] = {
    [MARK_BLACK] = {"X", "●", IN_BLACK},
    [MARK_WHITE] = {"O", "●", IN_WHITE},
    [MARK_LEGAL] = {"*", "*", IN_YELLOW},
    [MARK_EMPTY] = {".", "·", IN_DARK_GREEN},
};

typedef struct {
    FILE *stream;
    bool coloured, unicode;
} Pen;

const char *colour_name(Colour colour) {
    return colour == BLACK ? "Black" : "White";
}

bool stream_takes_colour(FILE *stream) {
    const char *refused = getenv("NO_COLOR");
    return console_is_terminal(fileno(stream)) && !(refused && *refused);
}

static bool locale_is_utf8(void) {
    for (const char *const *name = (const char *[]){"LC_ALL", "LC_CTYPE", "LANG", NULL}; *name;
         name++) {
        const char *value = getenv(*name);
        if (!value || !*value)
            continue;
        const char *charset = strchr(value, '.');
        charset = charset ? charset + 1 : value;
        return strncasecmp(charset, "utf-8", 5) == 0 || strncasecmp(charset, "utf8", 4) == 0;
    }
    return false;
}

static void print_cell(const Pen *pen, Mark mark, bool last) {
    if (pen->coloured)
        fprintf(pen->stream, "%s%s", last ? ON_LIGHT_GREEN : ON_GREEN, MARKS[mark].ink);
    fprintf(pen->stream, last ? "(%s)" : " %s ",
            pen->unicode ? MARKS[mark].unicode : MARKS[mark].ascii);
    if (pen->coloured)
        fputs(RESET, pen->stream);
}

static Mark mark_at(const Position *position, int square) {
    if (position_discs(position, BLACK) & square_bit(square))
        return MARK_BLACK;
    if (position_discs(position, WHITE) & square_bit(square))
        return MARK_WHITE;
    return position_moves(position) & square_bit(square) ? MARK_LEGAL : MARK_EMPTY;
}

enum { MAX_NAME_COLUMNS = 40 };

static void print_legend(const Pen *pen, const Game *game, const char *const names[2], int row) {
    if (row <= WHITE) {
        Colour colour = (Colour)row;
        fputs("   ", pen->stream);
        print_cell(pen, (Mark)colour, false);
        char name[MAX_NAME_COLUMNS + 1];
        text_shorten(names[colour], name, sizeof name);
        console_print(pen->stream, " %s %2d  %s", colour_name(colour),
                      bits_count(position_discs(&game->now, colour)), name);
    } else if (row == 2 && position_moves(&game->now)) {
        fputs("   ", pen->stream);
        print_cell(pen, MARK_LEGAL, false);
        fputs(" legal moves", pen->stream);
    } else if (row == 3 && game->length) {
        fprintf(pen->stream, "   ( ) last move: %s",
                square_text(game->moves[game->length - 1], game->now.size).text);
    }
}

void board_print(FILE *stream, const Game *game, const char *const names[2], bool coloured) {
    Pen pen = {stream, coloured, coloured && locale_is_utf8()};
    int size = game->now.size;
    int border = size_border(size);
    int last = game->length ? game->moves[game->length - 1] : PASS;
    fputs("\n  ", stream);
    for (int column = 0; column < size; column++)
        fprintf(stream, "  %c", 'a' + column);
    for (int row = 0; row < size; row++) {
        fprintf(stream, "\n %d ", row + 1);
        for (int column = 0; column < size; column++) {
            int square = 8 * (row + border) + column + border;
            print_cell(&pen, mark_at(&game->now, square), square == last);
        }
        print_legend(&pen, game, names, row);
    }
    fputs("\n\n", stream);
}
