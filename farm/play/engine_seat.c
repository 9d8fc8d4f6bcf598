#include "farm/play/engine_seat.h"

// An engine is broken after so many faults in a row: from its first game, or at any later time.
enum { MOST_FIRST_FAULTS = 10, MOST_FAULTS = 50 };

// An engine that runs but fails to start may forfeit the game too, when it is to move.
bool engine_seat_begin_game(EngineSeat *seat, const Job *job, Error *error) {
    seat->has_moved = false;
    if (!seat->engine)
        seat->engine = external_start_with_progress(seat->player, job->size, seat->stop,
                                                    seat->progress, &seat->fault, &seat->failure);
    if (!seat->engine) {
        *error = seat->failure;
        return job->conduct.forfeits && seat->fault.kind;
    }
    external_set_clocks(seat->engine, seat->player);
    external_new_game(seat->engine);
    return true;
}

static bool count_fault(EngineSeat *seat, const GameRecord *record, Error *error) {
    // An engine may well resign every game against a stronger one.
    if (record->fault.kind == FAULT_RESIGNATION && seat->has_moved)
        return true;
    return ++seat->faults < (seat->has_held ? MOST_FAULTS : MOST_FIRST_FAULTS) ||
           error_prefix(error, "an engine has failed in %d games in a row, last in game %u",
                        seat->faults, record->index + 1);
}

bool engine_seat_move(EngineSeat *seat, LiveGame *live, double *seconds, Error *error) {
    GameRecord *record = &live->record;
    if (!seat->engine) {
        record->fault = seat->fault;
        *error = seat->failure;
        return count_fault(seat, record, error);
    }
    int square;
    bool moved = external_move(seat->engine, &record->game, &square, error);
    MoveReport report = external_last_move(seat->engine);
    *seconds = report.seconds;
    if (moved) {
        record->notes.moves[record->game.length] = (MoveNote){report.seconds, report.value};
        game_play(&record->game, square);
        seat->has_moved = true;
        return true;
    }
    record->fault = *external_fault(seat->engine);
    engine_seat_close(seat);
    if (live_game_is_void(live))
        return true;
    if (live->job->conduct.forfeits && record->fault.kind)
        return count_fault(seat, record, error);
    if (live->job->kind == JOB_MATCH && record->fault.kind)
        error_set(error, error->kind, "%s; with --on-fault lose, this would cost it one game",
                  error->message);
    return error_prefix(error, "game %u", record->index + 1);
}

// A game that its opponent's failure has cut short proves nothing.
void engine_seat_end_game(EngineSeat *seat, const GameRecord *record) {
    if (seat->has_moved && (!record->fault.kind || record->fault.kind == FAULT_RESIGNATION)) {
        seat->has_held = true;
        seat->faults = 0;
    }
}

void engine_seat_close(EngineSeat *seat) {
    external_close(seat->engine);
    seat->engine = NULL;
}
