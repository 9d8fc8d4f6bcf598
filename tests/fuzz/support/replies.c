#include "tests/fuzz/support/replies.h"

#include "base/process/process.h"
#include "farm/engines/external.h"

struct Process {
    Reader output;
    Buffer error_tail;
};

static Process engine; // process_start_in() has no way to be given one

Process *process_start_in(const char *folder, const char *command, Error *error) {
    (void)folder, (void)command, (void)error;
    return &engine;
}

void process_close(Process *process, double grace) {
    (void)process, (void)grace;
}

ProcessStatus process_write(Process *process, const void *data, size_t size, Wait wait) {
    (void)process, (void)wait;
    REQUIRE(memchr(data, '\n', size) == (const char *)data + size - 1);
    return PROCESS_OK;
}

ProcessStatus process_read_line(Process *process, Buffer *line, size_t limit, Wait wait) {
    (void)limit, (void)wait;
    Reader *output = &process->output;
    buffer_clear(line);
    if (output->left == 0)
        return PROCESS_CLOSED;
    const uint8_t *end = memchr(output->data, '\n', output->left);
    size_t length = end ? (size_t)(end - output->data) : output->left;
    buffer_put(line, reader_take(output, length + (end != NULL)), length);
    return PROCESS_OK;
}

void process_describe_end(Process *process, Buffer *text) {
    (void)process;
    buffer_printf(text, "ended");
}

int process_signal(Process *process) {
    (void)process;
    return 0;
}

const Buffer *process_error_tail(Process *process) {
    return &process->error_tail;
}

// The error quotes the engine, and must hold nothing that a terminal would act on.
static bool goes_on(ErrorKind kind, bool ok, Error *error) {
    for (const char *at = error->message; !ok && *at; at++)
        REQUIRE(*at >= ' ' && *at <= '~');
    return accepted_or(kind, ok, error);
}

void replies_parse(Reader output, PlayerKind kind, int size, float seconds) {
    engine.output = output;
    Player player = {.kind = kind, .depth = 1, .seconds = seconds, .timeout = 1, .command = "x"};
    // Half of the inputs on a clock get one for the game, so that fractions and increments are
    // said.
    if (seconds > 0 && output.left % 2 == 0)
        player = (Player){.kind = kind,
                          .depth = 1,
                          .game_seconds = 100.5F,
                          .increment = 0.5F,
                          .timeout = 1,
                          .command = "x"};
    Error error = {0};
    ExternalEngine *outside = external_start(&player, size, NULL, &error);
    if (!goes_on(ERROR_INPUT, outside, &error))
        return;
    external_new_game(outside);
    Game game = game_start(size);
    int square = -1;
    while (!position_is_over(&game.now) &&
           goes_on(ERROR_SYSTEM, external_move(outside, &game, &square, &error), &error))
        REQUIRE(game_play(&game, square));
    external_close(outside);
}
