#include "engine/formats/txt.h"

#include <ctype.h>

#include "base/memory.h"
#include "engine/formats/move_line.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"

// The lines of one game so far.
typedef struct {
    Buffer *moves;
    Game *game;
    bool legal;
    int lines;
    size_t unclear; // a line that may as well start a game, or 0
} Joined;

static int count_numbers(const char *moves) {
    int count = 0;
    for (const char *at = moves; *at; at++)
        count += isdigit((unsigned char)*at) && (at == moves || !isalnum((unsigned char)at[-1]));
    return count;
}

// What the lines that are numbered above 1 make, from one of them on.
typedef struct {
    int lines;
    int games;     // lines that are legal from the start
    bool one_game; // together they are legal after the moves above
    bool end_it;   // and finish that game
} NumberedLines;

static NumberedLines try_numbered_lines(InputFile *input, const Joined *joined, MoveLine line) {
    NumberedLines found = {0};
    Buffer plain = {0};
    Buffer text = {0};
    Error ignored;
    Game game = *joined->game;
    size_t offset = 0;
    buffer_put(&text, joined->moves->data, joined->moves->size);
    while (line.number > 1 && found.lines < SQUARES) {
        size_t above = text.size;
        move_line_put(&text, &line);
        found.lines++;
        found.games += moves_replay(buffer_text(&text) + above, &game, &ignored);
        const char *next = input_peek(input, &offset);
        while (next && text_is_idle(next))
            next = input_peek(input, &offset);
        line = move_line_split(next ? next : "", &plain);
    }
    found.one_game = moves_replay(buffer_text(&text), &game, &ignored);
    found.end_it = position_is_over(&game.now);
    buffer_free(&plain);
    buffer_free(&text);
    return found;
}

// Whether the number of a line counts moves, and not the games of a list. "2." after two moves may
// do either, so the lines below decide; where they hold a mistake, most of them do.
static bool counts_moves(InputFile *input, Joined *joined, const MoveLine *line) {
    int played = joined->game->length;
    bool is_next =
        line->number == played + 1 || (played % 2 == 0 && line->number == played / 2 + 1);
    if (!joined->legal || !is_next || strtol(buffer_text(joined->moves), NULL, 10) > 1)
        return false;
    NumberedLines below = try_numbered_lines(input, joined, *line);
    if (!below.one_game)
        return below.games < below.lines / 2;
    if (below.games < below.lines || below.end_it)
        return true;
    joined->unclear = line->spaced ? input->lines : 0; // "2. e6f4" is no pair of moves
    return line->spaced;
}

// Whether a line goes on with the game above it. Move numbers decide where the game has them.
// Otherwise its moves must be legal there, and if they would also start a game, more must speak
// for it.
static bool goes_on(InputFile *input, Joined *joined, const MoveLine *line, bool after_gap) {
    const char *moves = buffer_text(joined->moves);
    if (!line->first || line->number == 1 || move_line_has_head(line))
        return false;
    bool numbered = count_numbers(moves) >= 2;
    const char *last_word = strrchr(moves, ' ');
    if ((numbered && line->number > 1) || text_is_move_number(last_word))
        return true;
    if (line->number > 1 && game_has_standard_start(joined->game))
        return counts_moves(input, joined, line);
    const Position *now = &joined->game->now;
    int first = square_parse((char[]){line->first[0], line->first[1], 0}, now->size);
    if (!joined->legal || (after_gap && line->number == 0) || first < 0 ||
        (first != PASS && !(position_moves(now) & square_bit(first))))
        return false;
    Error ignored;
    Game longer = *joined->game;
    Game alone = game_start(now->size);
    Buffer text = {0};
    buffer_put(&text, moves, joined->moves->size);
    move_line_put(&text, line);
    bool fits = moves_replay(buffer_text(&text), &longer, &ignored);
    bool starts =
        fits && transcript_play(buffer_text(&text) + joined->moves->size, &alone, &ignored);
    buffer_free(&text);
    return fits && (!starts || numbered || joined->lines > 1 || position_is_over(&longer.now));
}

static bool has_name_first(const char *text, Buffer *plain) {
    MoveLine line = move_line_split(text, plain);
    return move_line_has_name(&line);
}

// A name and one move read like a title, unless the lines below have that form too.
static bool starts_named_list(InputFile *input) {
    if (input->games > 0 || !has_name_first(input->rest, &input->word))
        return false;
    MoveLine line = move_line_split(input->rest, &input->word);
    size_t offset = 0;
    const char *next = move_line_has_tail(&line) ? NULL : input_peek(input, &offset);
    return next && has_name_first(next, &input->word);
}

static ReadStatus next_record(InputFile *input, Error *error) {
    do {
        if (!input_advance(input, error))
            return READ_FAILED;
        if (!input->rest)
            return READ_END;
    } while (!starts_named_list(input) && title_skip(input));
    return READ_GAME;
}

// Plays `line` and those that go on from it. A fault is put at the first line that shows it.
static ReadStatus read_moves(InputFile *input, MoveLine line, TaggedGame *game, Error *error) {
    Joined joined = {.moves = &input->text, .game = &game->game};
    size_t start = input->line;
    size_t fault = 0;
    buffer_clear(joined.moves);
    for (bool more = true; more;) {
        size_t latest = input->lines;
        move_line_put(joined.moves, &line);
        if (++joined.lines > 1 && joined.moves->size > MAX_GAME_BYTES)
            return input_refuse_length(input, MAX_GAME_BYTES, "check its move numbers", error);
        bool ended = move_line_has_tail(&line);
        joined.legal = moves_replay(buffer_text(joined.moves), &game->game, error) &&
                       (!ended || move_line_parse_tail(&line, game, error));
        fault = joined.legal ? 0 : fault ? fault : latest;
        input->rest = NULL;
        if (ended || joined.lines > 2 * SQUARES)
            break;
        if (!input_advance(input, error))
            return READ_FAILED;
        if (!input->rest)
            break;
        line = move_line_split(input->rest, &input->word);
        Score score;
        if (!line.first && score_parse_pair(line.text, &score) && score_record(score, game))
            input->rest = NULL;
        more = goes_on(input, &joined, &line, input->lines > latest + 1);
    }
    if (joined.unclear) {
        input->line = joined.unclear;
        error_set(error, ERROR_INPUT,
                  "the line may go on with the game above or start another; write one game on one "
                  "line, or start each game with \"1.\"");
        return READ_BAD;
    }
    input->line = fault ? fault : start;
    return joined.legal ? READ_GAME : READ_BAD;
}

ReadStatus txt_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = next_record(input, error);
    if (status != READ_GAME)
        return status;
    MoveLine line = move_line_split(input->rest, &input->word);
    bool hidden = !line.first && text_comment_is_game(input->rest, input->size);
    input->rest = NULL;
    if (!move_line_parse_head(&line, game, &input->text, error))
        return READ_BAD;
    if (hidden && !game->is_position) {
        error_set(error, ERROR_INPUT,
                  "the line's moves are in a comment; remove the #, %% or // before them, or start "
                  "the line with #");
        return READ_BAD;
    }
    return game->is_position ? READ_GAME : read_moves(input, line, game, error);
}

ReadStatus obf_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = next_record(input, error);
    if (status != READ_GAME)
        return status;
    buffer_clear(&input->word);
    buffer_put(&input->word, input->rest, strcspn(input->rest, "#%"));
    input->rest = NULL;
    return text_parse_position(buffer_text(&input->word), game, error) ? READ_GAME : READ_BAD;
}

bool txt_is_position(const char *line) {
    Buffer text = {0};
    buffer_put(&text, line, strcspn(line, "#%"));
    Error ignored;
    ObfRecord record;
    bool ok = obf_parse(buffer_text(&text), &record, &ignored);
    buffer_free(&text);
    return ok;
}

void txt_format(const TaggedGame *game, Buffer *text) {
    transcript_format(&game->game, text);
    if (!tagged_game_has_fault(game))
        return;
    Score score = result_as_pair(game);
    bool has_moves = game->game.length > 0;
    if (!has_moves)
        buffer_printf(text, "# no moves");
    if (score.kind == SCORE_DISCS && !position_is_over(&game->game.now))
        buffer_printf(text, " %g-%g", score.discs[BLACK], score.discs[WHITE]);
    buffer_printf(text, " # %s", ending_name(game->ending));
}
