#include "farm/report/sample_game.h"

#include <math.h>

#include "base/portable_math.h"
#include "engine/formats/notation.h"
#include "engine/formats/tagged_game.h"
#include "farm/analysis/analysis.h"

static Prediction predict(Commentator commentator, const Position *position) {
    Prediction prediction;
    model_evaluate(commentator.model, commentator.kernels, &position->board, 1, &prediction);
    return prediction;
}

// To a tenth of a disc, which keeps the page small.
static double value_for(Colour colour, const Position *position, Commentator commentator) {
    if (!commentator.model)
        return NAN;
    if (position_is_over(position))
        return position_margin(position, colour);
    double discs = value_discs(predict(commentator, position).value, position->size);
    return round(10 * (position->mover == colour ? discs : -discs)) / 10;
}

// In the order of the legal moves, of which there must be one.
static void find_priors(const Position *position, Commentator commentator, float priors[SQUARES]) {
    Prediction prediction = predict(commentator, position);
    int count = 0;
    for (uint64_t moves = position_moves(position); moves; moves &= moves - 1)
        priors[count++] = prediction.logits[bits_first(moves)];
    portable_softmax(priors, count);
}

static cJSON *moves_json(const Position *position, Commentator commentator) {
    cJSON *list = cJSON_CreateArray();
    uint64_t moves = position_moves(position);
    float priors[SQUARES] = {0};
    if (moves && commentator.model)
        find_priors(position, commentator, priors);
    for (int i = 0; moves; moves &= moves - 1, i++) {
        int square = bits_first(moves);
        Position next = *position;
        position_play(&next, square);
        cJSON *move = cJSON_CreateObject();
        json_add_text(move, "square", square_text(square, position->size).text);
        json_add_real(move, "value", value_for(position->mover, &next, commentator));
        json_add_real(move, "prior", commentator.model ? round(1000.0 * priors[i]) / 1000 : NAN);
        json_add(list, NULL, move);
    }
    return list;
}

static cJSON *position_json(const Position *position, Commentator commentator) {
    Buffer discs = {0};
    position_format(position, 'X', "", &discs);
    discs.data[position->size * position->size] = 0; // the side to move follows
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "discs", buffer_text(&discs));
    buffer_free(&discs);
    json_add_text(result, "mover", position->mover == BLACK ? "Black" : "White");
    json_add_real(result, "value", value_for(BLACK, position, commentator));
    json_add(result, "moves", moves_json(position, commentator));
    return result;
}

cJSON *sample_game_json(const Game *game, const char *title, const char *black, const char *white,
                        Commentator commentator) {
    cJSON *positions = cJSON_CreateArray();
    Position position = game->start;
    for (int ply = 0; ply < game->length; ply++) {
        cJSON *item = position_json(&position, commentator);
        json_add_text(item, "played", square_text(game->moves[ply], position.size).text);
        json_add(positions, NULL, item);
        position_play(&position, game->moves[ply]);
    }
    json_add(positions, NULL, position_json(&position, commentator));
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "title", title);
    json_add_text(result, "black", black);
    json_add_text(result, "white", white);
    json_add_count(result, "size", (uint64_t)position.size);
    json_add_real(result, "margin", position_margin(&position, BLACK));
    json_add(result, "positions", positions);
    return result;
}
