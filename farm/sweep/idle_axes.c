#include "farm/sweep/idle_axes.h"

#include <string.h>

// Each of these gives what the settings lack for an option to have an effect, or NULL.

static const char *lack_in_selfplay(const TrainSettings *settings, SearchConstant constant) {
    bool is_pattern2 = settings_checked_kind(settings).family == NET_PATTERN2;
    if (constant == SEARCH_NOISE_SHARE || constant == SEARCH_NOISE_ALPHA)
        return settings->root == ROOT_GUMBEL ? "without --root puct" : NULL;
    if (settings->root != ROOT_GUMBEL)
        return "with --root puct";
    if (constant == SEARCH_TARGET_SIGMA && is_pattern2)
        return "on a pattern2 net, which has target-scale in its place";
    if ((constant == SEARCH_TARGET_SCALE || constant == SEARCH_TARGET_STRETCH) && !is_pattern2)
        return "on any net but pattern2; the others have target-sigma";
    return NULL;
}

static const char *lack_of_constant(const TrainSettings *settings, SearchConstant constant) {
    switch (constant_use(constant)) {
    case FOR_PATTERN2_MATCHES:
        if (settings_checked_kind(settings).family != NET_PATTERN2)
            return "on any net but pattern2";
        return settings_hold_duels(settings)
                   ? NULL
                   : "on self-play, only in matches; try its values with `flipfarm tune`";
    case FOR_SOLVED_LEAVES:
        return settings->exact < 2 ? "with --exact below 2" : NULL;
    case FOR_GUMBEL:
        return settings->root != ROOT_GUMBEL ? "with --root puct" : NULL;
    case FOR_SELFPLAY:
        return lack_in_selfplay(settings, constant);
    default:
        return NULL;
    }
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static const char *lack_of(const TrainSettings *settings, const char *name) {
    static const char *const WARMING[] = {"warming", "warming-games", NULL};
    static const char *const DEEPENING[] = {"deepening-games", "most-sims", NULL};
    static const char *const OF_LEARNERS[] = {
        "learner-root",   "learner-boost", "rare-divisor", "common-divisor", "common-uses",
        "momentum-power", "most-momentum", "gentle-start", "lag-start",      NULL};
    const Option *constant = option_find(MCTS_OPTIONS, name);
    if (constant)
        return lack_of_constant(settings, (SearchConstant)(constant - MCTS_OPTIONS));
    NetKind kind = settings_checked_kind(settings);
    if ((is_among(name, WARMING) || is_among(name, DEEPENING)) &&
        (kind.family != NET_PATTERN2 || settings->root != ROOT_GUMBEL))
        return "unless the net is pattern2 and the root is gumbel";
    if (is_among(name, DEEPENING) && settings->sims)
        return "with --sims";
    if ((is_among(name, OF_LEARNERS) || strcmp(name, "table-rate") == 0) && kind_is_resnet(kind))
        return "on a resnet";
    if (is_among(name, OF_LEARNERS) && settings->learners == 1)
        return "with --learners 1";
    if (strcmp(name, "promotion-threshold") == 0 &&
        (settings->promotion_games == 0 || settings->promotion_sprt))
        return "without --promotion-games, or with --promotion-sprt";
    return NULL;
}

bool idle_axes_refuse(const Grid *grid, const cJSON *axes, Error *error) {
    for (const cJSON *axis = axes->child; axis; axis = axis->next) {
        const char *lack = NULL;
        for (size_t i = 0; i < grid->count && (i == 0 || lack); i++)
            lack = lack_of(&grid->runs[i].plan.settings, axis->string);
        if (lack && cJSON_GetArraySize(axis) > 1)
            return error_set(error, ERROR_INPUT, "--vary: %s has no effect %s", axis->string, lack);
    }
    return true;
}
