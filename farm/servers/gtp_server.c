#include "farm/servers/gtp_server.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text_file.h"
#include "engine/formats/notation.h"
#include "farm/servers/setup_line.h"

enum { MAX_WORDS = 6 }; // an id, a command, three arguments and one too many

// One command being carried out.
typedef struct {
    GtpServer *server;
    const char *const *arguments;
    Buffer text; // of the reply
} Request;

typedef struct {
    const char *name;
    int arguments;
    bool needs_position;
    bool (*run)(Request *request); // NULL gives `answer`
    const char *answer;
} GtpCommand;

static bool refuse(Request *request, const char *why) {
    buffer_printf(&request->text, "%s", why);
    return false;
}

static bool parse_colour(const char *word, Colour *colour) {
    bool black = strcasecmp(word, "b") == 0 || strcasecmp(word, "black") == 0;
    *colour = black ? BLACK : WHITE;
    return black || strcasecmp(word, "w") == 0 || strcasecmp(word, "white") == 0;
}

static bool is_whole_number(const char *word) {
    return !word[strspn(word, "0123456789")];
}

static bool is_number(const char *word) {
    char *end;
    return isfinite(strtod(word, &end)) && !*end;
}

static void start_game(GtpServer *server, int size) {
    server->game = game_start(size);
    server->stale = false;
    memset(server->passes, 0, sizeof server->passes);
    gtp_clock_restart(&server->clocks[BLACK]);
    gtp_clock_restart(&server->clocks[WHITE]);
}

// Games pass by themselves, so a spoken pass changes nothing: it only has to be true.
static bool must_pass(const Position *position, Colour colour) {
    Board board = colour == position->mover ? position->board : board_pass(position->board);
    return !board_moves(board, position->size);
}

static bool play(GtpServer *server, Colour colour, int square) {
    Game *game = &server->game;
    if (square != PASS)
        return colour == game->now.mover && game_play(game, square);
    if (!must_pass(&game->now, colour))
        return false;
    server->passes[game->length]++;
    return true;
}

static bool run_play(Request *request) {
    Colour colour;
    int square = square_parse(request->arguments[1], request->server->game.now.size);
    if (!parse_colour(request->arguments[0], &colour) || square < 0)
        return refuse(request, "syntax error");
    return play(request->server, colour, square) || refuse(request, "illegal move");
}

static bool generate(Request *request, bool and_play) {
    GtpServer *server = request->server;
    const Position *now = &server->game.now;
    Colour colour;
    if (!parse_colour(request->arguments[0], &colour))
        return refuse(request, "syntax error");
    int square = PASS;
    double began = clock_seconds();
    if (!must_pass(now, colour)) {
        if (colour != now->mover)
            return refuse(request, colour == WHITE ? "black is to move" : "white is to move");
        GameClock clock;
        bool is_timed = gtp_clock_read(&server->clocks[colour], &clock);
        square =
            server->engine.choose(server->engine.context, &server->game, is_timed ? &clock : NULL);
    }
    if (and_play)
        gtp_clock_charge(&server->clocks[colour], clock_seconds() - began);
    if (square < 0) {
        server->done = true;
        return refuse(request, "interrupted");
    }
    buffer_printf(&request->text, "%s", square_text(square, now->size).text);
    return !and_play || play(server, colour, square);
}

static bool run_genmove(Request *request) {
    return generate(request, true);
}

static bool run_reg_genmove(Request *request) {
    return generate(request, false);
}

static bool run_undo(Request *request) {
    GtpServer *server = request->server;
    int length = server->game.length;
    if (server->passes[length])
        server->passes[length]--;
    else if (length)
        server->game = game_prefix(&server->game, length - 1);
    else
        return refuse(request, "cannot undo");
    return true;
}

static bool run_boardsize(Request *request) {
    GtpServer *server = request->server;
    if (!is_whole_number(request->arguments[0]))
        return refuse(request, "syntax error");
    long size = strtol(request->arguments[0], NULL, 10);
    if (size > SQUARES || !size_is_valid((int)size) ||
        !server->engine.plays_on(server->engine.context, (int)size))
        return refuse(request, "unacceptable size");
    start_game(server, (int)size);
    return true;
}

static bool run_clear_board(Request *request) {
    start_game(request->server, request->server->game.now.size);
    return true;
}

static bool run_final_score(Request *request) {
    const Position *now = &request->server->game.now;
    if (!position_is_over(now))
        return refuse(request, "cannot score");
    int margin = position_margin(now, BLACK);
    buffer_printf(&request->text, "%s%d", margin > 0 ? "B+" : margin < 0 ? "W+" : "", abs(margin));
    return true;
}

static bool run_showboard(Request *request) {
    const Position *now = &request->server->game.now;
    uint64_t black = position_discs(now, BLACK), white = position_discs(now, WHITE);
    Buffer *text = &request->text;
    buffer_printf(text, "\n %.*s", 2 * now->size, " a b c d e f g h");
    for (int i = 0; i < now->size * now->size; i++) {
        uint64_t bit = square_bit(bits_nth(size_area(now->size), i));
        if (i % now->size == 0)
            buffer_printf(text, "\n%d", i / now->size + 1);
        buffer_printf(text, " %c", black & bit ? 'X' : white & bit ? 'O' : '.');
    }
    const char *turn = now->mover == BLACK ? "black to move" : "white to move";
    buffer_printf(text, "\nblack (X) %d, white (O) %d, %s", bits_count(black), bits_count(white),
                  position_is_over(now) ? "game over" : turn);
    return true;
}

static bool check_komi(Request *request) {
    return is_number(request->arguments[0]) || refuse(request, "syntax error");
}

// Seconds or moves. Less than none is none, as when a clock has run out.
static double amount_of(const char *word) {
    const double most = 1e6, amount = strtod(word, NULL);
    return MIN(MAX(amount, 0), most);
}

static bool run_time_settings(Request *request) {
    const char *const *words = request->arguments;
    if (!is_number(words[0]) || !is_number(words[1]) || !is_number(words[2]))
        return refuse(request, "syntax error");
    GtpClock *clocks = request->server->clocks;
    clocks[BLACK] = clocks[WHITE] =
        gtp_clock_of(amount_of(words[0]), amount_of(words[1]), (int)amount_of(words[2]));
    return true;
}

// KataGo's command, of which only the form with increments is taken.
static bool run_fischer_settings(Request *request) {
    const char *const *words = request->arguments;
    if (strcasecmp(words[0], "fischer") != 0 || !is_number(words[1]) || !is_number(words[2]))
        return refuse(request, "syntax error");
    GtpClock clock = gtp_clock_of(amount_of(words[1]), 0, 0);
    clock.increment = amount_of(words[2]);
    request->server->clocks[BLACK] = request->server->clocks[WHITE] = clock;
    return true;
}

static bool run_time_left(Request *request) {
    const char *const *words = request->arguments;
    Colour colour;
    if (!parse_colour(words[0], &colour) || !is_number(words[1]) || !is_number(words[2]))
        return refuse(request, "syntax error");
    gtp_clock_correct(&request->server->clocks[colour], amount_of(words[1]),
                      (int)amount_of(words[2]));
    return true;
}

static bool check_set_game(Request *request) {
    return strcasecmp(request->arguments[0], "Othello") == 0 || refuse(request, "unsupported game");
}

static bool run_quit(Request *request) {
    request->server->done = true;
    return true;
}

static bool run_known_command(Request *request);
static bool run_list_commands(Request *request);

static const GtpCommand COMMANDS[] = {
    {"protocol_version", 0, .answer = "2"},
    {"name", 0, .answer = "flipfarm"},
    {"version", 0, .answer = FLIPFARM_VERSION},
    {"known_command", 1, .run = run_known_command},
    {"list_commands", 0, .run = run_list_commands},
    {"quit", 0, .run = run_quit},
    {"boardsize", 1, .run = run_boardsize},
    {"clear_board", 0, .run = run_clear_board},
    {"komi", 1, .run = check_komi},
    {"play", 2, .run = run_play, .needs_position = true},
    {"genmove", 1, .run = run_genmove, .needs_position = true},
    {"reg_genmove", 1, .run = run_reg_genmove, .needs_position = true},
    {"undo", 0, .run = run_undo, .needs_position = true},
    {"showboard", 0, .run = run_showboard, .needs_position = true},
    {"final_score", 0, .run = run_final_score, .needs_position = true},
    {"time_settings", 3, .run = run_time_settings},
    {"kata-time_settings", 3, .run = run_fischer_settings},
    {"time_left", 3, .run = run_time_left},
    // Front ends for several games ask with these which one an engine plays.
    {"list_games", 0, .answer = "Othello"},
    {"set_game", 1, .run = check_set_game},
};

static const GtpCommand *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (strcasecmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    return NULL;
}

static bool run_known_command(Request *request) {
    buffer_printf(&request->text, "%s", find_command(request->arguments[0]) ? "true" : "false");
    return true;
}

static bool run_list_commands(Request *request) {
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        buffer_printf(&request->text, "%s%s", i ? "\n" : "", COMMANDS[i].name);
    return true;
}

static bool dispatch(Request *request, const char *const *words, int count) {
    if (request->server->too_long)
        return refuse(request, "line too long");
    const GtpCommand *command = count ? find_command(words[0]) : NULL;
    if (!command)
        return refuse(request, "unknown command");
    if (count - 1 != command->arguments)
        return refuse(request, "syntax error");
    if (command->needs_position && request->server->stale)
        return refuse(request, "the position was refused; send clear_board, then the moves");
    request->arguments = words + 1;
    if (command->run)
        return command->run(request);
    buffer_printf(&request->text, "%s", command->answer);
    return true;
}

static int split_line(char *line, const char **words) {
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    int count = 0;
    char *rest;
    for (char *word = strtok_r(line, " \t", &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    return count;
}

static void answer_line(GtpServer *server, Buffer *reply) {
    bool has_position = line_holds_position(server->line);
    const char *words[MAX_WORDS];
    int count = split_line(server->line, words);
    if (!count && !server->too_long)
        return;
    int ids = count && is_whole_number(words[0]) ? 1 : 0;
    Request request = {.server = server};
    bool success = dispatch(&request, words + ids, count - ids);
    if (!success && (has_position || (count > ids && strcasecmp(words[ids], "loadsgf") == 0)))
        server->stale = true;
    buffer_printf(reply, "%c%s %s\n\n", success ? '=' : '?', ids ? words[0] : "",
                  buffer_text(&request.text));
    buffer_free(&request.text);
}

void gtp_server_init(GtpServer *server, GtpEngine engine, int size) {
    *server = (GtpServer){.engine = engine, .game = game_start(size)};
}

void gtp_server_feed(GtpServer *server, char byte, Buffer *reply) {
    if (server->done)
        return;
    if (byte == '\n') {
        server->line[server->length] = 0;
        answer_line(server, reply);
        server->length = 0;
        server->in_comment = server->too_long = false;
        return;
    }
    server->in_comment |= byte == '#';
    if (server->in_comment || (iscntrl((unsigned char)byte) && byte != '\t'))
        return;
    if (server->length < GTP_MAX_LINE)
        server->line[server->length++] = byte;
    else
        server->too_long = true;
}
