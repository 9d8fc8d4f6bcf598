// The page of `analyze --out`: the user's games on the report's board, with their mistakes.
#pragma once

#include "cli/terminal/review.h"
#include "engine/formats/tagged_game.h"

enum { MAX_PAGE_GAMES = 500 };

// Each gives one item of the page's games. An analysis without moves leaves out the values.
cJSON *review_page_game(const TaggedGame *tagged, const Review *review);
cJSON *review_page_position(const TaggedGame *tagged, const Analysis *analysis);

// `source` is the file that `player` has judged. Deletes `games`.
bool review_page_write(const char *path, const char *source, const char *player, cJSON *games,
                       Error *error);
