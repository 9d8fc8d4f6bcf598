// `flipfarm convert`: convert games between file formats.
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "cli/args/game_input.h"
#include "cli/output/json.h"

typedef struct {
    int from, to; // each a Format
    bool skip_bad;
} Settings;

static const Option options[] = {
    {"from", OPTION_CHOICE, offsetof(Settings, from), "auto|txt|ggf|pgn|wtb|jsonl|obf|csv|sgf",
     "auto", .help = "The format of IN; auto goes by its ending, or else its content"},
    {"to", OPTION_CHOICE, offsetof(Settings, to), "auto|txt|ggf|pgn|wtb|jsonl", "auto",
     .help = "The format of OUT; auto goes by its ending"},
    SKIP_BAD_OPTION(offsetof(Settings, skip_bad)),
    {0},
};

typedef struct {
    const char *in, *out;
    Format from, to;
    size_t games;
    SkipLog skips;
} Conversion;

static bool settle_output(Conversion *job, Error *error) {
    if (job->to == FORMAT_AUTO)
        job->to = format_of_path(job->out);
    if (job->to == FORMAT_AUTO && strcmp(job->out, "/dev/stdout") == 0)
        job->to = FORMAT_TXT;
    return job->to != FORMAT_AUTO ||
           error_set(error, ERROR_INPUT,
                     "the ending of %s names no format; end it in .txt, .ggf, .pgn, .wtb or "
                     ".jsonl, or use --to",
                     job->out);
}

static bool copy_games(const Call *call, Conversion *job, GameReader *reader, GameWriter *writer,
                       Error *error) {
    TaggedGame game;
    bool found;
    while (game_reader_next(reader, &game, &found, error)) {
        if (*call->stop)
            return error_set(error, ERROR_INTERRUPTED, "stopped after %zu games", job->games);
        if (!found)
            return job->games > 0 || error_set(error, ERROR_INPUT,
                                               "%s holds no %sgames; check the file, or use --from",
                                               job->in, job->skips.count ? "good " : "");
        if (!format_holds(job->to, &game, error)) {
            if (!game_reader_reject(reader, error))
                return false;
            continue;
        }
        if (!game_writer_put(writer, &game, error))
            return false;
        if (++job->games % 4096 == 0)
            console_progress(call->console, "convert: %zu games", job->games);
    }
    return false;
}

// Games on standard output leave no room for a result, unless --json asks for one.
static void print_result(const Call *call, const Conversion *job) {
    if (call->common.json) {
        cJSON *result = cJSON_CreateObject();
        json_add_count(result, "games", job->games);
        json_add_count(result, "skipped", job->skips.count);
        json_add_text(result, "from", format_name(job->from));
        json_add_text(result, "to", format_name(job->to));
        json_print(result);
    } else if (!path_is_standard_output(job->out)) {
        console_print(stdout, "wrote %zu game%s to %s\n", job->games, job->games == 1 ? "" : "s",
                      job->out);
    }
}

static bool run(const Call *call, Error *error) {
    const Settings *settings = call->settings;
    Conversion job = {.in = path_of_input(call->arguments.items[0]),
                      .out = path_of_output(call->arguments.items[1]),
                      .to = (Format)settings->to};
    if (call->common.json && strcmp(job.out, "/dev/stdout") == 0)
        return error_set(error, ERROR_INPUT,
                         "the games and --json cannot share standard output; name a file as OUT");
    ReadOptions reading = game_input_options(call, settings->skip_bad, &job.skips);
    reading.format = (Format)settings->from;
    GameReader *reader =
        settle_output(&job, error) ? game_reader_open(job.in, reading, error) : NULL;
    GameWriter *writer = reader ? game_writer_open(job.out, job.to, error) : NULL;
    bool ok = writer && copy_games(call, &job, reader, writer, error) &&
              game_writer_commit(writer, error);
    console_clear(call->console);
    game_input_report(&job.skips);
    if (ok) {
        job.from = game_reader_format(reader);
        print_result(call, &job);
    }
    game_writer_close(writer);
    game_reader_close(reader);
    return ok;
}

const Command convert_command = {
    .name = "convert",
    .summary = "Convert games between file formats",
    .usage = "IN OUT",
    .details = "The formats are transcripts (.txt), GGF (.ggf), PGN (.pgn), WTHOR (.wtb) and JSON "
               "Lines (.jsonl); CSV, SGF, JSON arrays and OBF positions (.obf) can be read too. "
               "Every game is replayed and "
               "checked against its recorded result. OUT is replaced only by a complete file. A "
               "dash means standard input or output. Transcripts do not state their board, so "
               "give --size for small ones.",
    .min_arguments = 2,
    .max_arguments = 2,
    .writes_last_argument = true,
    .ignores = "seed worker evaluator",
    .settings_size = sizeof(Settings),
    .groups = {{.table = options}},
    .examples =
        {
            {"convert WTH_2025.wtb games.pgn", "A year of tournament games as text"},
            {"convert server.ggf games.txt --skip-bad",
             "Only the games that a transcript can hold"},
            {"convert - - --to jsonl", "From a pipe to a pipe"},
        },
    .run = run,
};
