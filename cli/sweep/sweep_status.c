#include "cli/sweep/sweep_status.h"

#include "cli/output/json.h"
#include "farm/learn/loop.h"
#include "farm/runs/run_open.h"
#include "farm/sweep/divergence.h"
#include "farm/sweep/sweep_folder.h"

static const char *state_of(const Run *run, bool is_running) {
    if (run && divergence_iteration(run) > 0)
        return "diverged";
    if (run && !loop_needs_workers(run))
        return "finished";
    if (run && ledger_presence(run->ledger) != MANAGER_ABSENT)
        return "training";
    return is_running ? "waiting" : "unfinished";
}

// A run that is just being begun cannot be read yet.
static cJSON *run_status(const char *folder, bool is_running) {
    Run *run = run_open(folder, DATABASE_READ, &(Error){0});
    const Iteration latest = run ? *run_latest(run) : (Iteration){0};
    cJSON *result = cJSON_CreateObject();
    json_add_text(result, "folder", folder);
    json_add_text(result, "state", state_of(run, is_running));
    json_add_real(result, "iterations", latest.number);
    json_add_real(result, "games", (double)latest.games);
    json_add_real(result, "seconds", latest.elapsed);
    run_close(run);
    return result;
}

static void print_status(FILE *out, const cJSON *status) {
    fprintf(out, "state        %s\n\n%-10s  %10s  %10s  %7s  run\n", json_text(status, "state"),
            "state", "iterations", "games", "time");
    for (const cJSON *it = json_first(status, "runs"); it; it = it->next)
        console_print(out, "%-10s  %10d  %10.0f  %7s  %s\n", json_text(it, "state"),
                      json_int(it, "iterations"), json_real(it, "games"),
                      duration_text(json_real(it, "seconds")).text, json_text(it, "folder"));
}

bool sweep_status_draw(const Call *call, FILE *out, bool *finished, Error *error) {
    const char *folder = call->arguments.items[0];
    cJSON *terms = NULL;
    Ledger *ledger = sweep_open(folder, DATABASE_READ, error);
    bool ok = ledger && sweep_read_terms(ledger, &terms, error);
    bool is_running = ok && ledger_presence(ledger) != MANAGER_ABSENT;
    ledger_close(ledger);
    cJSON *status = cJSON_CreateObject();
    json_add_text(status, "state", is_running ? "running" : "not running");
    cJSON *runs = cJSON_AddArrayToObject(status, "runs");
    *finished = !is_running;
    for (const cJSON *name = json_first(terms, "runs"); cJSON_IsString(name); name = name->next) {
        cJSON *run = run_status(path_format("%s/%s", folder, name->valuestring).text, is_running);
        *finished &= json_is(run, "state", "finished") || json_is(run, "state", "diverged");
        json_add(runs, NULL, run);
    }
    if (ok && call->common.json)
        json_write(out, cJSON_Duplicate(status, true));
    else if (ok)
        print_status(out, status);
    cJSON_Delete(status);
    cJSON_Delete(terms);
    return ok;
}
