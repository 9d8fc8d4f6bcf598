#include "cli/runs/ratings_view.h"

#include <math.h>

#include "cli/output/score_json.h"

// NULL until a net has played the first.
static const RatedNet *newest(const Run *run) {
    size_t played = rated_nets_played(&run->ratings);
    return played > 1 ? &run->ratings.items[played - 1] : NULL;
}

static void put_brief(Buffer *line, const char *label, EloEstimate elo) {
    if (!isnan(elo.elo))
        buffer_printf(line, ", %s %+.0f±%.0f", label, round(elo.elo) + 0.0,
                      (elo.high - elo.low) / 2);
}

void ratings_put_brief(Buffer *line, const Run *run) {
    const RatedNet *net = newest(run);
    if (!net)
        return;
    put_brief(line, "Elo", net->elo);
    put_brief(line, "doubling", net->doubling);
}

static EloText estimate_text(EloEstimate elo) {
    EloText result;
    snprintf(result.text, sizeof result.text, "%+.0f [%+.0f, %+.0f]", round(elo.elo) + 0.0,
             round(elo.low) + 0.0, round(elo.high) + 0.0);
    return result;
}

void ratings_print(FILE *out, const Run *run) {
    const RatedNet *net = newest(run), *first = run->ratings.items;
    if (!net)
        return;
    fprintf(out, "rating       Elo %s in iteration %d, over iteration %d\n",
            estimate_text(net->elo).text, net->iteration, first->iteration);
    if (!isnan(net->doubling.elo))
        fprintf(out, "doubling     Elo %s from the last doubling of games\n",
                estimate_text(net->doubling).text);
    while (first < net && !first->doubtful)
        first++;
    if (first->doubtful)
        fprintf(out,
                "in doubt     the ratings from iteration %d, in which a caught worker played\n",
                first->iteration);
}

void ratings_add_json(cJSON *result, const Run *run) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < rated_nets_played(&run->ratings); i++) {
        const RatedNet *net = &run->ratings.items[i];
        cJSON *item = cJSON_CreateObject();
        json_add_count(item, "iteration", (uint64_t)net->iteration);
        json_add_count(item, "games", run->iterations[net->iteration].games);
        json_add_real(item, "seconds", run->iterations[net->iteration].elapsed);
        json_add_elo(item, net->elo);
        json_add(item, "doubtful", cJSON_CreateBool(net->doubtful));
        json_add(list, NULL, item);
    }
    json_add(result, "ratings", list);
    const RatedNet *net = newest(run);
    bool is_known = net && !isnan(net->doubling.elo);
    cJSON *doubling = is_known ? cJSON_CreateObject() : cJSON_CreateNull();
    if (is_known)
        json_add_elo(doubling, net->doubling);
    json_add(result, "last_doubling", doubling);
}
