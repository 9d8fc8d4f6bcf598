// The values of a sweep's --vary, and the terms that it has stored.
#include "farm/sweep/grid.h"
#include "tests/fuzz/support/fuzz.h"

static void check_runs(const cJSON *terms) {
    Error error = {0};
    Grid grid = {0};
    if (accepted(grid_expand(&grid, terms, &error), &error)) {
        for (size_t i = 0; i < grid.count; i++) {
            const char *name = buffer_text(&grid.runs[i].name);
            REQUIRE(name[0] && name[0] != '.' && !strpbrk(name, "/,@") && strlen(name) < 250);
        }
    }
    grid_free(&grid);
}

// A line of stored terms, and then one for each --vary.
static void parse(Reader input) {
    TextList lines = take_lines(&input);
    Error error = {0};
    cJSON *terms = grid_terms_new();
    cJSON *earlier = lines.count > 0 ? json_parse_text(lines.items[0]) : NULL;
    bool ok = true;
    for (size_t i = 1; ok && i < lines.count; i++)
        ok = accepted(grid_add_axis(terms, lines.items[i], &error), &error);
    if (ok && earlier && accepted(grid_inherit(terms, earlier, &error), &error))
        check_runs(terms);
    cJSON_Delete(earlier);
    cJSON_Delete(terms);
    lines_free(lines);
}

static void seed(void) {
    seed_json('{', "'options':{'size':'6'},'vary':{'lag':['0','1']},'seeds':2}");
    seed_json('{', "'seeds':1}\nsims=default,4\nnet=pattern,resnet:1x16\npromotion-sprt=0\\,5");
}

const FuzzTarget TARGET = {parse, seed, "default|sims=|from=|time=|iterations=|\\,|\"vary\"", 400};
