// NBoard: commands to our server, and an engine's replies to our client.
#include <ctype.h>

#include "farm/servers/nboard_server.h"
#include "tests/fuzz/support/games.h"
#include "tests/fuzz/support/replies.h"

enum { SERVER, CLIENT, CLIENT_ON_CLOCK, PARSERS };

static int choose(void *context, const Position *position, const GameClock *clock) {
    (void)context;
    REQUIRE(!clock || game_clock_allow(*clock, SQUARES).most < 1e9);
    REQUIRE(position_moves(position));
    return bits_first(position_moves(position));
}

// Only Black has values.
static bool rank(void *context, const Position *position, Inquiry inquiry, Analysis *analysis) {
    REQUIRE(inquiry.wanted.best >= 1 && inquiry.wanted.best <= MAX_MOVES);
    int move = choose(context, position, NULL);
    analysis->count = position->mover == BLACK;
    analysis->moves[0] = (MoveValue){move, 2, position->size == 4, {1, {(uint8_t)move}}};
    return true;
}

static void set_depth(void *context, int depth) {
    (void)context;
    REQUIRE(depth >= 1 && depth <= MAX_NBOARD_DEPTH);
}

static bool check_game(void *context, const Game *game, Error *error) {
    (void)context;
    require_legal(game);
    return game->now.size != 6 || error_set(error, ERROR_INPUT, "not on 6x6");
}

static void say(void *context, const char *line) {
    (void)context;
    for (; *line; line++)
        REQUIRE(!iscntrl((unsigned char)*line));
}

static void serve(Reader input) {
    NboardEngine engine = {choose, rank, set_depth, check_game, say, NULL};
    NboardServer server = nboard_server_make(engine, 8);
    bool has_ping = nboard_has_ping((const char *)input.data, input.left);
    REQUIRE(!has_ping || memchr(input.data, '\n', input.left));
    while (input.left > 0 && !server.done) {
        const uint8_t *end = memchr(input.data, '\n', input.left);
        size_t length = end ? (size_t)(end - input.data) : input.left;
        nboard_server_handle(&server, (const char *)input.data, length);
        reader_take(&input, length + (end != NULL));
    }
    require_legal(&server.game);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    if (parser == SERVER)
        serve(input);
    else
        replies_parse(input, PLAYER_NBOARD, 8, parser == CLIENT_ON_CLOCK ? 90 : 0);
}

static void seed(void) {
    seed_text(SERVER, "nboard 2\r\nset depth 4\nset game (;TI[5:00/2]B[f5//1]W[d6];)\nhint 2\n"
                      "move C3/0.5/1\nhint 1\ngo\nanalyze\nping 1\nlearn\nquit\n");
    seed_text(SERVER, "set game (;BO[4 OX-- ---- ---- --XO *];)\ngo\nhint 1\nmove PA\nmove c1\n");
    seed_text(CLIENT, "set myname x\npong 2\npong 4\nstatus\n=== F5/1.0/0.1\npong 7\n=== d6 0 0\n");
    seed_text(CLIENT_ON_CLOCK, "pong 1\npong 2\npong 4\n=== PA\n");
}

const FuzzTarget TARGET = {
    parse, seed,
    "set game (;|;)\n|BO[4 |B[|W[PA]|TY[4]|TW[1:|move |go\n|analyze\n|hint 9\n|ping |pong |=== ",
    1000};
