#include "cli/report/review_page.h"

#include <string.h>

#include "base/file.h"
#include "engine/formats/notation.h"
#include "farm/report/page.h"
#include "farm/report/sample_game.h"

static cJSON *board_game(const TaggedGame *tagged, const Game *game) {
    const char *black = tagged->tags[TAG_BLACK], *white = tagged->tags[TAG_WHITE];
    Path title = path_format("%s %zu", tagged->is_position ? "Position" : "Game", tagged->index);
    cJSON *item = sample_game_json(game, title.text, *black ? black : NULL, *white ? white : NULL,
                                   (Commentator){0});
    json_add(item, "is_over", cJSON_CreateBool(position_is_over(&game->now)));
    return item;
}

static void set_value(cJSON *object, double discs) {
    cJSON_ReplaceItemInObject(object, "value", cJSON_CreateNumber(discs_rounded(discs)));
}

static void mark_move(cJSON *position, const MoveValue *value, int size) {
    cJSON *move;
    cJSON_ArrayForEach(move, cJSON_GetObjectItem(position, "moves")) {
        const char *square = cJSON_GetStringValue(cJSON_GetObjectItem(move, "square"));
        if (strcmp(square, square_text(value->move, size).text) == 0)
            set_value(move, value->discs);
    }
}

static void mark_best(cJSON *position, Colour mover, const MoveValue *best, int size) {
    mark_move(position, best, size);
    set_value(position, mover == BLACK ? best->discs : -best->discs);
    json_add_text(position, "best", square_text(best->move, size).text);
    json_add_text(position, "line", line_text(&best->line, size).text);
}

cJSON *review_page_game(const TaggedGame *tagged, const Review *review) {
    const Position *end = &review->game.now;
    cJSON *item = board_game(tagged, &review->game);
    cJSON *position = cJSON_GetObjectItem(item, "positions")->child;
    for (int ply = 0; ply < review->game.length; ply++, position = position->next) {
        const Verdict *verdict = &review->verdicts[ply];
        if (!verdict->valued)
            continue;
        mark_best(position, verdict->mover, &verdict->best, end->size);
        mark_move(position, &verdict->played, end->size);
        json_add_real(position, "lost", verdict_loss(verdict));
        json_add(position, "exact", cJSON_CreateBool(verdict->exact));
    }
    if (position_is_over(end))
        set_value(position, position_margin(end, BLACK));
    return item;
}

cJSON *review_page_position(const TaggedGame *tagged, const Analysis *analysis) {
    Game game = game_from(tagged->game.now);
    cJSON *item = board_game(tagged, &game);
    cJSON *position = cJSON_GetObjectItem(item, "positions")->child;
    bool is_exact = true;
    for (int i = 0; i < analysis->count; i++) {
        mark_move(position, &analysis->moves[i], game.now.size);
        is_exact &= analysis->moves[i].exact;
    }
    if (analysis->count > 0) {
        mark_best(position, game.now.mover, analysis->moves, game.now.size);
        json_add(position, "exact", cJSON_CreateBool(is_exact));
    }
    return item;
}

bool review_page_write(const char *path, const char *source, const char *player, cJSON *games,
                       Error *error) {
    cJSON *data = cJSON_CreateObject();
    json_add_text(data, "kind", "review");
    json_add_text(data, "source", source);
    json_add_text(data, "values", player);
    json_add(data, "games", games);
    return page_write(path, data, error);
}
