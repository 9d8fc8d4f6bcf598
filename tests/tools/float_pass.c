// float_pass FLOATS [INDEX...]: runs a resnet's floats over fixed examples, less those named, for
// comparison with PyTorch.
// Writes samples.safetensors, outputs.safetensors and gradient.safetensors in the current folder.
#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "net/architecture/learner.h"
#include "net/files/float_file.h"
#include "net/files/sample_file.h"
#include "net/kernels/blas.h"
#include "net/resnet/learn.h"
#include "net/resnet/pass.h"
#include "tests/support/boards.h"

enum { EXAMPLES = 2 * PASS_BOARDS + 5 };

static void fill(const void *examples, int index, Example *example) {
    *example = ((const Example *)examples)[index];
}

// `left_out` rises, and ends with NULL.
static int make_examples(int size, char **left_out, Example *examples) {
    Board boards[EXAMPLES];
    random_boards(size, 1, boards, EXAMPLES);
    int count = 0;
    for (int i = 0; i < EXAMPLES; i++) {
        if (*left_out && strtol(*left_out, NULL, 10) == i) {
            left_out++;
            continue;
        }
        uint64_t legal = board_moves(boards[i], size);
        Example *example = &examples[count++];
        *example = (Example){.board = boards[i], .value = sinf((float)i)};
        example->policy[bits_first(legal)] = 0.75F;
        example->policy[bits_nth(legal, bits_count(legal) - 1)] += 0.25F;
    }
    return count;
}

// Each row has the logits and then the value before tanh.
static bool write_outputs(const FloatFile *floats, const Example *examples, int count, Loss loss,
                          Error *error) {
    FloatNet net = float_net_new(floats->kind, floats->weights);
    Pass *pass = pass_new(&net);
    const Tensor tensors[] = {{"outputs", TENSOR_REALS, {count, net.layers.cells + 1}, 0, NULL},
                              {"losses", TENSOR_REALS, {2}, 0, NULL}};
    Buffer bytes = {0};
    safetensors_put_header(&(Note){0}, tensors, 2, &bytes);
    for (int i = 0; i < count; i++) {
        Prediction output;
        pass_forward(pass, &examples[i].board, 1, &output);
        for (int cell = 0; cell < net.layers.cells; cell++)
            buffer_put_f32(&bytes, output.logits[cell_square(cell, floats->kind.size)]);
        buffer_put_f32(&bytes, output.value);
    }
    buffer_put_f32(&bytes, (float)loss.policy);
    buffer_put_f32(&bytes, (float)loss.value);
    bool ok = file_write("outputs.safetensors", bytes.data, bytes.size, error);
    buffer_free(&bytes);
    pass_free(pass);
    float_net_free(&net);
    return ok;
}

static bool compare(const FloatFile *floats, char **left_out, ThreadPool *pool, Error *error) {
    Example examples[EXAMPLES];
    Batch batch = {fill, examples, make_examples(floats->kind.size, left_out, examples)};
    Parameters parameters = {.weights = floats->weights};
    void *learner = RESNET_LEARNER.open(floats->kind, &parameters);
    float *gradient = memory_new(floats->count, sizeof *gradient);
    Loss loss = RESNET_LEARNER.step(learner, pool, &batch, &parameters, 0, gradient);
    bool ok = float_file_write("gradient.safetensors", floats->kind, gradient, error) &&
              sample_file_write("samples.safetensors", floats->kind.size, &batch, &(Note){0}, NULL,
                                error) &&
              write_outputs(floats, examples, batch.count, loss, error);
    free(gradient);
    RESNET_LEARNER.close(learner);
    return ok;
}

int main(int argc, char **argv) {
    Error error = {.message = "name one file"};
    FloatFile floats = {0};
    ThreadPool *pool = thread_pool_new(2, &error);
    bool ok = argc >= 2 && pool && blas_prepare(&error) &&
              float_file_read(argv[1], &floats, &error) && compare(&floats, argv + 2, pool, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    free(floats.weights);
    thread_pool_free(pool);
    return !ok;
}
