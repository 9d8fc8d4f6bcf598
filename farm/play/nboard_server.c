#include "farm/play/nboard_server.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/option.h"
#include "engine/formats/ggf.h"
#include "engine/notation.h"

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

// Who is to move in valid GGF if only the passes that it spells out are made.
static Colour written_mover(const char *ggf) {
    Colour mover = BLACK;
    for (const char *open = ggf; (open = strchr(open, '['));) {
        const char *key = open, *close = open + strcspn(open, "]"), *last = close - 1;
        while (key > ggf && isalnum((unsigned char)key[-1]))
            key--;
        while (isspace((unsigned char)*last))
            last--;
        if (strncasecmp(key, "BO[", 3) == 0)
            mover = strchr("OoWw0", *last) ? WHITE : BLACK;
        else if (strncasecmp(key, "B[", 2) == 0)
            mover = WHITE;
        else if (strncasecmp(key, "W[", 2) == 0)
            mover = BLACK;
        open = close;
    }
    return mover;
}

static bool set_game(NboardServer *server, const char *ggf, Error *error) {
    TaggedGame tagged;
    if (!ggf_parse(ggf, &tagged, error) ||
        !server->engine.check_game(server->engine.context, &tagged.game, error))
        return false;
    server->game = tagged.game;
    server->pass_due = written_mover(ggf) != tagged.game.now.mover;
    return true;
}

static bool move(NboardServer *server, const char *text, Error *error) {
    char word[8];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, "/" BLANKS), text);
    int square = square_parse(word, server->game.now.size);
    Colour mover = server->game.now.mover;
    if (square == PASS ? !must_pass(server) : !game_play(&server->game, square))
        return error_set(error, ERROR_INPUT, "'%s' is not legal here", word);
    server->pass_due = square != PASS && server->game.now.mover == mover;
    return true;
}

static bool go(NboardServer *server, const char *text, Error *error) {
    (void)text, (void)error;
    say(server, "status Thinking");
    int square =
        must_pass(server) ? PASS : server->engine.choose(server->engine.context, &server->game.now);
    say(server, "status");
    if (square >= 0)
        say(server, "=== %s", move_text(server, square).text);
    return true;
}

// A depth of 100% marks an exact value. A net's search has no depth, so it is given as 1.
static void say_value(const NboardServer *server, MoveValue value) {
    if (server->pass_due)
        value = (MoveValue){PASS, 0 - value.discs, value.exact};
    say(server, "search %s %.2f 0 %s", move_text(server, value.move).text, (double)value.discs,
        value.exact ? "100%" : "1");
}

static void say_hints(const NboardServer *server, int count) {
    const NboardEngine *engine = &server->engine;
    Analysis analysis;
    if (!engine->rank(engine->context, &server->game.now, &analysis))
        return;
    for (int i = 0; i < MIN(analysis.count, server->pass_due ? 1 : count); i++)
        say_value(server, analysis.moves[i]);
    if (analysis.count > 0)
        return;
    int square = server->pass_due ? PASS : engine->choose(engine->context, &server->game.now);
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
} NboardCommand;

static const NboardCommand COMMANDS[] = {
    {"nboard", greet}, {"set depth", set_depth}, {"set game", set_game}, {"move", move}, {"go", go},
    {"hint", hint},    {"ping", ping},           {"learn", learn},       {"quit", quit},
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

NboardServer nboard_server_make(NboardEngine engine, int size) {
    return (NboardServer){.engine = engine, .game = game_start(size)};
}

void nboard_server_handle(NboardServer *server, const char *line, size_t length) {
    if (length > NBOARD_MAX_LINE) {
        say(server, "status Refused a line of more than %d bytes", NBOARD_MAX_LINE);
        return;
    }
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    Buffer text = {0};
    buffer_put(&text, line, length);
    for (const NboardCommand *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS);
         command++) {
        const char *argument = after_name(buffer_text(&text), command->name);
        Error error;
        if (argument && !command->run(server, argument, &error))
            say(server, "status Refused %s: %s", command->name, error.message);
    }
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
