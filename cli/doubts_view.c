#include "cli/doubts_view.h"

#include "cli/console.h"
#include "farm/learn/doubts.h"

static cJSON *iterations_json(const Run *run, const bool *flags) {
    cJSON *list = cJSON_CreateArray();
    for (size_t number = 0; number < run->iteration_count; number++)
        if (flags[number])
            json_add_count(list, NULL, number);
    return list;
}

static cJSON *names_json(const CaughtList *caught) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < caught->count; i++)
        json_add_text(list, NULL, caught->items[i].name);
    return list;
}

// What cannot be read is null, never an empty list.
void doubts_add_json(cJSON *result, const Run *run) {
    Doubts doubts;
    Error error;
    bool ok = doubts_read(run, &doubts, &error);
    json_add(result, "caught_workers", ok ? names_json(&doubts.caught) : cJSON_CreateNull());
    json_add(result, "iterations_to_replay",
             ok ? iterations_json(run, doubts.in_doubt) : cJSON_CreateNull());
    json_add(result, "affected_iterations",
             ok ? iterations_json(run, doubts.affected) : cJSON_CreateNull());
    doubts_free(&doubts);
}

// "iteration 4", or "iterations 1 to 3, 7".
static void print_iterations(FILE *out, const Run *run, const bool *flags) {
    size_t count = 0;
    for (size_t number = 0; number < run->iteration_count; number++)
        count += flags[number];
    const char *before = count == 1 ? "iteration " : "iterations ";
    for (size_t first = 0, end; first < run->iteration_count; first = end + 1) {
        for (end = first; end < run->iteration_count && flags[end];)
            end++;
        if (end == first)
            continue;
        fprintf(out, "%s%zu", before, first);
        if (end > first + 1)
            fprintf(out, " to %zu", end - 1);
        before = ", ";
    }
}

static void print_affected(FILE *out, const Run *run, const bool *affected) {
    int sound = doubts_first_flag(run, affected) - 1;
    if (sound < 0)
        return;
    fprintf(out, "affected     ");
    print_iterations(out, run, affected);
    fprintf(out, ", and so all later nets, may rest on wrong games: the\n"
                 "             games, nets or trainer's state that could mend them are gone\n");
    while (sound > 0 && !path_exists(run_net_file(run, sound).text))
        sound--;
    if (sound > 0)
        console_print(out, "             to be rid of them, start a new run --from %s@%d\n",
                      run->folder.text, sound);
    else
        fprintf(out, "             to be rid of them, start a new run\n");
}

void doubts_print(FILE *out, const Run *run) {
    Doubts doubts;
    Error error;
    if (!doubts_read(run, &doubts, &error))
        console_print(out, "caught       not known: %s\n", error.message);
    for (size_t i = 0; i < doubts.caught.count; i++)
        console_print(out, "caught       %s\n", doubts.caught.items[i].name);
    if (doubts_first_flag(run, doubts.in_doubt) > 0) {
        fprintf(out, "to replay    ");
        print_iterations(out, run, doubts.in_doubt);
        fprintf(out, ", which `train` checks for wrong games before it goes on\n");
    }
    print_affected(out, run, doubts.affected);
    doubts_free(&doubts);
}
