// `flipfarm openings`: make balanced openings for matches.
#include <math.h>

#include "cli/output/json.h"
#include "cli/players/players.h"
#include "engine/formats/game_file.h"
#include "engine/formats/notation.h"
#include "engine/openings/balanced_openings.h"
#include "farm/analysis/analysis.h"

typedef struct {
    int count, moves;
    double margin;
    const char *player, *out;
} Settings;

static const Option options[] = {
    {"count", OPTION_INT, offsetof(Settings, count), "N", "1000", "How many to make", 1,
     MAX_OPENINGS},
    {"moves", OPTION_INT, offsetof(Settings, moves), "N", NULL,
     "Moves in each; without it 8 on 8x8, 6 on 6x6 and the fewest on 4x4, then more as needed", 1,
     SQUARES},
    {"margin", OPTION_REAL, offsetof(Settings, margin), "LEAD", NULL,
     "The largest lead for either side: discs on 4x4 or with --player, and otherwise moves of "
     "mobility; without it 0.5, or 2 for the solver on 4x4",
     0, 1000},
    {"player", OPTION_TEXT, offsetof(Settings, player), "NET",
     .help = "Judge by this net's search, such as run,sims=32"},
    {"out", OPTION_TEXT, offsetof(Settings, out), "FILE",
     .help = "Write them here, in the format of its ending, instead of to standard output"},
    {0},
};

static const double NET_MARGIN = 0.5; // discs

typedef struct {
    const Call *call;
    NamedPlayer named;
    const Kernels *kernels;
    Solver *solver;
    Search *search;
    size_t judged;
} NetJudge;

static double net_lead(void *context, Board board, int size) {
    NetJudge *judge = context;
    const Player *player = &judge->named.player;
    console_progress(judge->call->console, "openings: %zu positions judged", judge->judged++);
    if (board_empties(board, size) <= player->exact)
        return solver_score(judge->solver, board, size);
    search_start(judge->search, &(SearchTask){.board = board,
                                              .size = size,
                                              .settings = player->search,
                                              .constants = constants_values(&player->constants)});
    for (Board leaf; search_next_leaf(judge->search, &leaf);) {
        if (*judge->call->stop)
            return INFINITY;
        Prediction prediction;
        model_evaluate(judge->named.model, judge->kernels, &leaf, 1, &prediction);
        search_feed(judge->search, &prediction);
    }
    SearchResult result;
    search_result(judge->search, &result);
    return value_discs(result.value, size);
}

static bool hire_net(NetJudge *judge, const char *name, OpeningRecipe *recipe, Error *error) {
    judge->kernels = kernels_choose((KernelChoice)judge->call->common.evaluator, error);
    if (!judge->kernels ||
        !players_load(judge->call, &name, 1, &judge->named, &recipe->size, error))
        return false;
    if (!judge->named.model || player_has_clock(&judge->named.player))
        return error_set(error, ERROR_INPUT,
                         "--player must be a net with a fixed budget, such as run,sims=32; leave "
                         "it out for the built-in judge");
    recipe->judge = (OpeningJudge){net_lead, judge};
    recipe->margin = NET_MARGIN;
    return true;
}

static bool check_moves(const OpeningRecipe *recipe, Error *error) {
    int most = board_empties(board_start(), recipe->size) - 1;
    return recipe->moves <= most ||
           error_set(error, ERROR_INPUT,
                     "--moves %d leaves nothing to play on %dx%d; use %d at most", recipe->moves,
                     recipe->size, recipe->size, most);
}

// Too few are worth having, but none are not.
static bool check_count(const Call *call, const OpeningRecipe *recipe, size_t found, size_t judged,
                        Error *error) {
    int wanted = ((const Settings *)call->settings)->count;
    if (found == (size_t)wanted)
        return true;
    Error why;
    error_set(&why, ERROR_INPUT,
              "only %zu of the %d openings were found: %s %zu positions, no more are within a "
              "margin of %g. Raise --margin%s",
              found, wanted, judged < MAX_OPENINGS_JUDGED ? "of all" : "at the limit of", judged,
              recipe->margin, recipe->moves ? " or change --moves" : "");
    if (found == 0)
        *error = why;
    else
        log_line(console_log(call->console), "note: %s", why.message);
    return found > 0;
}

static bool write_openings(GameWriter *writer, const Openings *openings, Error *error) {
    for (size_t i = 0; i < openings->count; i++)
        if (!game_writer_put(writer, &(TaggedGame){.game = openings->games[i]}, error))
            return false;
    return game_writer_commit(writer, error);
}

static cJSON *openings_json(const Openings *openings) {
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < openings->count; i++) {
        Buffer line = {0};
        transcript_format(&openings->games[i], &line);
        json_add_text(array, NULL, buffer_text(&line));
        buffer_free(&line);
    }
    return array;
}

static void print_result(const Call *call, const OpeningRecipe *recipe, const Openings *openings,
                         size_t judged) {
    const char *out = ((const Settings *)call->settings)->out;
    if (!call->common.json) {
        if (out)
            log_line(console_log(call->console), "wrote %zu openings to %s, of %zu judged",
                     openings->count, out, judged);
        return;
    }
    cJSON *result = cJSON_CreateObject();
    json_add_count(result, "size", (uint64_t)recipe->size);
    json_add_count(result, "count", openings->count);
    json_add_count(result, "judged", judged);
    json_add_real(result, "margin", recipe->margin);
    if (!out)
        json_add(result, "openings", openings_json(openings));
    json_print(result);
}

static bool make(const Call *call, const OpeningRecipe *recipe, Error *error) {
    const Settings *settings = call->settings;
    const char *path = settings->out || call->common.json ? settings->out : "-";
    GameWriter *writer = path ? game_writer_open(path, FORMAT_AUTO, error) : NULL;
    Openings openings = {0};
    size_t judged = 0;
    bool ok = (!path || writer) &&
              openings_balanced(recipe, (size_t)settings->count, &openings, &judged, error) &&
              check_count(call, recipe, openings.count, judged, error);
    console_clear(call->console);
    ok = ok && (!writer || write_openings(writer, &openings, error));
    if (ok)
        print_result(call, recipe, &openings, judged);
    game_writer_close(writer);
    openings_free(&openings);
    return ok;
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    OpeningRecipe recipe = {.size = call->common.size,
                            .moves = settings->moves,
                            .margin = openings_usual_margin(call->common.size),
                            .seed = call->common.seed,
                            .stop = call->stop};
    NetJudge judge = {.call = call, .solver = solver_new(call->stop)};
    judge.search = search_new(judge.solver);
    bool ok = !settings->player || hire_net(&judge, settings->player, &recipe, error);
    if (call_given(call, "margin"))
        recipe.margin = settings->margin;
    ok = ok && check_moves(&recipe, error) && make(call, &recipe, error);
    search_free(judge.search);
    solver_free(judge.solver);
    players_free(&judge.named, 1);
    return ok;
}

const Command openings_command = {
    .name = "openings",
    .summary = "Make balanced openings for matches",
    .details = "Lists openings whose positions are distinct, even under symmetry, and in which "
               "neither side leads by more than --margin. The judge is the exact solver on 4x4, a "
               "shallow minimax elsewhere, or a net. The same options give the same list, and a "
               "higher --count only adds to its end.",
    .ignores = "worker",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples =
        {
            {"openings --count 500 --out book.txt", "A file for duel --openings"},
            {"openings --player run,sims=32 --moves 10 --out book.txt", "Judged by a trained net"},
            {"openings --size 4 --margin 0 --count 20", "Exact draws on 4x4"},
        },
    .run = run,
};
