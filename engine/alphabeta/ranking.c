#include "engine/alphabeta/ranking.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

enum { EXACT = -1 }; // in place of a depth

typedef struct {
    int move, score;
    bool is_valued; // if not, it is only known to be behind the wanted ones
} Candidate;

typedef struct {
    SearchTeam *team;
    Board board;
    Wanted wanted;
    int count;
    Candidate moves[MAX_MOVES]; // after the last round that was finished
} Field;

// These two value a move if it reaches `least`, and are false if time runs out.
static bool solve_move(const Field *field, double deadline, int least, Candidate *candidate) {
    const SearchCommons *commons = &field->team->commons;
    Endgame endgame = endgame_of(board_play(field->board, candidate->move), commons->scale.size);
    endgame.deadline = deadline;
    endgame.guess = -scale_margin(&commons->scale, candidate->score);
    if (least > -SCORE_LIMIT)
        endgame.highest = MIN(endgame.highest, 2 - scale_margin(&commons->scale, least));
    int margin;
    if (!solver_find_score(field->team->solver, &endgame, &margin))
        return false;
    candidate->score = scale_score(&commons->scale, -margin);
    candidate->is_valued = candidate->score >= least;
    return true;
}

static bool search_move(const Field *field, int depth, int least, Candidate *candidate) {
    SearchTeam *team = field->team;
    Board next = board_play(field->board, candidate->move);
    candidate->is_valued =
        least == -SCORE_LIMIT || -team_search(team, next, depth, -least, 1 - least) >= least;
    if (candidate->is_valued)
        candidate->score = -team_score(team, next, depth, -candidate->score);
    return !team->stopped;
}

static bool comes_before(Candidate a, Candidate b) {
    if (a.is_valued != b.is_valued)
        return a.is_valued;
    return a.score != b.score ? a.score > b.score : a.move < b.move;
}

// False, with the field unchanged, if time runs out. Only the solver takes the deadline from here.
static bool value_all(Field *field, int depth, double deadline) {
    Candidate moves[MAX_MOVES];
    for (int i = 0; i < field->count; i++) {
        Candidate candidate = field->moves[i];
        bool is_wanted = i < field->wanted.best || candidate.move == field->wanted.played;
        int least = is_wanted ? -SCORE_LIMIT : moves[field->wanted.best - 1].score;
        if (!(depth == EXACT ? solve_move(field, deadline, least, &candidate)
                             : search_move(field, depth, least, &candidate)))
            return false;
        int at = i;
        for (; at > 0 && comes_before(candidate, moves[at - 1]); at--)
            moves[at] = moves[at - 1];
        moves[at] = candidate;
    }
    memcpy(field->moves, moves, (size_t)field->count * sizeof *moves);
    return true;
}

// By the net alone, which no deadline cuts short.
static Field field_of(SearchTeam *team, Board board, Wanted wanted) {
    Field field = {.team = team, .board = board, .wanted = {MAX_MOVES, PASS}};
    int size = team->commons.scale.size;
    for (uint64_t moves = board_moves(board, size); moves; moves &= moves - 1)
        field.moves[field.count++] = (Candidate){bits_first(moves), 0, true};
    value_all(&field, 0, 0);
    field.wanted = wanted;
    return field;
}

void ranking_find(SearchTeam *team, Board board, Limits limits, Wanted wanted, Ranking *ranking) {
    const SearchCommons *commons = &team->commons;
    double end = clock_seconds() + limits.time.usual, early = solver_deadline(limits.time);
    team_begin(team, limits.time.usual, INFINITY);
    Field field = field_of(team, board, wanted);
    team->commons.deadline = end;
    bool is_exact = board_empties(board, commons->scale.size) <= limits.exact &&
                    value_all(&field, EXACT, early);
    int solving_depth = team_solving_depth(team, board), depth = 0;
    while (!is_exact && depth <= MIN(solving_depth, limits_depth(limits)) &&
           value_all(&field, depth, end))
        depth += DEPTH_STEP;
    is_exact = is_exact || (depth > solving_depth && value_all(&field, EXACT, end));
    ranking->count = 0;
    for (const Candidate *at = field.moves; at < field.moves + field.count && at->is_valued; at++)
        ranking->moves[ranking->count++] =
            (Choice){at->move, scale_value(&commons->scale, at->score), is_exact};
}
