#include "cli/terminal/review.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "cli/terminal/board_view.h"
#include "engine/formats/notation.h"

static const char *const COLOUR_KEYS[] = {[BLACK] = "black", [WHITE] = "white"};

typedef struct {
    char text[16];
} DiscsText;

Analyst *named_analyst(const NamedPlayer *named, int threads, const Kernels *kernels,
                       const atomic_bool *stop, Error *error) {
    Player player = named->player;
    if (player.kind == PLAYER_PERFECT)
        player = (Player){.kind = PLAYER_GREEDY, .exact = MAX_SOLVED_EMPTIES};
    if (threads || !player.threads)
        player.threads = search_threads(threads);
    return analyst_new(&player, named->model, kernels, stop, error);
}

// Estimates are rounded before any sum, so that the printed figures add up. Adding 0 clears -0.
double discs_rounded(double discs) {
    return round(discs * 10) / 10 + 0.0;
}

double verdict_loss(const Verdict *verdict) {
    return discs_rounded(discs_rounded(verdict->best.discs) - discs_rounded(verdict->played.discs));
}

static void judge(Verdict *verdict, const Analysis *analysis, Losses *losses) {
    verdict->valued = verdict->exact = true;
    verdict->played = *analysis_find(analysis, verdict->played.move);
    verdict->best = analysis->moves[0];
    for (int i = 0; i < analysis->count; i++)
        verdict->exact &= analysis->moves[i].exact;
    double loss = verdict_loss(verdict);
    if (loss == 0)
        verdict->best = verdict->played;
    losses->moves++;
    losses->lost = discs_rounded(losses->lost + loss);
    losses->exact_moves += verdict->exact;
    losses->exact_lost += verdict->exact ? (int)loss : 0;
}

bool review_game(Analyst *analyst, const Game *game, size_t number, Console *console,
                 Review *review, Error *error) {
    *review = (Review){.game = *game};
    Position now = game->start;
    for (int i = 0; i < game->length; i++) {
        console_progress(console, "game %zu, move %d of %d", number, i + 1, game->length);
        Verdict *verdict = &review->verdicts[i];
        verdict->mover = now.mover;
        verdict->empties = board_empties(now.board, now.size);
        verdict->played.move = game->moves[i];
        if (analyst_has_values(analyst, now.board, now.size)) {
            Analysis analysis;
            Inquiry inquiry = {{1, game->moves[i]}, 1};
            if (!analyst_rank(analyst, now.board, now.size, inquiry, &analysis, error))
                return false;
            judge(verdict, &analysis, &review->losses[now.mover]);
        }
        position_play(&now, game->moves[i]);
        verdict->forces_pass = now.mover == verdict->mover && !position_is_over(&now);
    }
    return true;
}

// Exact figures have no decimals, and leave their place empty so that columns line up.
static DiscsText discs_text(double discs, bool exact, bool with_sign) {
    DiscsText text;
    snprintf(text.text, sizeof text.text, with_sign ? "%+.*f%s" : "%.*f%s", exact ? 0 : 1,
             discs_rounded(discs), exact ? "  " : "");
    return text;
}

LineText line_text(const Line *line, int size) {
    LineText text = {""};
    for (size_t i = 0; i < (size_t)line->length; i++)
        snprintf(text.text + 3 * i, 4, "%.2s%s", square_text(line->moves[i], size).text,
                 i + 1 < (size_t)line->length ? " " : "");
    return text;
}

static void print_verdict(const Verdict *verdict, int number, int size) {
    printf("%4d  %s  %s", number, colour_name(verdict->mover),
           square_text(verdict->played.move, size).text);
    if (verdict->valued) {
        double loss = verdict_loss(verdict);
        printf("%11s  %s%9s%7s%s",
               discs_text(verdict->played.discs, verdict->played.exact, true).text,
               square_text(verdict->best.move, size).text,
               discs_text(verdict->best.discs, verdict->best.exact, true).text,
               loss > 0 ? discs_text(loss, verdict->exact, false).text : "-  ",
               verdict->exact ? "  exact" : "");
    }
    putchar('\n');
    if (verdict->forces_pass)
        printf("      %s  pass\n", colour_name(verdict->mover == BLACK ? WHITE : BLACK));
}

static void print_losses(Colour colour, const Losses *losses) {
    printf("%s lost ", colour_name(colour));
    if (losses->moves > losses->exact_moves)
        printf("about %.1f discs in %d move%s, and ", losses->lost - losses->exact_lost,
               losses->moves - losses->exact_moves,
               losses->moves - losses->exact_moves == 1 ? "" : "s");
    printf("exactly %d discs in %d solved move%s.\n", losses->exact_lost, losses->exact_moves,
           losses->exact_moves == 1 ? "" : "s");
}

void review_print(const Review *review) {
    const Game *game = &review->game;
    puts("move  mover  played  value  best  value   lost");
    for (int i = 0; i < game->length; i++)
        print_verdict(&review->verdicts[i], i + 1, game->now.size);
    int margin = position_margin(&game->now, BLACK);
    if (!position_is_over(&game->now))
        puts("The game is unfinished.");
    else if (margin == 0)
        puts("The game was drawn.");
    else
        printf("%s won by %d.\n", colour_name(margin > 0 ? BLACK : WHITE), abs(margin));
    print_losses(BLACK, &review->losses[BLACK]);
    print_losses(WHITE, &review->losses[WHITE]);
}

static cJSON *verdict_to_json(const Verdict *verdict, int number, int size) {
    cJSON *object = cJSON_CreateObject();
    bool valued = verdict->valued;
    json_add_count(object, "number", (uint64_t)number);
    json_add_text(object, "mover", COLOUR_KEYS[verdict->mover]);
    json_add_count(object, "empties", (uint64_t)verdict->empties);
    json_add_text(object, "move", square_text(verdict->played.move, size).text);
    json_add_real(object, "value", valued ? discs_rounded(verdict->played.discs) : NAN);
    SquareText best = square_text(valued ? verdict->best.move : PASS, size);
    json_add_text(object, "best", valued ? best.text : NULL);
    json_add_real(object, "best_value", valued ? discs_rounded(verdict->best.discs) : NAN);
    json_add_text(object, "best_line", valued ? line_text(&verdict->best.line, size).text : NULL);
    json_add_real(object, "lost", valued ? verdict_loss(verdict) : NAN);
    json_add(object, "exact", cJSON_CreateBool(verdict->exact));
    return object;
}

static cJSON *losses_to_json(const Losses *losses) {
    cJSON *object = cJSON_CreateObject();
    json_add_count(object, "moves", (uint64_t)losses->moves);
    json_add_real(object, "lost", losses->lost);
    json_add_count(object, "exact_moves", (uint64_t)losses->exact_moves);
    json_add_count(object, "exact_lost", (uint64_t)losses->exact_lost);
    return object;
}

void review_to_json(const Review *review, cJSON *object) {
    const Game *game = &review->game;
    json_add_real(object, "margin",
                  position_is_over(&game->now) ? (double)position_margin(&game->now, BLACK) : NAN);
    cJSON *moves = cJSON_CreateArray();
    for (int i = 0; i < game->length; i++)
        json_add(moves, NULL, verdict_to_json(&review->verdicts[i], i + 1, game->now.size));
    json_add(object, "moves", moves);
    cJSON *totals = cJSON_CreateObject();
    for (int colour = BLACK; colour <= WHITE; colour++)
        json_add(totals, COLOUR_KEYS[colour], losses_to_json(&review->losses[colour]));
    json_add(object, "totals", totals);
}

void ranking_print(FILE *stream, const Analysis *analysis, int size) {
    for (const MoveValue *value = analysis->moves; value < analysis->moves + analysis->count;
         value++)
        fprintf(stream, "  %-4s%6s%s\n", square_text(value->move, size).text,
                discs_text(value->discs, value->exact, true).text, value->exact ? "exact" : "");
    if (analysis->count > 0)
        fprintf(stream, "Best line: %s\n", line_text(&analysis->moves[0].line, size).text);
}

cJSON *ranking_to_json(const Analysis *analysis, int size) {
    cJSON *moves = cJSON_CreateArray();
    for (const MoveValue *value = analysis->moves; value < analysis->moves + analysis->count;
         value++) {
        cJSON *object = cJSON_CreateObject();
        json_add_text(object, "move", square_text(value->move, size).text);
        json_add_real(object, "value", discs_rounded(value->discs));
        json_add(object, "exact", cJSON_CreateBool(value->exact));
        json_add(moves, NULL, object);
    }
    return moves;
}
