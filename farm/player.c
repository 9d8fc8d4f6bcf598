#include "farm/player.h"

#include "engine/simple_players.h"

Player player_default(PlayerKind kind) {
    Player player = {.kind = kind};
    if (kind == PLAYER_MINIMAX)
        player.depth = 4;
    if (kind == PLAYER_NET)
        player.search = (SearchSettings){32, ROOT_AUTO, 0.7F};
    if (player_is_outside(&player))
        player.grace = 1;
    return player;
}

bool player_is_outside(const Player *player) {
    return player->kind == PLAYER_GTP || player->kind == PLAYER_NBOARD;
}

void player_encode(const Player *player, Buffer *out) {
    buffer_put_u8(out, player->kind);
    buffer_put_u8(out, (uint8_t)player->depth);
    buffer_put_u8(out, (uint8_t)player->exact);
    if (player->kind == PLAYER_NET) {
        buffer_put_u32(out, (uint32_t)player->search.simulations);
        buffer_put_u8(out, player->search.root);
        buffer_put_f32(out, player->search.exploration);
        buffer_put(out, player->model.bytes, HASH_SIZE);
    }
    buffer_put_f32(out, player->seconds);
    buffer_put_string(out, player->command);
    if (player_is_outside(player)) {
        buffer_put_f32(out, player->grace);
        buffer_put_f32(out, player->timeout);
    }
}

// False for NaN.
static bool within(float value, float max) {
    return value >= 0 && value <= max;
}

bool player_decode(Reader *reader, Player *player) {
    SearchSettings *search = &player->search;
    player->kind = reader_u8(reader);
    player->depth = reader_u8(reader);
    player->exact = reader_u8(reader);
    if (player->kind == PLAYER_NET) {
        search->simulations = (int)reader_u32(reader);
        search->root = reader_u8(reader);
        search->exploration = reader_f32(reader);
        reader_copy(reader, player->model.bytes, HASH_SIZE);
    }
    player->seconds = reader_f32(reader);
    reader_string(reader, player->command, sizeof player->command);
    if (player_is_outside(player)) {
        player->grace = reader_f32(reader);
        player->timeout = reader_f32(reader);
    }
    if (player->kind == PLAYER_NBOARD && (player->depth < 1 || player->depth > MAX_NBOARD_DEPTH))
        return false;
    if (player->kind == PLAYER_MINIMAX && (player->depth < 1 || player->depth > MAX_MINIMAX_DEPTH))
        return false;
    return player->kind < PLAYER_KINDS && player->exact <= SQUARES && search->simulations >= 0 &&
           search->simulations <= MAX_SIMULATIONS && search->root <= ROOT_AUTO &&
           within(search->exploration, MAX_EXPLORATION) &&
           within(player->seconds, MAX_MOVE_SECONDS) && within(player->grace, MAX_MOVE_SECONDS) &&
           within(player->timeout, MAX_MOVE_SECONDS);
}
