#include "farm/analysis/endgames.h"

#include "base/memory.h"

// Up to this many empty squares, a thread takes a position of its own. A batch is about a second's
// work for each thread, if one of this size is.
enum { SMALL_EMPTIES = 22, BATCH_EMPTIES = 25, LARGEST_BATCH = 1024 };

// A solver, which is part of a search if there is a net.
typedef struct {
    SearchTeam *team;
    Solver *solver;
} Prover;

struct Endgames {
    EndgameSetup setup;
    ThreadPool *pool;
    Prover *provers;           // one for each thread, and then the one that has them all
    const Position *positions; // of the batch under way
    Solution *solutions;
    size_t count;
    atomic_size_t next;
};

static bool prover_open(const Endgames *endgames, int threads, Prover *prover, Error *error) {
    const EndgameSetup *setup = &endgames->setup;
    if (!setup->evaluator)
        prover->solver = solver_new_team(setup->stop, endgames->pool, threads, NULL);
    else
        prover->team = team_new(setup->evaluator, threads, setup->stop, error);
    return prover->solver || prover->team;
}

Endgames *endgames_new(const EndgameSetup *setup, Error *error) {
    Endgames *endgames = memory_new(1, sizeof *endgames);
    endgames->setup = *setup;
    endgames->provers = memory_new((size_t)setup->threads + 1, sizeof(Prover));
    endgames->pool = thread_pool_new(setup->threads, error);
    bool ok = endgames->pool != NULL;
    for (int i = 0; ok && i <= setup->threads; i++)
        ok = prover_open(endgames, i < setup->threads ? 1 : setup->threads, &endgames->provers[i],
                         error);
    if (ok)
        return endgames;
    endgames_free(endgames);
    return NULL;
}

void endgames_free(Endgames *endgames) {
    if (!endgames)
        return;
    for (int i = 0; i <= endgames->setup.threads; i++) {
        team_free(endgames->provers[i].team);
        solver_free(endgames->provers[i].solver);
    }
    thread_pool_free(endgames->pool);
    free(endgames->provers);
    free(endgames);
}

static void prove(const Endgames *endgames, const Prover *prover, size_t index) {
    const Position *position = &endgames->positions[index];
    Solution *solution = &endgames->solutions[index];
    Endgame endgame = endgame_of(position->board, position->size);
    if (endgames->setup.proof == PROOF_RESULT)
        endgame_ask_result(&endgame);
    if (prover->team)
        deepening_solve(prover->team, position->board, endgames->setup.proof, solution);
    else
        solver_find_move(prover->solver, &endgame, solution);
}

static void prove_several(void *context, int thread) {
    Endgames *endgames = context;
    for (size_t index; !*endgames->setup.stop && (index = endgames->next++) < endgames->count;)
        prove(endgames, &endgames->provers[thread], index);
}

static size_t batch_size(const Position *positions, size_t count, size_t threads) {
    uint64_t work = 0, most = (uint64_t)threads << BATCH_EMPTIES;
    size_t size = 0;
    for (; size < MIN(count, threads * LARGEST_BATCH) && work < most; size++) {
        int empties = board_empties(positions[size].board, positions[size].size);
        if (empties > SMALL_EMPTIES)
            break;
        work += (uint64_t)1 << empties;
    }
    return size;
}

size_t endgames_solve(Endgames *endgames, const Position *positions, size_t count,
                      Solution *solutions) {
    int threads = endgames->setup.threads;
    endgames->positions = positions;
    endgames->solutions = solutions;
    endgames->count = batch_size(positions, count, (size_t)threads);
    endgames->next = 0;
    if (endgames->count >= (size_t)threads && threads > 1) {
        thread_pool_run(endgames->pool, threads, prove_several, endgames);
    } else {
        endgames->count = 1;
        prove(endgames, &endgames->provers[threads], 0);
    }
    return *endgames->setup.stop ? 0 : endgames->count;
}

uint64_t endgames_nodes(const Endgames *endgames) {
    uint64_t nodes = 0;
    for (int i = 0; i <= endgames->setup.threads; i++) {
        const Prover *prover = &endgames->provers[i];
        nodes += prover->team ? team_nodes(prover->team) : solver_nodes(prover->solver);
    }
    return nodes;
}
