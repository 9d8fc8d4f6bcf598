#include "engine/formats/csv.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/memory.h"
#include "engine/formats/result.h"
#include "engine/formats/title.h"

// What a column holds, in the order in which the cells of a row are parsed.
enum {
    ROLE_NONE,
    ROLE_SIZE,
    ROLE_START,
    ROLE_TAGS,
    ROLE_NUMBERS = ROLE_TAGS + TAG_COUNT,
    ROLE_MOVES = ROLE_NUMBERS + NUMBER_COUNT,
    ROLE_ENDING,
    ROLE_WINNER,
    ROLE_RESULT,
    ROLE_MARGIN,
    ROLE_SCORE,
    ROLE_COUNT
};

// Besides the keys of JSON Lines and PGN. Of two columns in one role, the earlier name wins: beside
// a transcript, "moves" is a count.
static const struct {
    const char *name;
    int role;
} NAMES[] = {
    {"transcript", ROLE_MOVES},
    {"game_moves", ROLE_MOVES},
    {"move_list", ROLE_MOVES},
    {"move_sequence", ROLE_MOVES},
    {"kifu", ROLE_MOVES},
    {"moves", ROLE_MOVES},
    {"size", ROLE_SIZE},
    {"board_size", ROLE_SIZE},
    {"start", ROLE_START},
    {"fen", ROLE_START},
    {"board", ROLE_START},
    {"position", ROLE_START},
    {"ending", ROLE_ENDING},
    {"termination", ROLE_ENDING},
    {"winner", ROLE_WINNER},
    {"result", ROLE_RESULT},
    {"margin", ROLE_MARGIN},
    {"score", ROLE_SCORE},
    {"black_player", ROLE_TAGS + TAG_BLACK},
    {"white_player", ROLE_TAGS + TAG_WHITE},
    {"black_name", ROLE_TAGS + TAG_BLACK},
    {"white_name", ROLE_TAGS + TAG_WHITE},
    {"tournament", ROLE_TAGS + TAG_EVENT},
    {"black_score", ROLE_NUMBERS + NUMBER_BLACK_DISCS},
    {"white_score", ROLE_NUMBERS + NUMBER_WHITE_DISCS},
};

typedef struct {
    Buffer *cells; // each with its final zero
    int count;
    bool in_quotes;
    size_t cell_start;
} Row;

static void end_cell(Row *row, size_t keep) {
    Buffer *cells = row->cells;
    cells->size = keep;
    buffer_put_u8(cells, 0);
    row->cell_start = cells->size;
    row->count++;
}

// Adds a line. The row is complete unless a quote is left open. Spaces around cells are dropped.
static void put_line(Row *row, const char *text, char separator) {
    Buffer *cells = row->cells;
    size_t keep = cells->size; // up to the last character that is no space
    for (size_t length = 1; *text; text += length) {
        bool is_space = isspace((unsigned char)notation_character(text, &length));
        bool is_empty = cells->size == row->cell_start;
        if (*text == separator && !row->in_quotes) {
            end_cell(row, keep);
            keep = cells->size;
        } else if (*text == '"' && row->in_quotes && text[1] == '"') {
            buffer_put_u8(cells, '"');
            keep = cells->size;
            length = 2;
        } else if (*text == '"' && (row->in_quotes || is_empty)) {
            row->in_quotes = !row->in_quotes;
        } else if (!is_space || !is_empty) {
            buffer_put(cells, text, length);
            keep = is_space ? keep : cells->size;
        }
    }
    if (row->in_quotes)
        buffer_put_u8(cells, ' ');
    else
        end_cell(row, keep);
}

static const char *next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

// In any case, and whatever parts their words.
static bool same_name(const char *cell, const char *name) {
    for (size_t length = 1; *cell; cell += length) {
        int letter = tolower((unsigned char)notation_character(cell, &length));
        name += *name == '_';
        if (!strchr(" _-.*", letter) && (!*name || letter != tolower((unsigned char)*name++)))
            return false;
    }
    return !*name;
}

// A lower *rank is a better name for the role.
static int role_of(const char *cell, int *rank) {
    *rank = 0;
    for (int tag = 0; tag < TAG_COUNT; tag++)
        if (same_name(cell, tag_key((Tag)tag, KEY_JSON)) ||
            same_name(cell, tag_key((Tag)tag, KEY_PGN)))
            return ROLE_TAGS + tag;
    for (int tag = 0; tag < NUMBER_COUNT; tag++)
        if (same_name(cell, number_key((NumberTag)tag, KEY_JSON)))
            return ROLE_NUMBERS + tag;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        ++*rank;
        if (same_name(cell, NAMES[i].name))
            return NAMES[i].role;
    }
    return ROLE_NONE;
}

static bool assign_roles(const Row *row, Columns *columns) {
    int ranks[ROLE_COUNT] = {0};
    const char *cell = buffer_text(row->cells);
    memset(columns->of_role, 0, sizeof columns->of_role);
    columns->count = row->count;
    for (int column = 1; column <= row->count; column++, cell = next_cell(cell)) {
        int rank = 0;
        int role = role_of(cell, &rank);
        if (!columns->of_role[role] || rank < ranks[role]) {
            columns->of_role[role] = column;
            ranks[role] = rank;
        }
    }
    return columns->of_role[ROLE_MOVES] > 0;
}

// Past empty cells and quotes.
static const char *first_text(const char *line) {
    line = skip_spaces(line);
    return line + strspn(line, SPACES ",;\"");
}

// A header has two cells or more, and one of them names the moves.
static bool parse_header(const char *line, Columns *found) {
    _Static_assert(ROLE_COUNT <= COUNT_OF(found->of_role), "every role needs a place");
    const char *text = first_text(line);
    bool numbers_rows = text[0] == '#' && text[1] && strchr(",;\t|\"", text[1]);
    if (text_is_idle(text) && !numbers_rows)
        return false;
    Buffer cells = {0};
    Columns best = {.count = 1};
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (!strchr(line, *separator))
            continue;
        buffer_clear(&cells);
        Row row = {.cells = &cells};
        Columns columns = {.separator = *separator};
        put_line(&row, line, *separator);
        if (row.count > best.count && !row.in_quotes && assign_roles(&row, &columns))
            best = columns;
    }
    buffer_free(&cells);
    if (best.separator)
        *found = best;
    return best.separator;
}

bool csv_is_header(const char *line) {
    Columns columns;
    return parse_header(line, &columns);
}

static const char *cell_of(const Row *row, const Columns *columns, int role) {
    int column = columns->of_role[role];
    if (column == 0 || column > row->count)
        return "";
    const char *cell = buffer_text(row->cells);
    while (--column > 0)
        cell = next_cell(cell);
    return cell;
}

// How data sets mark a missing value.
static bool is_missing(const char *cell) {
    static const char *const MARKS[] = {"", "-", "NA", "N/A", "#N/A", "NaN", "null", "None"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (strcasecmp(cell, MARKS[i]) == 0)
            return true;
    return false;
}

// "start" and "board" also head a time of day, or the number of a table.
static bool resembles_board(const char *cell) {
    int slashes = 0;
    for (const char *at = cell; *at; at++)
        slashes += *at == '/';
    return obf_resembles(cell) || slashes > 2 || strlen(cell) >= SQUARES;
}

// A colour, 1 or -1 (or 2) for Black or White, 0 for a draw, or a player's name.
static bool parse_winner(const char *cell, const TaggedGame *game, Score *score) {
    bool is_black = strcasecmp(cell, game->tags[TAG_BLACK]) == 0;
    bool is_white = strcasecmp(cell, game->tags[TAG_WHITE]) == 0;
    *score = (Score){.kind = is_black == is_white ? SCORE_NONE : SCORE_WINNER,
                     .margin = is_black ? 1 : -1};
    if (is_black || is_white)
        return true;
    double code = number_parse(cell);
    if (isnan(code))
        return score_parse(cell, score);
    *score = (Score){.kind = SCORE_WINNER, .margin = code == 2 ? -1 : code};
    return code == 1 || code == 0 || code == -1 || code == 2;
}

// As a result, 1 and -1 name the winner, and 0.5 is a draw unless komi makes it a margin. 0 is a
// draw in some tables and White's win in others, which only the board can tell apart.
static bool decode_winner(Score *score, const TaggedGame *game, Error *error) {
    const Position *end = &game->game.now;
    double code = score->margin;
    if (code == 0 && !position_is_over(end))
        return error_set(error, ERROR_INPUT,
                         "the game is unfinished, so the result 0 may be a draw or White's win; "
                         "write draw or white, or name the column margin");
    if (code == 0 && position_margin(end, BLACK) < 0 && game->numbers[NUMBER_KOMI].value == 0)
        code = -1;
    if (fabs(code) == 1 || (code == 0.5 && game->numbers[NUMBER_KOMI].value == 0))
        *score = (Score){.kind = SCORE_WINNER, .margin = trunc(code)};
    return true;
}

static bool parse_outcome(int role, const char *cell, TaggedGame *game, Error *error) {
    Score score;
    bool over = position_is_over(&game->game.now);
    if (!(role == ROLE_WINNER ? parse_winner(cell, game, &score) : score_parse(cell, &score)))
        return (role == ROLE_SCORE && !over) ||
               error_set(error, ERROR_INPUT, "the %s is \"%.*s\"; write %s",
                         role == ROLE_WINNER ? "winner" : "result", text_quote_length(cell), cell,
                         role == ROLE_WINNER ? "black, white or draw, or 1, -1 or 0"
                                             : "Black's margin, such as -4, or discs, as in 30-34");
    bool is_number = score.kind == SCORE_MARGIN && !isalpha((unsigned char)*cell); // not "B+1"
    if (role == ROLE_RESULT && is_number && !decode_winner(&score, game, error))
        return false;
    if (score.kind == SCORE_MARGIN && role == ROLE_SCORE)
        return score_confirm(score.margin, game, error);
    return score_record(score, game) ||
           error_set(error, ERROR_INPUT, "its results disagree; correct one of them");
}

static bool parse_cell(int role, const char *cell, TaggedGame *game, Error *error) {
    if (role >= ROLE_TAGS && role < ROLE_NUMBERS)
        return tagged_game_parse_tag(game, KEY_JSON, tag_key((Tag)(role - ROLE_TAGS), KEY_JSON),
                                     cell, error);
    if (role == ROLE_MOVES)
        return transcript_play(cell, &game->game, error);
    if (is_missing(cell))
        return true;
    if (role == ROLE_SIZE)
        return tagged_game_parse_size(game, number_parse(cell), error);
    if (role == ROLE_START)
        return !resembles_board(cell) || tagged_game_parse_start(game, cell, error) ||
               error_prefix(error, "start");
    if (role == ROLE_ENDING)
        game->ending = ending_parse(cell);
    if (role >= ROLE_NUMBERS && role < ROLE_MOVES) {
        NumberTag tag = (NumberTag)(role - ROLE_NUMBERS);
        bool is_id = tag >= NUMBER_EVENT_ID && tag <= NUMBER_WHITE_ID; // of any system, so any text
        return tagged_game_parse_tag(game, KEY_JSON, number_key(tag, KEY_JSON), cell, error) ||
               is_id;
    }
    return role == ROLE_ENDING || parse_outcome(role, cell, game, error);
}

static bool parse_row(const Row *row, const Columns *columns, TaggedGame *game, Error *error) {
    if (row->in_quotes)
        return error_set(error, ERROR_INPUT, "a quote is never closed; close it");
    const char *cell = buffer_text(row->cells);
    for (int column = 1; column <= row->count; column++, cell = next_cell(cell))
        if (column > columns->count && *cell)
            return error_set(error, ERROR_INPUT,
                             "the row has more cells than the header's %d; put quotes around a "
                             "cell that holds the separator",
                             columns->count);
    for (int role = ROLE_NONE + 1; role < ROLE_COUNT; role++)
        if (!parse_cell(role, cell_of(row, columns, role), game, error))
            return false;
    return game->game.length > 0 || !game_has_standard_start(&game->game) ||
           error_set(error, ERROR_INPUT, "the row has no moves in column %d; remove it",
                     columns->of_role[ROLE_MOVES]);
}

// Whether one of its words starts like a square.
static bool holds_square(const char *cell) {
    int before = 0, letter = 0;
    for (size_t length = 1; *cell; cell += length) {
        int next = (unsigned char)notation_character(cell, &length);
        if (!isalpha(before) && isalpha(letter) && isdigit(next))
            return true;
        before = letter;
        letter = next;
    }
    return false;
}

// Whether a line is a row, even if it starts like a comment, as "#1" and "#N/A" do. Its cell of
// moves shows that, unless the mark is in that cell. Else the mark must start a word, in a full
// row.
static bool is_row(const char *line, const Columns *columns, Buffer *cells) {
    if (!columns->separator)
        return false;
    buffer_clear(cells);
    Row row = {.cells = cells};
    put_line(&row, line, columns->separator);
    const char *moves = cell_of(&row, columns, ROLE_MOVES);
    if (holds_square(moves))
        return !text_is_idle(moves) || moves != buffer_text(cells);
    const char *mark = first_text(line);
    return (*mark == '#' || *mark == '%') && isalnum((unsigned char)mark[1]) &&
           (row.count >= columns->count || row.in_quotes);
}

// Empty cells, a comment, or the ruler of a Markdown table.
static bool is_idle(const char *line) {
    return text_is_idle(line) || !line[strspn(line, SPACES ",;|\"-:=")];
}

// Goes to the next row, past titles and headers. Joined files have several headers.
static ReadStatus find_row(InputFile *input, Error *error) {
    while (input_next_line(input, error)) {
        if (!input->rest)
            return READ_END;
        if (is_row(input->rest, &input->columns, &input->text))
            return READ_GAME;
        if (parse_header(input->rest, &input->columns) || is_idle(input->rest))
            continue;
        if (input->columns.separator)
            return READ_GAME;
        if (!title_skip(input)) {
            error_set(error, ERROR_INPUT,
                      "%s:%zu: a table needs a header with a column named moves; add one, or read "
                      "the file as transcripts",
                      input->path, input->lines);
            break;
        }
    }
    return READ_FAILED;
}

ReadStatus csv_read(InputFile *input, TaggedGame *game, Error *error) {
    ReadStatus status = find_row(input, error);
    if (status != READ_GAME)
        return status;
    size_t line = input->line;
    buffer_clear(&input->text);
    Row row = {.cells = &input->text};
    while (input->rest) {
        put_line(&row, input->rest, input->columns.separator);
        input->rest = NULL;
        if (row.cells->size > MAX_GAME_BYTES)
            return input_refuse_length(input, MAX_GAME_BYTES, "check its quotes", error);
        if (row.in_quotes && !input_next_line(input, error))
            return READ_FAILED;
    }
    input->line = line;
    return parse_row(&row, &input->columns, game, error) ? READ_GAME : READ_BAD;
}
