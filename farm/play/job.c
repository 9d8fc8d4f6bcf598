#include "farm/play/job.h"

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

int job_player_count(const Job *job) {
    return job->kind == JOB_MATCH ? 2 : 1;
}

bool job_is_pure(const Job *job) {
    for (int i = 0; i < job_player_count(job); i++)
        if (player_is_outside(&job->players[i]) || job->players[i].seconds > 0)
            return false;
    return true;
}

bool job_has_targets(const Job *job) {
    return job->kind == JOB_EPISODES && job->players[0].kind == PLAYER_NET;
}

static void player_encode(const Player *player, Buffer *out) {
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

static bool player_decode(Reader *reader, Player *player) {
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

void job_encode(const Job *job, Buffer *out) {
    buffer_put_u32(out, BEHAVIOUR_VERSION);
    buffer_put_u8(out, job->kind);
    buffer_put_u8(out, (uint8_t)job->size);
    buffer_put_u64(out, job->seed);
    for (int i = 0; i < job_player_count(job); i++)
        player_encode(&job->players[i], out);
    if (job->kind == JOB_EPISODES) {
        buffer_put_u8(out, (uint8_t)job->exploration.opening_moves);
        buffer_put_f32(out, job->exploration.random_share);
        buffer_put_f32(out, job->exploration.temperature);
        buffer_put_u8(out, (uint8_t)job->exploration.temperature_moves);
    }
}

bool job_decode(Reader *reader, Job *job, Error *error) {
    *job = (Job){0};
    uint32_t version = reader_u32(reader);
    if (!reader->failed && version != BEHAVIOUR_VERSION)
        return error_set(error, ERROR_SYSTEM,
                         "the job has behaviour version %u, but this program plays version %d",
                         version, BEHAVIOUR_VERSION);
    job->kind = reader_u8(reader);
    job->size = reader_u8(reader);
    job->seed = reader_u64(reader);
    bool ok = job->kind <= JOB_MATCH && size_is_valid(job->size);
    for (int i = 0; ok && i < job_player_count(job); i++)
        ok = player_decode(reader, &job->players[i]);
    if (ok && job->kind == JOB_EPISODES) {
        Exploration *exploration = &job->exploration;
        exploration->opening_moves = reader_u8(reader);
        exploration->random_share = reader_f32(reader);
        exploration->temperature = reader_f32(reader);
        exploration->temperature_moves = reader_u8(reader);
        ok = within(exploration->random_share, 1) &&
             within(exploration->temperature, MAX_TEMPERATURE);
    }
    return (ok && !reader->failed) ||
           error_set(error, ERROR_SYSTEM, "the job is cut short or has a value out of range");
}
