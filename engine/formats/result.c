#include "engine/formats/result.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/notation.h"

static const double ROUNDING = 0.011; // servers write two decimals

static int sign(double value) {
    return (value > 0) - (value < 0);
}

static Score score_of_discs(double black, double white) {
    return (Score){.kind = SCORE_DISCS, .margin = black - white, .discs = {black, white}};
}

static bool parse_pair(const char *text, Score *score) {
    *score = (Score){0};
    if (!text[strspn(text, "*? ")] || strcmp(text, "0-0") == 0)
        return true;
    if (strcmp(text, "1/2-1/2") == 0 || strcmp(text, "½-½") == 0) {
        score->kind = SCORE_WINNER;
        return true;
    }
    char *end;
    double black = strtod(text, &end);
    const char *dash = skip_spaces(end);
    if (end == text || (*dash != '-' && *dash != ':'))
        return false;
    double white = strtod(dash + 1, &end);
    *score = score_of_discs(black, white);
    if (black + white == 1)
        score->kind = SCORE_WINNER;
    else if (black != floor(black) || white != floor(white) || fabs(black - white) > SQUARES)
        score->kind = SCORE_MARGIN; // these count no discs
    return end != dash + 1 && !*skip_spaces(end) && black >= 0 && white >= 0 &&
           black + white <= 2 * SQUARES;
}

// What follows "B+" or "W+": a margin, a reason, or nothing.
static bool parse_win(const char *text, int winner, Score *score) {
    *score = (Score){.kind = SCORE_WINNER, .margin = winner};
    int reason = tolower((unsigned char)*text);
    if (reason == 'r' || reason == 'f' || reason == 't')
        score->ending = reason == 't' ? ENDING_TIMEOUT : ENDING_RESIGNED;
    if (!*text || score->ending != ENDING_PLAYED)
        return true;
    double margin = number_parse(text);
    *score = (Score){.kind = SCORE_MARGIN, .margin = winner * margin};
    return margin >= 0 && margin <= 2 * SQUARES;
}

static bool parse_any(const char *text, Score *score) {
    static const struct {
        const char *word;
        int winner;
    } WORDS[] = {{"b", 1},  {"black", 1},  {"black wins", 1},  {"d", 0},  {"draw", 0},
                 {"w", -1}, {"white", -1}, {"white wins", -1}, {"tie", 0}};
    if (parse_pair(strcasecmp(text, "void") == 0 ? "" : text, score))
        return true;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        size_t length = strlen(WORDS[i].word);
        *score = (Score){.kind = SCORE_WINNER, .margin = WORDS[i].winner};
        if (strncasecmp(text, WORDS[i].word, length) != 0)
            continue;
        if (text[length] == '+' && WORDS[i].winner != 0)
            return parse_win(text + length + 1, WORDS[i].winner, score);
        if (!text[length])
            return true;
    }
    *score = (Score){.kind = SCORE_MARGIN, .margin = number_parse(text)};
    return fabs(score->margin) <= 2 * SQUARES;
}

static bool parse_plain(const char *text, bool (*parse)(const char *, Score *), Score *score) {
    Buffer plain = {0};
    notation_put_plain(&plain, skip_spaces(text), SIZE_MAX);
    while (plain.size > 0 && isspace(plain.data[plain.size - 1]))
        plain.data[--plain.size] = 0;
    bool ok = parse(buffer_text(&plain), score);
    buffer_free(&plain);
    return ok;
}

bool score_parse_pair(const char *text, Score *score) {
    return parse_plain(text, parse_pair, score);
}

bool score_parse(const char *text, Score *score) {
    return parse_plain(text, parse_any, score);
}

static bool record(Number *number, double value) {
    bool agrees = !number->known || number->value == value;
    *number = (Number){true, value};
    return agrees;
}

bool score_record(Score score, TaggedGame *game) {
    if (score.ending != ENDING_PLAYED)
        game->ending = score.ending;
    if (score.kind == SCORE_WINNER)
        return record(&game->winner, sign(score.margin));
    if (score.kind == SCORE_MARGIN)
        return record(&game->result, score.margin);
    return score.kind == SCORE_NONE ||
           (record(&game->numbers[NUMBER_BLACK_DISCS], score.discs[BLACK]) &&
            record(&game->numbers[NUMBER_WHITE_DISCS], score.discs[WHITE]));
}

static int area_of(const TaggedGame *game) {
    return game->game.start.size * game->game.start.size;
}

static double komi_of(const TaggedGame *game) {
    return game->numbers[NUMBER_KOMI].value;
}

static bool is_played_out(const TaggedGame *game) {
    return game->ending == ENDING_PLAYED && position_is_over(&game->game.now);
}

// On the last board, without the empty squares.
static Score discs_on_board(const TaggedGame *game) {
    const Position *end = &game->game.now;
    return score_of_discs(bits_count(position_discs(end, BLACK)),
                          bits_count(position_discs(end, WHITE)));
}

// Servers differ on the sign of komi.
static bool margins_agree(const TaggedGame *game, double a, double b) {
    double gap = fabs(a - b);
    return gap < ROUNDING || fabs(gap - fabs(komi_of(game))) < ROUNDING;
}

static bool refuse_result(const TaggedGame *game, double result, Error *error) {
    Score board = discs_on_board(game);
    return error_set(error, ERROR_INPUT,
                     "the recorded result is %+g for Black, but move %d ends the game at %g-%g, "
                     "which is %+d; correct the result or the moves",
                     result, game->game.length, board.discs[BLACK], board.discs[WHITE],
                     position_margin(&game->game.now, BLACK));
}

// Servers give a resignation 64 discs on a board of any size.
static int most_discs(const TaggedGame *game) {
    return game->ending == ENDING_PLAYED ? area_of(game) : SQUARES;
}

static bool check_margin(const TaggedGame *game, double margin, Error *error) {
    if (is_played_out(game))
        return margins_agree(game, margin, position_margin(&game->game.now, BLACK)) ||
               margins_agree(game, margin, discs_on_board(game).margin) ||
               refuse_result(game, margin, error);
    return fabs(margin) <= most_discs(game) + fabs(komi_of(game)) + ROUNDING ||
           error_set(error, ERROR_INPUT,
                     "the recorded result is %+g for Black, but the board has %d squares; correct "
                     "the result",
                     margin, area_of(game));
}

bool score_confirm(double number, const TaggedGame *game, Error *error) {
    if (!is_played_out(game))
        return true;
    int margin = position_margin(&game->game.now, BLACK);
    return number == sign(margin) || number == discs_on_board(game).discs[BLACK] ||
           2 * number == area_of(game) + margin || check_margin(game, number, error);
}

static bool check_discs(const TaggedGame *game, Score score, Error *error) {
    if (!check_margin(game, score.margin, error))
        return false;
    Score board = discs_on_board(game);
    double total = score.discs[BLACK] + score.discs[WHITE];
    if (!is_played_out(game))
        return (score.discs[WHITE] >= 0 && total <= most_discs(game)) ||
               error_set(error, ERROR_INPUT,
                         "the recorded score is %g-%g, but the board has %d squares; correct it",
                         score.discs[BLACK], score.discs[WHITE], area_of(game));
    return total == area_of(game) || total == board.discs[BLACK] + board.discs[WHITE] ||
           error_set(error, ERROR_INPUT,
                     "the recorded score is %g-%g, but move %d ends the game at %g-%g; correct the "
                     "score or the moves",
                     score.discs[BLACK], score.discs[WHITE], game->game.length, board.discs[BLACK],
                     board.discs[WHITE]);
}

static bool refuse_records(Error *error) {
    return error_set(error, ERROR_INPUT,
                     "the recorded winner, margin and discs do not agree; correct one of them");
}

static bool settle_discs(TaggedGame *game, Error *error) {
    Number *black = &game->numbers[NUMBER_BLACK_DISCS];
    Number *white = &game->numbers[NUMBER_WHITE_DISCS];
    if (!black->known)
        return true;
    if (white->known && black->value + white->value <= 1) { // points, or no score
        if (black->value != white->value)
            record(&game->winner, black->value - white->value);
        *black = *white = (Number){0};
        return true;
    }
    Score board = discs_on_board(game);
    bool played_out = is_played_out(game);
    if (!white->known)
        record(white, played_out && black->value == board.discs[BLACK] && board.margin >= 0
                          ? board.discs[WHITE]
                          : area_of(game) - black->value);
    Score score = score_of_discs(black->value, white->value);
    if (!check_discs(game, score, error))
        return false;
    if (played_out || black->value + white->value == area_of(game))
        *black = *white = (Number){0};
    if (game->result.known)
        return played_out || margins_agree(game, game->result.value, score.margin) ||
               refuse_records(error);
    bool lacks_komi = played_out && (score.margin == board.margin ||
                                     score.margin == position_margin(&game->game.now, BLACK));
    return record(&game->result, score.margin - (lacks_komi ? komi_of(game) : 0));
}

// A winner without a score has the board's margin, or, as on servers, all discs if play stopped.
static bool settle_winner(TaggedGame *game, Error *error) {
    if (!game->winner.known)
        return true;
    int winner = sign(game->winner.value);
    const Position *end = &game->game.now;
    int margin = position_margin(end, BLACK);
    bool fits_board = position_is_over(end) &&
                      (winner == sign(margin) || winner == sign(margin - komi_of(game)) ||
                       winner == sign(margin + komi_of(game)));
    if (is_played_out(game))
        return fits_board ||
               error_set(error, ERROR_INPUT,
                         "the recorded winner is wrong: move %d ends the game at %+d for Black; "
                         "correct the result or the moves",
                         game->game.length, margin);
    if (game->result.known)
        return winner == sign(game->result.value) || refuse_records(error);
    if (game->ending == ENDING_PLAYED)
        game->ending = winner ? ENDING_RESIGNED : ENDING_AGREED;
    return record(&game->result, fits_board ? margin : winner * area_of(game));
}

bool result_settle(TaggedGame *game, Error *error) {
    if (game->result.value == EDAX_NO_SCORE)
        game->result = (Number){0};
    return settle_discs(game, error) && settle_winner(game, error) &&
           (!game->result.known || check_margin(game, game->result.value, error));
}

Number tagged_game_result(const TaggedGame *game) {
    if (game->result.known || !position_is_over(&game->game.now))
        return game->result;
    return (Number){true, position_margin(&game->game.now, BLACK) - komi_of(game)};
}

Score result_as_pair(const TaggedGame *game) {
    Number result = tagged_game_result(game);
    const Number *black = &game->numbers[NUMBER_BLACK_DISCS];
    double margin = result.value;
    if (!result.known)
        return (Score){.kind = SCORE_NONE};
    if (is_played_out(game)) {
        margin = position_margin(&game->game.now, BLACK);
        if (!margins_agree(game, result.value, margin))
            return discs_on_board(game);
    } else if (black->known) {
        return score_of_discs(black->value, game->numbers[NUMBER_WHITE_DISCS].value);
    }
    if (fabs(margin) > area_of(game) || fmod(margin, 2) != 0)
        return (Score){.kind = SCORE_WINNER, .margin = sign(margin)};
    return score_of_discs((area_of(game) + margin) / 2, (area_of(game) - margin) / 2);
}
