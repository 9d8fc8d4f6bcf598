// GTP: commands to our server, and an engine's replies to our client.
#include "engine/formats/notation.h"
#include "farm/servers/gtp_server.h"
#include "tests/fuzz/support/games.h"
#include "tests/fuzz/support/replies.h"

enum { SERVER, CLIENT, CLIENT_ON_CLOCK, PARSERS };

static int choose(void *context, const Game *game, const GameClock *clock) {
    (void)context;
    REQUIRE(!clock || game_clock_allow(*clock, SQUARES).most < 1e7);
    REQUIRE(position_moves(&game->now));
    return bits_first(position_moves(&game->now));
}

static bool plays_on(void *context, int size) {
    (void)context;
    REQUIRE(size_is_valid(size));
    return size != 6;
}

static void serve(Reader input) {
    GtpServer server;
    gtp_server_init(&server, (GtpEngine){choose, plays_on, NULL}, 8);
    Buffer reply = {0};
    while (input.left > 0) {
        gtp_server_feed(&server, (char)reader_u8(&input), &reply);
        if (reply.size == 0)
            continue;
        const char *text = buffer_text(&reply);
        REQUIRE(strchr("=?", text[0]) && strstr(text, "\n\n") == text + reply.size - 2);
        buffer_clear(&reply);
    }
    require_legal(&server.game);
    buffer_free(&reply);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    if (parser == SERVER)
        serve(input);
    else
        replies_parse(input, PLAYER_GTP, 4, parser == CLIENT_ON_CLOCK ? 1 : 0);
}

static void seed(void) {
    seed_text(SERVER, "\xef\xbb\xbf"
                      "1 name # hello\r\nknown_command undo\nlist_commands\nkomi 0.5\n"
                      "time_settings 0 1 1\ntime_left b 1 1\nset_game Othello\nplay B F5\n"
                      "reg_genmove white\nundo\nshowboard\nclear_board\nquit\n");
    Buffer commands = {0}, replies = {0};
    buffer_printf(&commands, "boardsize 4\n");
    buffer_printf(&replies, "=\n\n= \r\n\n");
    Game game = random_game(4, SQUARES);
    for (int ply = 0; ply < game.length; ply++) {
        buffer_printf(&commands, "genmove %c\n", "bw"[ply % 2]);
        buffer_printf(&replies, "= %s\n\n", square_text(game.moves[ply], 4).text);
    }
    buffer_printf(&commands, "play b pass\nfinal_score\n");
    seed_add(SERVER, commands.data, commands.size);
    seed_add(CLIENT, replies.data, replies.size);
    seed_text(CLIENT_ON_CLOCK, "=\n\n=\n\n= Edax\n\n? unknown\nmore\n\n=\n\n= resign\n\n");
    buffer_clear(&commands);
    put_repeated(&commands, reader_of("12 ", 3), GTP_MAX_LINE + 1);
    buffer_put_u8(&commands, '\n');
    seed_add(SERVER, commands.data, commands.size);
    buffer_free(&commands);
    buffer_free(&replies);
}

const FuzzTarget TARGET = {parse, seed,
                           "genmove b\n|genmove w\n|play w pass\n|undo\n|boardsize |showboard\n|"
                           "final_score\n|=\n\n|? |pass|nan",
                           GTP_MAX_LINE + 100};
