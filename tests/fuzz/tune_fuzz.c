// The player and the ranges of `tune`, a line each.
#include <string.h>

#include "cli/tune/variants.h"
#include "tests/fuzz/support/fuzz.h"

static void check_range(const Range *range) {
    Buffer text = {0};
    range_format(range, &text);
    Range again;
    Error error;
    require_ok(range_parse(buffer_text(&text), &again, &error), &error);
    REQUIRE(again.low == range->low && again.high == range->high);
    for (int quarter = 0; quarter <= 4; quarter++) {
        double value = range_round(range, range_value(range, quarter / 4.0));
        double place = range_place(range, value);
        REQUIRE(value >= range->low && value <= range->high && place >= 0 && place <= 1);
    }
    buffer_free(&text);
}

static void check_variant(const Variants *variants) {
    double values[MAX_RANGES];
    for (size_t i = 0; i < variants->count; i++)
        values[i] = variants->ranges[i].high;
    NamedPlayer variant;
    Error error;
    require_ok(variants_make(variants, values, &variant, &error), &error);
    REQUIRE(variant.player.kind == variants->base->player.kind);
    players_free(&variant, 1);
}

static void parse(Reader input) {
    if (memchr(input.data, '/', input.left) || memmem(input.data, input.left, "files", 5))
        return;
    reader_u8(&input);
    TextList lines = take_lines(&input);
    Variants variants = {0};
    NamedPlayer player;
    int size;
    Error error = {0};
    if (lines.count > 1 &&
        accepted(
            variants_read_ranges(&variants, (TextList){lines.items + 1, lines.count - 1}, &error),
            &error)) {
        for (size_t i = 0; i < variants.count; i++)
            check_range(&variants.ranges[i]);
        if (players_load(&(Call){.common.size = 8}, lines.items, 1, &player, &size, &(Error){0})) {
            if (accepted(variants_bind(&variants, &player, &error), &error))
                check_variant(&variants);
            players_free(&player, 1);
        }
    }
    variants_free(&variants);
    lines_free(lines);
}

static void seed(void) {
    seed_text(0, "minimax, depth=4,name=\"a,b\"\ndepth=1:6\nexact=0:12:3");
    seed_text(0, "gtp,init=\"level {a}\",dir=x:engine --b={b}\na=-3:3\nb=0.001:1e3");
    seed_text(0, "nboard,init='set contempt 2':6:engine\ncontempt=-5:5\nwidth=0.0:1");
}

const FuzzTarget TARGET = {parse, seed,
                           ",init=|set |{a}|{b}|exact=|depth=|gtp:|nboard:|e-9|e9|:", 4200};
