#include "tests/support/naive.h"

#include "engine/simple_players.h"

enum { OWN = 1, OTHER = -1, EMPTY = 0, WALL = 2 };

// The 8x8 frame with a wall around it.
typedef struct {
    int cells[10][10];
} Grid;

static Grid grid_of(Board board, int size) {
    Grid grid;
    int first = 5 - size / 2;
    for (int row = 0; row < 10; row++) {
        for (int column = 0; column < 10; column++) {
            bool inside =
                row >= first && row < first + size && column >= first && column < first + size;
            int square = 8 * (row - 1) + column - 1;
            grid.cells[row][column] =
                inside ? (int)(board.own >> square & 1) - (int)(board.other >> square & 1) : WALL;
        }
    }
    return grid;
}

static uint64_t cell_bit(int row, int column) {
    return (uint64_t)1 << (unsigned)(8 * (row - 1) + column - 1) % SQUARES;
}

static uint64_t grid_flips(const Grid *grid, int square) {
    if (grid->cells[square / 8 + 1][square % 8 + 1] != EMPTY)
        return 0;
    uint64_t flips = 0;
    for (int down = -1; down <= 1; down++) {
        for (int right = -1; right <= 1; right++) {
            uint64_t run = 0;
            int row = square / 8 + 1 + down;
            int column = square % 8 + 1 + right;
            for (; grid->cells[row][column] == OTHER; row += down, column += right)
                run |= cell_bit(row, column);
            if (grid->cells[row][column] == OWN)
                flips |= run;
        }
    }
    return flips;
}

uint64_t naive_flips(Board board, int size, int square) {
    Grid grid = grid_of(board, size);
    return grid_flips(&grid, square);
}

uint64_t naive_moves(Board board, int size) {
    Grid grid = grid_of(board, size);
    uint64_t moves = 0;
    for (int square = 0; square < SQUARES; square++)
        moves |= (uint64_t)(grid_flips(&grid, square) != 0) << square;
    return moves;
}

Board naive_play(Board board, int size, int square) {
    uint64_t gained = naive_flips(board, size, square) | (uint64_t)1 << square;
    return (Board){.own = board.other & ~gained, .other = board.own | gained};
}

int naive_margin(Board board, int size) {
    int own = 0;
    int other = 0;
    for (int square = 0; square < SQUARES; square++) {
        own += (int)(board.own >> square & 1);
        other += (int)(board.other >> square & 1);
    }
    if (own == other)
        return 0;
    return own > other ? size * size - 2 * other : 2 * own - size * size;
}

int naive_transform(int square, int symmetry) {
    int column = symmetry & 1 ? 7 - square % 8 : square % 8;
    int row = symmetry & 2 ? 7 - square / 8 : square / 8;
    return symmetry & 4 ? 8 * column + row : 8 * row + column;
}

Solution naive_solve(Board board, int size) {
    uint64_t moves = naive_moves(board, size);
    if (!moves) {
        Board passed = {board.other, board.own};
        bool over = !naive_moves(passed, size);
        return (Solution){over ? naive_margin(board, size) : -naive_solve(passed, size).score,
                          PASS};
    }
    Solution best = {-SQUARES - 1, PASS};
    for (int square = 0; square < SQUARES; square++) {
        if (moves >> square & 1) {
            int score = -naive_solve(naive_play(board, size, square), size).score;
            best = score > best.score ? (Solution){score, square} : best;
        }
    }
    return best;
}

Board scattered_board(int size, int empties, Random *random) {
    Board board = {0, 0};
    uint32_t share = random_below(random, 17);
    for (int left = size * size; left > empties; left--) {
        uint64_t empty = size_area(size) & ~(board.own | board.other);
        uint64_t bit = square_bit(bits_nth(empty, (int)random_below(random, (uint32_t)left)));
        *(random_below(random, 16) < share ? &board.own : &board.other) |= bit;
    }
    return board;
}

Game random_game(int size, int empties, Random *random) {
    Game game = game_start(size);
    while (board_empties(game.now.board, size) > empties && !position_is_over(&game.now))
        game_play(&game, random_move(game.now.board, size, random));
    return game;
}
