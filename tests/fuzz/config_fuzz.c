// Command lines and config files, with the options of every command. No command is run.
#include "cli/args/call.h"
#include "cli/args/config.h"
#include "cli/commands/list.h"
#include "cli/workers/workers.h"
#include "engine/board.h"
#include "farm/stats/sprt.h"
#include "net/architecture/kind.h"
#include "tests/fuzz/support/fuzz.h"

// A command line has a word on each line. A config file follows a command line and a zero byte.
enum { COMMAND_LINE, CONFIG, VALUE, PARSERS };

// Runs store their settings as text, so each value must read back from it.
static void check_value(const Option *option, const char *text) {
    union {
        double real;
        uint64_t bits;
    } value = {.bits = 0}, again = value;
    Error error = {0};
    if (!accepted(option_parse(option, text, &value, &error), &error))
        return;
    Buffer written = {0};
    option_format(option, &value, &written);
    require_ok(option_parse(option, buffer_text(&written), &again, &error), &error);
    REQUIRE(again.bits == value.bits ||
            (option->type == OPTION_DURATION && again.real == value.real));
    buffer_free(&written);
}

static void parse_value(const char *text) {
    for (OptionType type = OPTION_FLAG; type <= OPTION_CHOICE; type++)
        check_value(&(Option){"name", type, .value = "one|two", .min = -1e9, .max = 1e9}, text);
    Error error = {0};
    Sprt sprt;
    if (accepted(sprt_parse(text, SPRT_ERROR_RATE, SPRT_ERROR_RATE, &sprt, &error), &error))
        REQUIRE(sprt_is_set(&sprt));
    NetKind kind, again;
    if (accepted(kind_parse(text, 8, &kind, &error), &error))
        REQUIRE(kind_parse(kind_name(kind).text, 8, &again, &error) && kind_equal(kind, again));
}

static void parse_call(TextList lines, const char *config_path) {
    // command_take() moves the words.
    TextList words = {memory_new(lines.count, sizeof *words.items), lines.count};
    memcpy(words.items, lines.items, lines.count * sizeof *words.items);
    Error error = {0};
    const Command *command = NULL;
    Call call = {0};
    Config config = {0};
    if (accepted(command_take(commands, &words, &command, &error), &error) && command &&
        accepted(call_parse(&call, command, words, &error), &error) &&
        accepted(!config_path || config_read(&config, config_path, &call, &error), &error) &&
        accepted(workers_refuse_url_arguments(&call, &error) && call_check_arguments(&call, &error),
                 &error))
        REQUIRE(size_is_valid(call.common.size));
    call_free(&call);
    config_free(&config);
    free(words.items);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    char *text = take_text(&input, 0);
    if (parser == VALUE) {
        parse_value(text);
    } else {
        Reader command_line = reader_of(text, strlen(text));
        TextList lines = take_lines(&command_line);
        parse_call(lines, parser == CONFIG ? fuzz_file(input) : NULL);
        lines_free(lines);
    }
    free(text);
}

static void seed(void) {
    static const char DUEL[] =
        "duel\na\nb\n--games=2\0{\"games\": 10, \"json\": true, \"size\": null,\n"
        "\"seed\": \"18446744073709551615\", \"worker\": [\"threads:1\",],}";
    static const char TRAIN[] = "train\nrun\0{\"time\": \"1h30m\", \"learning-rate\": 1e-3}";
    seed_add(CONFIG, DUEL, sizeof DUEL - 1);
    seed_add(CONFIG, TRAIN, sizeof TRAIN - 1);
    seed_text(COMMAND_LINE, "--size\n6\ntrain\nrun\n--time=90s\n--evaluator\nblas\n--json");
    seed_text(COMMAND_LINE, "cloud\ncreate\n3\n--zone\na\n--zone=b\n--\nredis://:x@y");
    static const char *const VALUES[] = {"1d2h3m4.5s6ms", "-12",  "yes",
                                         "two",           "0,10", "resnet:2x16"};
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        seed_text(VALUE, VALUES[i]);
}

const FuzzTarget TARGET = {
    parse, seed,
    "\n--|\n--help|\n--config=|deploy\nkubernetes\n|tournament\n|\"worker\":|"
    "\"hosts\":[|null|false|\\u0000|e-320|e9|0x|nan|ms|pattern",
    1000};
