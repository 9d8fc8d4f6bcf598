#include "farm/engines/allowlist.h"

#include "base/process/words.h"

static bool check_program(TextList programs, const char *program, Error *error) {
    if (text_list_has(&programs, program))
        return true;
    return error_set(error, ERROR_INPUT,
                     "it may not run the outside engine '%.120s'; its owner can allow that with "
                     "--allow-engine PROGRAM on the worker, or ?allow-engine=PROGRAM in an ssh:// "
                     "address, spelling the program just as the player does",
                     program);
}

bool allowlist_check(TextList programs, const Player *player, Error *error) {
    if (!player_is_outside(player))
        return true;
    Words words;
    if (!words_split(player->command, &words, error))
        return false;
    bool ok = check_program(programs, words.items[0], error);
    words_free(&words);
    return ok;
}
