#include "farm/analysis/analysis.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "farm/play/turn.h"

struct Analyst {
    Player player;
    const Model *model;
    const Kernels *kernels;
    int threads;
    Turn *turns;      // one for each thread; alpha-beta, with threads of its own, is in the first
    ThreadPool *pool; // NULL with alpha-beta
    Solver *solver;   // on that pool
    const atomic_bool *stop;
};

static bool start_threads(Analyst *analyst, Error *error) {
    if (!turn_use_alphabeta(analyst->turns, &analyst->player, analyst->model, analyst->kernels,
                            analyst->stop, error))
        return false;
    if (analyst->turns->team)
        return true;
    analyst->pool = thread_pool_new(analyst->threads, error);
    if (analyst->pool)
        analyst->solver = solver_new_team(analyst->stop, analyst->pool, analyst->threads, NULL);
    return analyst->pool != NULL;
}

Analyst *analyst_new(const Player *player, Model *model, const Kernels *kernels,
                     const atomic_bool *stop, Error *error) {
    Analyst *analyst = memory_new(1, sizeof *analyst);
    *analyst = (Analyst){*player, model, kernels, .threads = MAX(player->threads, 1), .stop = stop};
    analyst->turns = memory_new((size_t)analyst->threads, sizeof(Turn));
    for (int i = 0; i < analyst->threads; i++)
        analyst->turns[i] = turn_new(solver_new(stop), model);
    if (start_threads(analyst, error))
        return analyst;
    analyst_free(analyst);
    return NULL;
}

void analyst_free(Analyst *analyst) {
    if (!analyst)
        return;
    for (int i = 0; i < analyst->threads; i++) {
        solver_free(analyst->turns[i].solver);
        turn_free(&analyst->turns[i]);
    }
    free(analyst->turns);
    solver_free(analyst->solver);
    thread_pool_free(analyst->pool);
    free(analyst);
}

static bool is_stopped(const Analyst *analyst) {
    return analyst->stop && atomic_load(analyst->stop);
}

static int exact_empties(const Player *player) {
    return player->kind == PLAYER_PERFECT ? SQUARES : MAX(player->exact, ANALYSIS_EXACT_EMPTIES);
}

bool analyst_has_values(const Analyst *analyst, Board board, int size) {
    return analyst->player.kind == PLAYER_NET ||
           board_empties(board, size) <= exact_empties(&analyst->player);
}

// The position that gives a move its value.
typedef struct {
    Board board; // the mover has a choice, or the game is over
    int sign;    // 1 if that mover made the move, and -1 if not
    Line line;   // that leads there
} Sequel;

static void line_add(Line *line, int move) {
    if (line->length < MAX_LINE_MOVES)
        line->moves[line->length++] = (uint8_t)move;
}

// A search spends nothing on a forced move, so passes and forced moves are played out first.
static Sequel follow_move(Board board, int size, int move) {
    Sequel sequel = {board_play(board, move), -1, {1, {(uint8_t)move}}};
    for (;; sequel.sign = -sequel.sign) {
        board = sequel.board;
        uint64_t moves = board_moves(board, size);
        if (bits_count(moves) > 1 || (!moves && !board_moves(board_pass(board), size)))
            return sequel;
        sequel.board = moves ? board_play(board, bits_first(moves)) : board_pass(board);
        if (moves)
            line_add(&sequel.line, bits_first(moves));
    }
}

// One position whose moves are being valued without alpha-beta.
typedef struct {
    Analyst *analyst;
    Board board;
    int size;
    double end; // of its time, on clock_seconds()
    MoveValue *unsolved[MAX_MOVES];
    int count;
    atomic_int next;
} Study;

static void search_move(const Study *study, Turn *turn, const Player *player, MoveValue *value) {
    const Analyst *analyst = study->analyst;
    Sequel sequel = follow_move(study->board, study->size, value->move);
    TurnTask task = {
        .player = player, .board = sequel.board, .size = study->size, .unsolvable = true};
    turn_start(turn, &task);
    for (Board leaf; turn_next_leaf(turn, &leaf);) {
        if (is_stopped(analyst))
            return;
        Prediction prediction;
        model_evaluate(analyst->model, analyst->kernels, &leaf, 1, &prediction);
        search_feed(turn->search, &prediction);
    }
    value->discs = (float)sequel.sign * value_discs(turn->result.value, study->size);
    value->line = sequel.line;
    Line rest = search_line(turn->search);
    for (int i = 0; i < rest.length; i++)
        line_add(&value->line, rest.moves[i]);
}

static void search_moves(void *context, int thread) {
    Study *study = context;
    Analyst *analyst = study->analyst;
    Player player = analyst->player;
    for (int i; (i = study->next++) < study->count && !is_stopped(analyst);) {
        int rounds = (study->count - i + analyst->threads - 1) / analyst->threads;
        if (player_has_clock(&player)) // 0 would mean no clock
            player.seconds = MAX((float)(study->end - clock_seconds()) / (float)rounds, FLT_MIN);
        search_move(study, &analyst->turns[thread], &player, study->unsolved[i]);
    }
}

// Leaves the value as it is if the move is beyond the solver's reach or its deadline.
static void solve_move(const Study *study, double deadline, MoveValue *value) {
    const Player *player = &study->analyst->player;
    int size = study->size, score;
    Sequel sequel = follow_move(study->board, size, value->move);
    bool within_reach = board_empties(study->board, size) <= exact_empties(player) ||
                        board_empties(sequel.board, size) <= player->exact ||
                        !board_moves(sequel.board, size);
    Endgame endgame = endgame_of(sequel.board, size);
    endgame.deadline = deadline;
    if (within_reach && solver_find_score(study->analyst->solver, &endgame, &score))
        *value = (MoveValue){value->move, (float)(sequel.sign * score), true, value->line};
}

static void insert(Analysis *analysis, MoveValue value) {
    int at = analysis->count++;
    for (; at > 0 && analysis->moves[at - 1].discs < value.discs; at--)
        analysis->moves[at] = analysis->moves[at - 1];
    analysis->moves[at] = value;
}

// The solver goes first, and the moves that it leaves share the rest of a net's time.
static void rank_each(Analyst *analyst, Board board, int size, Allowance allowance,
                      Analysis *analysis) {
    Study study = {analyst, board, size, .end = clock_seconds() + allowance.usual};
    double deadline = solver_deadline(allowance);
    MoveValue values[MAX_MOVES];
    int count = 0;
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1, count++) {
        int move = bits_first(moves);
        values[count] = (MoveValue){move, .line = {1, {(uint8_t)move}}};
        solve_move(&study, deadline, &values[count]);
        if (!values[count].exact)
            study.unsolved[study.count++] = &values[count];
    }
    thread_pool_run(analyst->pool, analyst->threads, search_moves, &study);
    for (int i = 0; i < count; i++)
        insert(analysis, values[i]);
}

static void rank_by_alphabeta(const Analyst *analyst, Board board, Allowance allowance,
                              Wanted wanted, Analysis *analysis) {
    SearchTeam *team = analyst->turns->team;
    Limits limits = turn_limits(&analyst->player, allowance);
    limits.exact = exact_empties(&analyst->player);
    Ranking ranking;
    ranking_find(team, board, limits, wanted, &ranking);
    for (const Choice *choice = ranking.moves; choice < ranking.moves + ranking.count; choice++) {
        float discs = value_discs(choice->value, model_board_size(analyst->model));
        analysis->moves[analysis->count++] =
            (MoveValue){choice->move, choice->is_exact ? roundf(discs) + 0.0F : discs,
                        choice->is_exact, team_line(team, board, choice->move)};
    }
}

// Perfect play after an exact move, as far as the time allows.
static void prove_line(const Analyst *analyst, Endgame endgame, MoveValue *value) {
    Solver *solver = analyst->solver ? analyst->solver : analyst->turns->team->solver;
    Solution step = {(int)value->discs, value->move};
    value->line.length = 0;
    do {
        if (step.move != PASS)
            line_add(&value->line, step.move);
        else if (!board_moves(board_pass(endgame.board), endgame.size))
            return;
        endgame.board =
            step.move == PASS ? board_pass(endgame.board) : board_play(endgame.board, step.move);
        endgame.guess = -step.score;
    } while (value->line.length < MAX_LINE_MOVES && solver_find_move(solver, &endgame, &step));
}

bool analyst_rank(Analyst *analyst, Board board, int size, Inquiry inquiry, Analysis *analysis,
                  Error *error) {
    analysis->count = 0;
    const Player *player = &analyst->player;
    int empties = board_empties(board, size);
    if (!board_moves(board, size))
        return keep_going(analyst->stop, error);
    if (!analyst_has_values(analyst, board, size))
        return error_set(error, ERROR_INPUT,
                         "this player has no values in discs before the last %d empty squares, and "
                         "here there are %d; name a trained net",
                         exact_empties(player), empties);
    GameClock full = turn_full_clock(player);
    Allowance allowance = turn_allowance(player, full.left > 0 ? &full : NULL, empties);
    Endgame endgame = endgame_of(board, size);
    endgame.deadline = clock_seconds() + allowance.usual;
    if (analyst->turns->team)
        rank_by_alphabeta(analyst, board, allowance, inquiry.wanted, analysis);
    else
        rank_each(analyst, board, size, allowance, analysis);
    for (int i = 0; i < MIN(inquiry.lines, analysis->count); i++)
        if (analysis->moves[i].exact)
            prove_line(analyst, endgame, &analysis->moves[i]);
    if (is_stopped(analyst))
        analysis->count = 0;
    return keep_going(analyst->stop, error);
}

const MoveValue *analysis_find(const Analysis *analysis, int move) {
    for (int i = 0; i < analysis->count; i++)
        if (analysis->moves[i].move == move)
            return &analysis->moves[i];
    return NULL;
}
