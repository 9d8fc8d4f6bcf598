#include "farm/servers/nboard_server.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/option.h"
#include "base/text_file.h"
#include "engine/formats/ggf.h"
#include "engine/formats/notation.h"
#include "farm/servers/ggf_property.h"
#include "farm/servers/setup_line.h"

#define BLANKS " \t\r"

static void say(const NboardServer *server, const char *format, ...) PRINTF_LIKE(2, 3);
static void say(const NboardServer *server, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    server->engine.say(server->engine.context, line);
}

static SquareText move_text(const NboardServer *server, int square) {
    SquareText move =
        square == PASS ? (SquareText){"PA"} : square_text(square, server->game.now.size);
    move.text[0] = (char)toupper(move.text[0]);
    return move;
}

static bool must_pass(const NboardServer *server) {
    return server->pass_due || position_is_over(&server->game.now);
}

static bool parse_count(const char *text, int *count, Error *error) {
    static const Option positive = {"count", OPTION_INT, .min = 1, .max = 1e9};
    return option_parse(&positive, text, count, error);
}

static bool greet(NboardServer *server, const char *version, Error *error) {
    (void)version, (void)error;
    say(server, "set myname flipfarm");
    return true;
}

static bool set_depth(NboardServer *server, const char *text, Error *error) {
    int depth;
    if (!parse_count(text, &depth, error))
        return false;
    server->engine.set_depth(server->engine.context, MIN(depth, MAX_NBOARD_DEPTH));
    return true;
}

typedef struct {
    Colour first, last;
} Movers;

// Who is to move at each end of valid GGF if only the passes that it spells out are made.
static Movers written_movers(const char *ggf) {
    Movers movers = {BLACK, BLACK};
    for (GgfProperty property; ggf_next_property(&ggf, &property);) {
        const char *last = property.value + property.value_length - 1;
        while (isspace((unsigned char)*last))
            last--;
        if (ggf_property_is(property, "BO"))
            movers.first = movers.last = strchr("OoWw0", *last) ? WHITE : BLACK;
        else if (ggf_property_is(property, "B"))
            movers.last = WHITE;
        else if (ggf_property_is(property, "W"))
            movers.last = BLACK;
    }
    return movers;
}

static bool set_game(NboardServer *server, const char *ggf, Error *error) {
    TaggedGame tagged;
    if (!ggf_parse(ggf, &tagged, error) ||
        !server->engine.check_game(server->engine.context, &tagged.game, error))
        return false;
    nboard_clock_set(&server->clock, ggf, &tagged.game, &server->game);
    server->game = tagged.game;
    Movers movers = written_movers(ggf);
    server->opens_with_pass = movers.first != tagged.game.start.mover;
    server->pass_due = movers.last != tagged.game.now.mover;
    server->stale = false;
    return true;
}

typedef struct {
    char text[8];
} MoveWord;

// Without the value and the time that may follow it.
static MoveWord move_word(const char *text) {
    MoveWord word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(text, "/" BLANKS), text);
    return word;
}

static bool move(NboardServer *server, const char *text, Error *error) {
    MoveWord word = move_word(text);
    int square = square_parse(word.text, server->game.now.size);
    Colour mover = server->game.now.mover;
    if (square == PASS ? !must_pass(server) : !game_play(&server->game, square))
        return error_set(error, ERROR_INPUT, "'%s' is not legal here", word.text);
    if (square != PASS)
        server->clock.stated[server->game.length - 1] = nboard_move_seconds(text);
    server->pass_due = square != PASS && server->game.now.mover == mover;
    return true;
}

static int choose_on_clock(NboardServer *server) {
    GameClock clock;
    bool is_timed = nboard_clock_read(&server->clock, &server->game, &clock);
    double began = clock_seconds();
    int square =
        server->engine.choose(server->engine.context, &server->game.now, is_timed ? &clock : NULL);
    server->clock.thought[server->game.length] = clock_seconds() - began;
    return square;
}

static bool go(NboardServer *server, const char *text, Error *error) {
    (void)text, (void)error;
    say(server, "status Thinking");
    int square = must_pass(server) ? PASS : choose_on_clock(server);
    say(server, "status");
    if (square >= 0)
        say(server, "=== %s", move_text(server, square).text);
    return true;
}

// A depth of 100% marks an exact value. A net's search has no one depth, so it is given as 1.
static void say_value(const NboardServer *server, MoveValue value) {
    Buffer line = {0};
    Position position = server->game.now;
    bool passes = server->pass_due;
    for (int i = 0; i < value.line.length; i++) {
        buffer_printf(&line, "%s%s", passes ? "PA" : "",
                      move_text(server, value.line.moves[i]).text);
        Colour mover = position.mover;
        position_play(&position, value.line.moves[i]);
        passes = position.mover == mover;
    }
    say(server, "search %s %.2f 0 %s", buffer_text(&line),
        (double)(server->pass_due ? 0 - value.discs : value.discs), value.exact ? "100%" : "1");
    buffer_free(&line);
}

static void say_hints(const NboardServer *server, int count) {
    const NboardEngine *engine = &server->engine;
    Analysis analysis;
    count = server->pass_due ? 1 : MIN(count, MAX_MOVES);
    Inquiry inquiry = {{count, PASS}, count};
    if (!engine->rank(engine->context, &server->game.now, inquiry, &analysis))
        return;
    for (int i = 0; i < MIN(analysis.count, count); i++)
        say_value(server, analysis.moves[i]);
    if (analysis.count > 0)
        return;
    int square = server->pass_due ? PASS : engine->choose(engine->context, &server->game.now, NULL);
    if (square >= 0)
        say(server, "search %s 0.00 0 0 this player has no values", move_text(server, square).text);
}

static bool hint(NboardServer *server, const char *text, Error *error) {
    int count;
    if (!parse_count(text, &count, error))
        return false;
    say(server, "status Analysing");
    if (!position_is_over(&server->game.now))
        say_hints(server, count);
    say(server, "status");
    return true;
}

// Fills in the position after each number of moves, passes included, and returns how many there
// are. Those before a pass are not settled.
static int list_positions(const NboardServer *server, Position *positions) {
    const Game *game = &server->game;
    Position now = game->start;
    bool after_pass = server->opens_with_pass;
    int count = 0;
    for (int i = 0;; i++) {
        if (after_pass)
            positions[count++] =
                (Position){board_pass(now.board), now.mover == BLACK ? WHITE : BLACK, now.size};
        positions[count++] = now;
        if (i == game->length)
            return count - (after_pass && server->pass_due);
        Colour mover = now.mover;
        position_play(&now, game->moves[i]);
        after_pass = now.mover == mover;
    }
}

// For the mover, even one who must pass; NaN if the player has no values. False if cut short.
static bool value_position(const NboardEngine *engine, Position position, float *discs) {
    Colour mover = position.mover;
    if (position_is_over(&position)) {
        *discs = (float)position_margin(&position, mover);
        return true;
    }
    position_settle(&position);
    Analysis analysis;
    if (!engine->rank(engine->context, &position, (Inquiry){{1, PASS}, 0}, &analysis))
        return false;
    float best = analysis.count > 0 ? analysis.moves[0].discs : NAN;
    *discs = position.mover == mover ? best : 0 - best;
    return true;
}

// From the end of the game backwards, so that the solver's table holds what follows each position.
static bool analyze(NboardServer *server, const char *text, Error *error) {
    (void)text, (void)error;
    say(server, "status Analysing");
    Position positions[2 * (SQUARES + 1)];
    bool has_gaps = false;
    float discs;
    for (int made = list_positions(server, positions) - 1;
         made >= 0 && value_position(&server->engine, positions[made], &discs); made--) {
        if (isnan(discs))
            has_gaps = true;
        else
            say(server, "analysis %d %.2f", made, (double)discs);
    }
    say(server, "status%s", has_gaps ? " This player has values only in the endgame" : "");
    return true;
}

static bool ping(NboardServer *server, const char *number, Error *error) {
    (void)error;
    say(server, "pong %s", number);
    return true;
}

// There is no book to add the game to, but the GUI waits for the answer.
static bool learn(NboardServer *server, const char *text, Error *error) {
    (void)text, (void)error;
    say(server, "learned");
    return true;
}

static bool quit(NboardServer *server, const char *text, Error *error) {
    (void)text, (void)error;
    server->done = true;
    return true;
}

typedef struct {
    const char *name;
    bool (*run)(NboardServer *server, const char *argument, Error *error);
    bool needs_position, sets_position;
} NboardCommand;

// Programs written for Edax leave out `set`.
static const NboardCommand COMMANDS[] = {
    {"nboard", .run = greet},
    {"set depth", .run = set_depth},
    {"depth", .run = set_depth},
    {"set game", set_game, .sets_position = true},
    {"game", set_game, .sets_position = true},
    {"move", move, .needs_position = true, .sets_position = true},
    {"go", go, .needs_position = true},
    {"hint", hint, .needs_position = true},
    {"analyze", analyze, .needs_position = true},
    {"ping", .run = ping},
    {"learn", .run = learn},
    {"quit", .run = quit},
};

// What follows the words of `name` at the start of the line, or NULL.
static const char *after_name(const char *line, const char *name) {
    for (line += strspn(line, BLANKS); *name; name += strspn(name, " ")) {
        size_t length = strcspn(name, " ");
        if (strcspn(line, BLANKS) != length || strncasecmp(line, name, length) != 0)
            return NULL;
        name += length;
        line += length + strspn(line + length, BLANKS);
    }
    return line;
}

// NULL if the line has none. A move may come without its command's name, as Edax takes it.
static const NboardCommand *find_command(const char *line, const char **argument) {
    bool is_move = isalpha((unsigned char)*line) && square_parse(move_word(line).text, 8) >= 0;
    for (const NboardCommand *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS);
         command++) {
        *argument = is_move && command->run == move ? line : after_name(line, command->name);
        if (*argument)
            return command;
    }
    return NULL;
}

static bool run_command(NboardServer *server, const NboardCommand *command, const char *argument,
                        Error *error) {
    if (command->needs_position && server->stale)
        return error_set(error, ERROR_INPUT, "the last game or move was refused; set a game first");
    return command->run(server, argument, error);
}

static void handle_text(NboardServer *server, const char *line, bool too_long) {
    const char *argument;
    const NboardCommand *command = find_command(line, &argument);
    bool sets_position = command ? command->sets_position : line_holds_position(line);
    Error error;
    if (too_long)
        say(server, "status Refused a line of more than %d bytes", NBOARD_MAX_LINE);
    else if (!command && sets_position)
        say(server, "status Refused a position in an unknown command; send 'set game GGF'");
    else if (command && !run_command(server, command, argument, &error))
        say(server, "status Refused %s: %s", command->name, error.message);
    else
        return;
    server->stale |= sets_position;
}

NboardServer nboard_server_make(NboardEngine engine, int size) {
    return (NboardServer){.engine = engine, .game = game_start(size)};
}

void nboard_server_handle(NboardServer *server, const char *line, size_t length) {
    bool too_long = length > NBOARD_MAX_LINE;
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    Buffer text = {0};
    buffer_put(&text, line, length);
    const char *start = buffer_text(&text);
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    handle_text(server, start + strspn(start, BLANKS), too_long);
    buffer_free(&text);
}

bool nboard_has_ping(const char *input, size_t size) {
    const char *line = input;
    for (const char *end; (end = memchr(line, '\n', size - (size_t)(line - input)));
         line = end + 1) {
        char start[32];
        snprintf(start, sizeof start, "%.*s", (int)MIN((size_t)(end - line), sizeof start - 1),
                 line);
        if (after_name(start, "ping"))
            return true;
    }
    return false;
}
