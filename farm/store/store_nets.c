#include "farm/store/store_nets.h"

#include "farm/play/job.h"
#include "net/files/weight_file.h"

HashText store_player_identity(const Player *player) {
    Buffer bytes = {0};
    job_encode(&(Job){.kind = JOB_MATCH, .players = {*player}}, &bytes);
    HashText hash = hash_text(hash_of(bytes.data, bytes.size));
    buffer_free(&bytes);
    return hash;
}

Path store_net_file(const char *folder, const char *identity) {
    return path_format("%s/nets/%s.safetensors", folder, identity);
}

static bool check_copy(const char *path, const Model *model, Error *error) {
    Hash file_hash;
    Model *copy = weight_file_read(path, &file_hash, error);
    if (!copy)
        return false;
    bool same = hash_equal(model_hash(copy), model_hash(model)) && file_has_hash(path, file_hash);
    model_release(copy);
    return same || error_set(error, ERROR_SYSTEM, "%s does not hold what was written to it", path);
}

bool store_keep_net(const char *folder, const Player *player, const Model *model, Error *error) {
    if (!model)
        return true;
    Path file = store_net_file(folder, store_player_identity(player).text), moved;
    if (check_copy(file.text, model, &(Error){0}))
        return true;
    return folder_make(path_format("%s/nets", folder).text, error) &&
           (!path_exists(file.text) || file_move_aside(file.text, &moved, error)) &&
           weight_file_write(file.text, model, NULL, error) && check_copy(file.text, model, error);
}
