#include "cli/terminal/game_prompt.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "cli/args/output_check.h"
#include "cli/args/suggest.h"
#include "cli/terminal/board_view.h"
#include "cli/terminal/line_input.h"
#include "cli/terminal/review.h"
#include "cli/terminal/saved_game.h"
#include "engine/formats/game_file.h"
#include "engine/formats/notation.h"
#include "engine/simple_players.h"

enum { HINT_DEPTH = 6 }; // of the minimax search that stands in for a coach without values

// An action's error is shown at the prompt, and the game goes on.
typedef struct {
    const char *name, *short_name;
    const char *argument; // in help; NULL if it takes none
    const char *help;     // NULL for another name of a listed action
    bool (*run)(GamePrompt *prompt, const char *argument, Error *error);
} Action;

static Colour other_colour(Colour colour) {
    return colour == BLACK ? WHITE : BLACK;
}

static void name_players(const GamePrompt *prompt, const char *you, const char *names[2]) {
    names[prompt->user] = you;
    names[other_colour(prompt->user)] = prompt->opponent->name;
}

static void print_result(const GamePrompt *prompt) {
    const Position *end = &prompt->game.now;
    int margin = position_margin(end, prompt->user);
    int own = bits_count(position_discs(end, prompt->user));
    int other = bits_count(position_discs(end, other_colour(prompt->user)));
    if (margin == 0)
        fprintf(prompt->screen, "Game over: a draw, %d-%d.\n", own, other);
    else
        fprintf(prompt->screen, "Game over: you %s %d-%d, by %d%s.\n", margin > 0 ? "win" : "lose",
                own, other, abs(margin), margin != own - other ? " with the empty squares" : "");
    fputs("You can still save, undo or quit.\n", prompt->screen);
}

static void show(GamePrompt *prompt) {
    const char *names[2];
    name_players(prompt, "you", names);
    board_print(prompt->screen, &prompt->game, names, stream_takes_colour(prompt->screen));
    if (position_is_over(&prompt->game.now))
        print_result(prompt);
    prompt->shown = true;
}

// The square is legal.
static void play(GamePrompt *prompt, int square) {
    Game *game = &prompt->game;
    Colour mover = game->now.mover;
    game_play(game, square);
    fprintf(prompt->screen, "%d. %s plays %s.\n", game->length, colour_name(mover),
            square_text(square, game->now.size).text);
    if (game->now.mover == mover && !position_is_over(&game->now))
        fprintf(prompt->screen, "%s has no move and passes.\n", colour_name(other_colour(mover)));
    prompt->shown = false;
}

static bool check_not_over(const GamePrompt *prompt, Error *error) {
    return !position_is_over(&prompt->game.now) ||
           error_set(error, ERROR_INPUT, "the game is over; save, undo or quit");
}

static bool try_move(GamePrompt *prompt, int square, Error *error) {
    const Position *now = &prompt->game.now;
    if (!check_not_over(prompt, error))
        return false;
    if (square != PASS && (position_moves(now) & square_bit(square))) {
        play(prompt, square);
        return true;
    }
    const char *why = "turns over no discs";
    if (square == PASS)
        why = "is only for a player with no move, and is then made for you";
    else if ((now->board.own | now->board.other) & square_bit(square))
        why = "is taken";
    Buffer legal = {0};
    for (uint64_t moves = position_moves(now); moves; moves &= moves - 1)
        buffer_printf(&legal, " %s", square_text(bits_first(moves), now->size).text);
    error_set(error, ERROR_INPUT, "%s %s; you can play%s", square_text(square, now->size).text, why,
              buffer_text(&legal));
    buffer_free(&legal);
    return false;
}

static bool hint(GamePrompt *prompt, const char *argument, Error *error) {
    (void)argument;
    const Position *now = &prompt->game.now;
    if (!check_not_over(prompt, error))
        return false;
    if (!analyst_has_values(prompt->coach, now->board, now->size)) {
        fprintf(prompt->screen,
                "Hint: %s, by looking %d moves ahead. For values, start with --coach RUN.\n",
                square_text(minimax_move(now->board, now->size, HINT_DEPTH), now->size).text,
                HINT_DEPTH);
        return true;
    }
    Analysis analysis;
    if (!analyst_rank(prompt->coach, now->board, now->size, EVERY_MOVE, &analysis, error))
        return false;
    fprintf(prompt->screen, "Hint: %s. Your final margin in discs after each move:\n",
            square_text(analysis.moves[0].move, now->size).text);
    ranking_print(prompt->screen, &analysis, now->size);
    return true;
}

static bool undo(GamePrompt *prompt, const char *argument, Error *error) {
    (void)argument;
    for (int length = prompt->game.length - 1; length >= 0; length--) {
        Game earlier = game_prefix(&prompt->game, length);
        if (earlier.now.mover != prompt->user)
            continue;
        int empties = board_empties(earlier.now.board, earlier.now.size);
        if (!player_check_reach(prompt->opponent, empties - 1, error))
            return false;
        fprintf(prompt->screen, "Took back %d. %s.\n", length + 1,
                square_text(prompt->game.moves[length], earlier.now.size).text);
        prompt->game = earlier;
        prompt->shown = false;
        if (prompt->outside)
            external_new_game(prompt->outside);
        return true;
    }
    return error_set(error, ERROR_INPUT, "you have made no move to take back");
}

static bool write_game(GamePrompt *prompt, const char *typed, bool replace, Error *error) {
    if (!*typed)
        return error_set(error, ERROR_INPUT, "name a file, as in: save game.ggf");
    Path path = typed_path(typed);
    if (path_is_folder(path.text))
        return error_set(error, ERROR_INPUT, "%s is a folder; name a file", path.text);
    // Without --game, the file of --from holds only the game that is being saved.
    const char *spared = call_given(prompt->call, "game") ? NULL : "from";
    if (!output_check(prompt->call, path.text, spared, error))
        return false;
    bool exists = path_exists(path.text);
    if (exists && !replace)
        return error_set(error, ERROR_INPUT,
                         "%s exists; choose another name, or replace it with: save! %s", path.text,
                         typed);
    const char *names[2];
    name_players(prompt, "human", names);
    if (!saved_game_write(path.text, &prompt->game, names, error))
        return false;
    Format format = format_of_path(path.text);
    bool transcript = format == FORMAT_AUTO || format == FORMAT_TXT;
    console_print(prompt->screen, "%s %s%s.\n", exists ? "Replaced" : "Saved", path.text,
                  transcript ? ", a transcript" : "");
    if (transcript && prompt->game.now.size != 8)
        fprintf(prompt->screen, "It does not state the board's size, so open it with --size %d.\n",
                prompt->game.now.size);
    return true;
}

static bool save(GamePrompt *prompt, const char *argument, Error *error) {
    return write_game(prompt, argument, false, error);
}

static bool save_over(GamePrompt *prompt, const char *argument, Error *error) {
    return write_game(prompt, argument, true, error);
}

static bool board(GamePrompt *prompt, const char *argument, Error *error) {
    (void)argument, (void)error;
    prompt->shown = false;
    return true;
}

static bool quit(GamePrompt *prompt, const char *argument, Error *error) {
    (void)argument, (void)error;
    prompt->done = true;
    return true;
}

static bool help(GamePrompt *prompt, const char *argument, Error *error);

static const Action ACTIONS[] = {
    {"hint", "h", NULL, "Suggest a move", hint},
    {"undo", "u", NULL, "Take back your last move and the replies to it", undo},
    {"save", "s", "FILE", "Write the game to a new .txt, .ggf, .pgn, .wtb or .jsonl file", save},
    {"save!", "s!", "FILE", "The same, replacing the file if it exists", save_over},
    {"board", "b", NULL, "Show the board again", board},
    {"help", "?", NULL, "Show this list", help},
    {"quit", "q", NULL, "Print the moves and leave, as Ctrl-D and Ctrl-C do", quit},
    {"exit", "x", NULL, NULL, quit},
};

static bool help(GamePrompt *prompt, const char *argument, Error *error) {
    (void)argument, (void)error;
    fprintf(prompt->screen, "  %-14s  Play a square marked *: its column, then its row\n", "c4");
    for (const Action *action = ACTIONS; action < ACTIONS + COUNT_OF(ACTIONS); action++)
        if (action->help)
            fprintf(prompt->screen, "  %-5s %-4s  %-2s  %s\n", action->name,
                    action->argument ? action->argument : "", action->short_name, action->help);
    return true;
}

static bool refuse_word(const GamePrompt *prompt, const char *word, Error *error) {
    Suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
        suggestion_offer(&suggestion, ACTIONS[i].name);
    if (suggestion.best)
        return error_set(error, ERROR_INPUT, "there is no command '%s'; did you mean '%s'?", word,
                         suggestion.best);
    int size = prompt->game.now.size;
    return error_set(error, ERROR_INPUT,
                     "'%.*s' is not a square from a1 to %c%d, or a command; type help for a list",
                     text_quote_length(word), word, 'a' + size - 1, size);
}

static bool obey(GamePrompt *prompt, TypedLine *line, Error *error) {
    if (line->too_long)
        return error_set(error, ERROR_INPUT, "a line may have %zu bytes at most",
                         sizeof line->text - 1);
    char *word = line->text;
    char *gap = word + strcspn(word, " ");
    const char *rest = gap + strspn(gap, " ");
    *gap = 0;
    int size = prompt->game.now.size;
    int square = square_parse(word, size);
    if (square >= 0)
        return *rest ? error_set(error, ERROR_INPUT, "type one move on a line, and nothing else")
                     : try_move(prompt, square, error);
    char joined[] = {word[0], rest[0], 0}; // "c 4"
    if (strlen(word) == 1 && strlen(rest) == 1 && square_parse(joined, size) >= 0)
        return try_move(prompt, square_parse(joined, size), error);
    for (const Action *action = ACTIONS; action < ACTIONS + COUNT_OF(ACTIONS); action++) {
        if (strcasecmp(word, action->name) != 0 && strcasecmp(word, action->short_name) != 0)
            continue;
        if (*rest && !action->argument)
            return error_set(error, ERROR_INPUT, "type %s with nothing after it", action->name);
        return action->run(prompt, rest, error);
    }
    return !*word || refuse_word(prompt, word, error);
}

static bool ask_user(GamePrompt *prompt, LineInput *input, Error *error) {
    if (!prompt->shown)
        show(prompt);
    char words[sizeof "Black> "];
    snprintf(words, sizeof words, "%s> ",
             position_is_over(&prompt->game.now) ? "" : colour_name(prompt->user));
    TypedLine line;
    bool ok = line_input_read(input, words, &line, error);
    prompt->done = line.ended;
    Error mistake;
    if (ok && !obey(prompt, &line, &mistake) && mistake.kind != ERROR_INTERRUPTED)
        fprintf(prompt->screen, "Sorry, %s\n", mistake.message);
    return ok;
}

static bool ask_opponent(GamePrompt *prompt, Error *error) {
    const Game *game = &prompt->game;
    fflush(prompt->screen);
    int square;
    if (!prompt->outside) {
        Random random = random_stream(prompt->seed, (uint64_t)game->length, 0);
        square = move_chooser_move(prompt->chooser, game->now.board, game->now.size, NULL, &random);
    } else if (!external_move(prompt->outside, game, &square, error)) {
        return false;
    }
    if (!keep_going(prompt->call->stop, error))
        return false;
    play(prompt, square);
    return true;
}

bool game_prompt_run(GamePrompt *prompt, Error *error) {
    fprintf(prompt->screen,
            "You are %s. Type a square marked *, or hint, undo, save FILE, help or quit.\n",
            colour_name(prompt->user));
    LineInput *input = line_input_open(prompt->screen, prompt->call->stop);
    bool ok = true;
    while (ok && !prompt->done) {
        const Position *now = &prompt->game.now;
        bool users_turn = now->mover == prompt->user || position_is_over(now);
        ok = users_turn ? ask_user(prompt, input, error) : ask_opponent(prompt, error);
    }
    line_input_close(input);
    return ok;
}
