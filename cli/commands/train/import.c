// `flipfarm import`: quantise a resnet's float weights, so that it can play.
#include <stdlib.h>

#include "cli/args/command.h"
#include "cli/output/json.h"
#include "net/files/float_file.h"
#include "net/files/weight_file.h"
#include "net/kernels/blas.h"
#include "net/resnet/quantise.h"
#include "net/train/quantising_cost.h"

typedef struct {
    int positions;
} Settings;

static const Option options[] = {
    {"positions", OPTION_INT, offsetof(Settings, positions), "N", "2000",
     "Compare the quantised net with the floats on this many positions", 1, 1e6},
    {0},
};

static void print_result(const Call *call, NetKind kind, Hash hash, QuantisingCost cost) {
    const char *out = call->arguments.items[1];
    if (!call->common.json) {
        console_print(stdout, "wrote a %s net for %dx%d to %s\n", kind_name(kind).text, kind.size,
                      kind.size, out);
        printf("quantising changed %.1f%% of best moves in %d positions, and values by %.4f\n",
               100 * cost.changed_moves, cost.positions, cost.value_error);
        return;
    }
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "net", kind_name(kind).text);
    json_add_count(result, "size", (uint64_t)kind.size);
    json_add_text(result, "weights", out);
    json_add_hash(result, "weights_sha256", hash);
    json_add_count(result, "positions", (uint64_t)cost.positions);
    json_add_real(result, "changed_moves", cost.changed_moves);
    json_add_real(result, "value_error", cost.value_error);
    json_print(result);
}

static bool run_command(const Call *call, Error *error) {
    const char *in = call->arguments.items[0], *out = call->arguments.items[1];
    FloatFile floats;
    if (!blas_prepare(error) || !float_file_read(in, &floats, error))
        return false;
    Model *model = model_blank(floats.kind);
    resnet_quantise(floats.kind, floats.weights, model_tensors(model, NULL));
    model = model_seal(model, error);
    Hash hash;
    bool ok = model ? weight_file_write(out, model, &hash, error) : error_prefix(error, "%s", in);
    int positions = ((const Settings *)call->settings)->positions;
    if (ok)
        print_result(call, floats.kind, hash,
                     resnet_quantising_cost(model, floats.weights, positions));
    model_release(model);
    free(floats.weights);
    return ok;
}

const Command import_command = {
    .name = "import",
    .summary = "Quantise a resnet's float weights, so that it can play",
    .usage = "FLOATS WEIGHTS",
    .details = "FLOATS is a safetensors file with the tensors of docs/nets.md, such as a saved "
               "state_dict. Their shapes give the size of the net and of the board.",
    .min_arguments = 2,
    .max_arguments = 2,
    .writes_last_argument = true,
    .ignores = "size seed worker evaluator",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples = {{"import floats.safetensors net.safetensors",
                  "A net to play, duel or train further with --from"}},
    .run = run_command,
};
