#include "farm/servers/nboard_server.h"

#include <string.h>

#include "base/memory.h"
#include "tests/support/suite.h"

#define BEFORE_PASS "set game (;B[d3]W[c3]B[b3]W[b2]B[f5]W[a3]B[a1]"
#define ANSWER(move) "status Thinking\nstatus\n=== " move "\n"
#define HINTS(lines) "status Analysing\n" lines "status\n"
#define STALE(command)                                                                             \
    "status Refused " command ": the last game or move was refused; set a game first\n"
#define UNKNOWN "status Refused a position in an unknown command; send 'set game GGF'\n"

// Likes low squares. Depth 2 cuts its searches short, 3 takes its values away, 4 makes them exact,
// and 5 gives them lines.
typedef struct {
    int depth;
    Buffer said;
    GameClock clock; // of its last move; -1 seconds for none
} Fake;

static int choose(void *context, const Position *position, const GameClock *clock) {
    ((Fake *)context)->clock = clock ? *clock : (GameClock){.left = -1};
    return ((Fake *)context)->depth == 2 ? -1 : bits_first(position_moves(position));
}

static Line lowest_line(Position position, int move, int length) {
    Line line = {0};
    for (; line.length < length && position_moves(&position); line.length++) {
        move = line.length ? bits_first(position_moves(&position)) : move;
        line.moves[line.length] = (uint8_t)move;
        position_play(&position, move);
    }
    return line;
}

static bool rank(void *context, const Position *position, Inquiry inquiry, Analysis *analysis) {
    int depth = ((Fake *)context)->depth;
    analysis->count = 0;
    for (uint64_t moves = position_moves(position); moves && depth != 3; moves &= moves - 1) {
        int length = depth == 5 && analysis->count < inquiry.lines ? 3 : 1;
        analysis->moves[analysis->count] =
            (MoveValue){bits_first(moves), (float)(2 - 2 * analysis->count), depth == 4,
                        lowest_line(*position, bits_first(moves), length)};
        analysis->count++;
    }
    return depth != 2;
}

static void set_depth(void *context, int depth) {
    ((Fake *)context)->depth = depth;
}

static bool check_game(void *context, const Game *game, Error *error) {
    (void)context;
    return game->now.size != 6 || error_set(error, ERROR_INPUT, "not 6x6");
}

static void say(void *context, const char *line) {
    buffer_printf(&((Fake *)context)->said, "%s\n", line);
}

// Input, and all of the output.
static const char *const SESSIONS[][2] = {
    {"nboard 2\nping 7\nlearn\n", "set myname flipfarm\npong 7\nlearned\n"},
    {"\nset contempt 0\ngoodbye\nset\n", ""},
    {"go\ngo\n", ANSWER("D3") ANSWER("D3")},
    {" Move\tf5/-1.50/0.2 \r\nGO\r\n", ANSWER("F4")},
    {BEFORE_PASS "W[c1];)\ngo\nmove PA\ngo\n", ANSWER("PA") ANSWER("E3")},
    {BEFORE_PASS "W[c1]B[PA//1];)\ngo\n", ANSWER("E3")},
    {BEFORE_PASS ";)\nmove C1\ngo\nhint 3\n", ANSWER("PA") HINTS("search PAE3 -2.00 0 1\n")},
    {BEFORE_PASS ";)\nmove C1\nmove F6\nping 1\n", "pong 1\n"},
    {"set game (;BO[4 O*-- ---- ---- ---- *];)\ngo\nmove pa\ngo\n", ANSWER("PA") ANSWER("C1")},
    {"set game (;BO[4 O*-- ---- ---- ---- O ];)\ngo\nmove c1\ngo\nhint 1\n",
     ANSWER("C1") ANSWER("PA") HINTS("")},
    {"hint 2\n", HINTS("search D3 2.00 0 1\nsearch C4 0.00 0 1\n")},
    {"set depth 5\nhint 1\n", HINTS("search D3C3B3 2.00 0 1\n")},
    {"set game (;BO[4 O*-- ---- O*-- ---- O];)\ndepth 5\nhint 1\n",
     HINTS("search C1PAC3 2.00 0 1\n")},
    {"set depth 4\nhint 1\n", HINTS("search D3 2.00 0 100%\n")},
    {"set depth 3\nhint 2\n", HINTS("search D3 0.00 0 0 this player has no values\n")},
    {"set depth 2\ngo\nhint 1\n", "status Thinking\nstatus\n" HINTS("")},
    {"game (;B[f5];)\ndepth 4\nhint 1\n", HINTS("search F4 2.00 0 100%\n")},
    {"\xef\xbb\xbfmove f5\n F4/1.0\ngo\n", ANSWER("C3")},
    {"move a1\nmove f5\ngo\n",
     "status Refused move: 'a1' is not legal here\n" STALE("move") STALE("go")},
    {"move PA\nhint 1\n", "status Refused move: 'PA' is not legal here\n" STALE("hint")},
    {"move \033c\nanalyze\n", "status Refused move: '?c' is not legal here\n" STALE("analyze")},
    {"move f5\nset game (;TY[6];)\ngo\nping 1\nset game (;B[f5];)\ngo\n",
     "status Refused set game: not 6x6\n" STALE("go") "pong 1\n" ANSWER("F4")},
    {"set position (;B[f5];)\ngo\n", UNKNOWN STALE("go")},
    {"setboard ---- -O*- -*O- ---- *\ngo\n", UNKNOWN STALE("go")},
    {"move f5\nanalyze\n", HINTS("analysis 1 2.00\nanalysis 0 2.00\n")},
    {"set game (;BO[4 O*-- ---- ---- ---- *];)\nanalyze\nmove PA\nanalyze\nmove c1\nanalyze\n",
     HINTS("analysis 0 -2.00\n") HINTS("analysis 1 2.00\nanalysis 0 -2.00\n")
         HINTS("analysis 2 -16.00\nanalysis 1 2.00\nanalysis 0 -2.00\n")},
    {"set depth 2\nanalyze\n", HINTS("")},
    {"set depth 3\nanalyze\n",
     "status Analysing\nstatus This player has values only in the endgame\n"},
};

static Fake serve(const char *lines) {
    Fake fake = {0};
    NboardServer server =
        nboard_server_make((NboardEngine){choose, rank, set_depth, check_game, say, &fake}, 8);
    for (const char *line = lines; *line; line = strchr(line, '\n') + 1)
        nboard_server_handle(&server, line, strcspn(line, "\n"));
    return fake;
}

START_TEST(answers_each_session) {
    Fake fake = serve(SESSIONS[_i][0]);
    ck_assert_str_eq(buffer_text(&fake.said), SESSIONS[_i][1]);
    buffer_free(&fake.said);
}
END_TEST

static const struct {
    const char *input;
    double left, increment;
} CLOCKS[] = {
    {"go\n", -1, 0},
    {"set game (;TI[0];)\ngo\n", -1, 0},
    {"set game (;TI[0/0:02];)\ngo\n", 2, 2},
    {"set game (;TI[15:00//02:00];)\ngo\n", 900, 0},
    {"set game (;TI[1:00:00/5]B[f5//10]W[d6/-1/2.5];)\ngo\n", 3595, 5},
    {"set game (;TB[60]TW[30]B[f5//10];)\ngo\n", 30, 0},
    {"set game (;TI[60];)\nmove F5/0/1:00.5\nmove D6\ngo\n", -0.5, 0},
    {"set game (;TI[0:02/0:02]B[f5]W[d6]B[c3]W[d3];)\ngo\n", 2, 2},
    {"set game (;TI[60]B[d3]W[c3//1]B[b3]W[b2//2]B[f5]W[a3]B[a1]W[c1//4]B[PA//9];)\ngo\n", 53, 0},
    {"set game (;TI[60];)\nset game (;B[f5];)\ngo\n", -1, 0},
};

START_TEST(the_mover_gets_its_clock) {
    Fake fake = serve(CLOCKS[_i].input);
    ck_assert_double_eq(fake.clock.left, CLOCKS[_i].left);
    ck_assert_double_eq(fake.clock.increment, CLOCKS[_i].increment);
    buffer_free(&fake.said);
}
END_TEST

START_TEST(its_own_timing_stands_in_for_times_that_the_gui_leaves_out) {
    Game before = game_start(8), game = before;
    ck_assert(game_play(&game, 37) && game_play(&game, 43));
    NboardClock clock = {.thought = {7}};
    nboard_clock_set(&clock, "(;TI[60]B[f5]W[d6];)", &game, &before);
    GameClock reading;
    ck_assert(nboard_clock_read(&clock, &game, &reading) && reading.left == 53);
}
END_TEST

static bool has_ping(const char *input) {
    return nboard_has_ping(input, strlen(input));
}

START_TEST(only_a_whole_ping_line_counts) {
    ck_assert(has_ping("ping 1\n") && has_ping("go\r\n ping 2\r\nhint"));
    ck_assert(!has_ping("") && !has_ping("go\nping 1") && !has_ping("pinged\nno ping 1\n"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, answers_each_session, 0, COUNT_OF(SESSIONS));
    tcase_add_loop_test(tests, the_mover_gets_its_clock, 0, COUNT_OF(CLOCKS));
    tcase_add_test(tests, its_own_timing_stands_in_for_times_that_the_gui_leaves_out);
    tcase_add_test(tests, only_a_whole_ping_line_counts);
}
