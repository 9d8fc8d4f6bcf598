// Players' names. They are looked up as paths, so this works in a folder that holds only one net.
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/players/players.h"
#include "net/files/weight_file.h"
#include "tests/fuzz/support/fuzz.h"

static Path players_folder(void) {
    return path_format("%s/players", fuzz_folder());
}

// A worker must accept every player that the command line does.
static void check_player(const Player *player, int size) {
    Job job = {JOB_EPISODES, size, .players = {*player}};
    Buffer bytes = {0};
    job_encode(&job, &bytes);
    Reader reader = buffer_reader(&bytes);
    Error error;
    require_ok(job_decode(&reader, &job, &error), &error);
    REQUIRE(job.players[0].kind == player->kind && job.players[0].depth == player->depth);
    REQUIRE(job.players[0].game_seconds == player->game_seconds);
    REQUIRE(job.players[0].constants.changed == player->constants.changed);
    REQUIRE(strcmp(job.players[0].command, player->command) == 0);
    buffer_free(&bytes);
}

static void parse(Reader input) {
    if (memchr(input.data, '/', input.left) || memmem(input.data, input.left, "..", 2))
        return;
    Call call = {.common.size = 8 - 2 * (reader_u8(&input) % 3)};
    TextList names = take_lines(&input);
    NamedPlayer players[2];
    size_t count = MIN(names.count, COUNT_OF(players));
    int size, before = open(".", O_PATH | O_CLOEXEC);
    Error error = {0};
    REQUIRE(chdir(players_folder().text) == 0);
    if (accepted(players_load(&call, names.items, count, players, &size, &error), &error)) {
        for (size_t i = 0; i < count; i++)
            check_player(&players[i].player, size);
        players_free(players, count);
    }
    REQUIRE(fchdir(before) == 0);
    close(before);
    lines_free(names);
}

static void seed(void) {
    Model *model = model_synthetic_of((NetKind){NET_RESNET, 4, 1, 16}, 1);
    Path folder = players_folder();
    Error error;
    require_ok(
        folder_make(folder.text, &error) &&
            weight_file_write(path_format("%s/a,net", folder.text).text, model, NULL, &error),
        &error);
    model_release(model);
    seed_text(0, "random,exact=12\nminimax, depth=4");
    seed_text(0, "a,net,sims=400,exact=2,root=puct,cpuct=1.5\nperfect");
    seed_text(2, "a,net,time=1m0.5s\n.@12,sims=0");
    seed_text(0, "a,net,fpu=0.3,gumbel-moves=4,noise-alpha=0.5");
    seed_text(2, "a,net,tc=1m+0.5,threads=1");
    seed_text(0, "gtp,time=2s,grace=500ms,timeout=1h:engine --level 3\nnboard:6:engine");
}

const FuzzTarget TARGET = {
    parse, seed,
    ",sims=|,time=|,tc=|,threads=|,exact=|,depth=|,root=gumbel|greedy|gtp:|nboard:|@|e-9|e9|ms",
    4200};
