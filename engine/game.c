#include "engine/game.h"

// In an encoded game's first byte, beside the size.
enum { SIZE_BITS = 15, OWN_START = 16, WHITE_STARTS = 32 };

Position position_start(int size) {
    return (Position){.board = board_start(), .mover = BLACK, .size = size};
}

uint64_t position_moves(const Position *position) {
    return board_moves(position->board, position->size);
}

uint64_t position_discs(const Position *position, Colour colour) {
    return colour == position->mover ? position->board.own : position->board.other;
}

bool position_is_over(const Position *position) {
    return !position_moves(position) && !board_moves(board_pass(position->board), position->size);
}

int position_margin(const Position *position, Colour colour) {
    int margin = board_margin(position->board, position->size);
    return colour == position->mover ? margin : -margin;
}

uint64_t position_settle(Position *position) {
    Board passed = board_pass(position->board);
    uint64_t moves = position_moves(position);
    if (!moves && (moves = board_moves(passed, position->size))) {
        position->board = passed;
        position->mover = !position->mover;
    }
    return moves;
}

uint64_t position_play(Position *position, int square) {
    position->board = board_play(position->board, square);
    position->mover = !position->mover;
    return position_settle(position);
}

Game game_start(int size) {
    return game_from(position_start(size));
}

Game game_from(Position start) {
    position_settle(&start);
    return (Game){.start = start, .now = start};
}

bool game_play(Game *game, int square) {
    if (square < 0 || square >= SQUARES || !(position_moves(&game->now) & square_bit(square)))
        return false;
    position_play(&game->now, square);
    game->moves[game->length++] = (uint8_t)square;
    return true;
}

Game game_prefix(const Game *game, int length) {
    Game prefix = game_from(game->start);
    for (int ply = 0; ply < length; ply++)
        game_play(&prefix, game->moves[ply]);
    return prefix;
}

bool game_has_standard_start(const Game *game) {
    return game->start.mover == BLACK && board_equal(game->start.board, board_start());
}

void game_encode(const Game *game, Buffer *out) {
    const Position *start = &game->start;
    if (game_has_standard_start(game)) {
        buffer_put_u8(out, (uint8_t)start->size);
    } else {
        buffer_put_u8(out, start->size | OWN_START | (start->mover == WHITE ? WHITE_STARTS : 0));
        buffer_put_u64(out, start->board.own);
        buffer_put_u64(out, start->board.other);
    }
    buffer_put_u8(out, (uint8_t)game->length);
    buffer_put(out, game->moves, (size_t)game->length);
}

bool game_decode(Reader *reader, Game *game, uint8_t *choices) {
    int head = reader_u8(reader);
    Position start = position_start(head & SIZE_BITS);
    if (head & OWN_START) {
        start.mover = head & WHITE_STARTS ? WHITE : BLACK;
        start.board.own = reader_u64(reader);
        start.board.other = reader_u64(reader);
    }
    Board board = start.board;
    if (!size_is_valid(start.size) || board.own & board.other ||
        (board.own | board.other) & ~size_area(start.size))
        return false;
    *game = game_from(start);
    size_t length = reader_u8(reader);
    const uint8_t *squares = reader_take(reader, length);
    uint64_t moves = position_moves(&game->now);
    for (size_t ply = 0; squares && ply < length; ply++) {
        if (squares[ply] >= SQUARES || !(moves & square_bit(squares[ply])))
            return false;
        if (choices)
            choices[ply] = (uint8_t)bits_count(moves);
        moves = position_play(&game->now, game->moves[game->length++] = squares[ply]);
    }
    return !reader->failed;
}
