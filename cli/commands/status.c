#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/run_view.h"
#include "cli/workers.h"
#include "farm/learn/balance.h"
#include "farm/learn/loop.h"
#include "farm/learn/run_nets.h"
#include "farm/manager/worker_board.h"

static void print_details(const Run *run) {
    Buffer text = {0};
    run_nets_list(run, &text);
    printf("kept nets    %s\n", text.size ? buffer_text(&text) : "none");
    printf("settings    ");
    TrainPlan defaults = plan_default();
    Buffer usual = {0};
    for (const PlanPart *part = PLAN_PARTS; part->table; part++) {
        for (const Option *option = part->table; option->name; option++) {
            plan_format(&defaults, part, option, &usual);
            if (plan_format(&run->plan, part, option, &text) &&
                strcmp(buffer_text(&text), buffer_text(&usual)) != 0)
                printf(" --%s=%s", option->name, buffer_text(&text));
        }
    }
    printf(", and defaults otherwise\n");
    printf("limit        %s\n", loop_is_finished(run) ? "reached" : "not reached yet");
    buffer_free(&usual);
    buffer_free(&text);
}

static Balance run_balance(const Run *run, const WorkerBoard *board) {
    bool remote = false;
    for (size_t i = 0; i < board->count; i++)
        remote = remote || strncmp(board->reports[i].name, "threads:", strlen("threads:")) != 0;
    return balance_of(run->iterations, run->iteration_count, &run->plan.settings, remote);
}

// A worker's error may quote anything that its host printed.
static void print_plain(const char *text) {
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
}

static void print_workers(const WorkerBoard *board, const Balance *balance) {
    if (!isnan(balance->workers_wait))
        printf("waiting      workers %.0f%% of the time, trainer %.0f%%\n             %s\n",
               100 * balance->workers_wait, 100 * balance->trainer_waits, balance->advice);
    if (board->count == 0)
        return;
    printf("\nworkers, %s ago:\n", duration_text(board->age).text);
    printf("%-10s %7s %10s %8s %8s  name\n", "state", "threads", "games", "games/s", "failures");
    for (const WorkerReport *it = board->reports; it < board->reports + board->count; it++) {
        printf("%-10s %7d %10" PRIu64 " %8.1f %8d  ", it->state, it->threads, it->games,
               it->games_per_second, it->failures);
        print_plain(it->name);
        if (it->last_error[0]) {
            printf("\n    last error: ");
            print_plain(it->last_error);
        }
        putchar('\n');
    }
}

static void print_json(const Run *run, const WorkerBoard *board, const Balance *balance) {
    cJSON *result = run_json(run);
    json_add(result, "workers", worker_reports_json(board->reports, board->count));
    json_add_real(result, "workers_age", board->count > 0 ? board->age : NAN);
    json_add_real(result, "workers_wait", balance->workers_wait);
    json_add_real(result, "trainer_waits", balance->trainer_waits);
    json_add_text(result, "advice", balance->advice);
    json_print(result);
}

static bool run_command(const Call *call, Error *error) {
    Run *run = run_open(call->arguments.items[0], DATABASE_READ, error);
    WorkerBoard board = {0};
    bool ok = run && worker_board_read(run->ledger, &board, error);
    if (ok) {
        Balance balance = run_balance(run, &board);
        if (call->common.json) {
            print_json(run, &board, &balance);
        } else {
            run_print_summary(run);
            print_details(run);
            print_workers(&board, &balance);
        }
    }
    free(board.reports);
    run_close(run);
    return ok;
}

const Command status_command = {
    .name = "status",
    .summary = "Show how far a run has come",
    .usage = "RUN",
    .details = "It changes nothing, and works while the run is training.",
    .min_arguments = 1,
    .max_arguments = 1,
    .examples =
        {
            {"status run", "Progress, strength, settings, workers, and who waits for whom"},
            {"status run --json", "The same, with every evaluation, for scripts"},
        },
    .run = run_command,
};
