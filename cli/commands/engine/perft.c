// `flipfarm perft`: count the leaves of the game tree.
#include "engine/perft.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/args/command.h"
#include "cli/output/json.h"

// No game is longer, even with a pass before every move.
enum { MAX_DEPTH = 2 * SQUARES };

static const Option DEPTH = {"DEPTH", OPTION_INT, .min = 0, .max = MAX_DEPTH};

static bool run(const Call *call, Error *error) {
    int depth;
    if (!option_parse(&DEPTH, call->arguments.items[0], &depth, error))
        return error_prefix(error, "%s", DEPTH.name);
    int size = call->common.size;
    double start = clock_seconds();
    uint64_t nodes = perft(board_start(), size, depth, call->stop);
    double seconds = clock_seconds() - start;
    if (*call->stop)
        return error_set(error, ERROR_INTERRUPTED, "stopped before the count was complete");
    if (!call->common.json) {
        printf("%" PRIu64 " leaves at depth %d on %dx%d, in %.2f s\n", nodes, depth, size, size,
               seconds);
        return true;
    }
    cJSON *result = cJSON_CreateObject();
    json_add_count(result, "size", (uint64_t)size);
    json_add_count(result, "depth", (uint64_t)depth);
    json_add_count(result, "nodes", nodes);
    json_add_real(result, "seconds", seconds);
    json_print(result);
    return true;
}

const Command perft_command = {
    .name = "perft",
    .summary = "Count the leaves of the game tree",
    .usage = "DEPTH",
    .details = "Checks the rules and their speed, on one thread. A pass is a ply, and a finished "
               "game is one leaf. On 8x8, each further ply takes about nine times as long.",
    .min_arguments = 1,
    .max_arguments = 1,
    .ignores = "seed worker evaluator",
    .examples =
        {
            {"perft 11", "212258800 leaves"},
            {"perft 20 --size 4", "All 60060 games of the 4x4 board"},
        },
    .run = run,
};
