#include "cloud/redis/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text_file.h"

Id id_random(void) {
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) != 0)
        bits = (uint64_t)(clock_seconds() * 1e9) ^ (uint64_t)getpid() << 40;
    Id id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64, bits);
    return id;
}

Id id_make(Id process, size_t shard, unsigned serial) {
    Id id;
    snprintf(id.text, sizeof id.text, "%.16s.%u-%u", process.text, (unsigned)shard, serial);
    return id;
}

Id id_of(const char *text) {
    Id id;
    snprintf(id.text, sizeof id.text, "%.47s", text);
    return id;
}

bool id_same_process(Id a, Id b) {
    return strncmp(a.text, b.text, PROCESS_DIGITS) == 0;
}

static Key key_join(const RedisAddress *address, const char *kind, const char *name) {
    Key key;
    snprintf(key.text, sizeof key.text, "flipfarm:%s:%.16s%.64s", address->pool, kind, name);
    return key;
}

Key key_of(const RedisAddress *address, const char *name) {
    return key_join(address, "", name);
}

Key key_of_games(const RedisAddress *address, Id term) {
    return key_join(address, "games:", term.text);
}

Key key_of_work(const RedisAddress *address, Id session) {
    return key_join(address, "work:", session.text);
}

Key key_of_weights(const RedisAddress *address, Hash hash) {
    return key_join(address, "weights:", hash_text(hash).text);
}

Key key_of_difference(const RedisAddress *address, Hash hash) {
    return key_join(address, "difference:", hash_text(hash).text);
}

bool worker_name_check(const char *name, Error *error) {
    bool ok = *name && strlen(name) <= MAX_WORKER_NAME_BYTES;
    for (size_t length = 0; ok && *name; name += length) {
        length = text_character_length(name);
        ok = length > 0 && (unsigned char)*name >= ' ' && *name != ':' && *name != '\x7f';
    }
    return ok || error_set(error, ERROR_INPUT,
                           "a worker's name is 1 to %d bytes of printable text without ':'",
                           MAX_WORKER_NAME_BYTES);
}
