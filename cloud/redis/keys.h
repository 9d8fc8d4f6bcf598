// What a pool keeps on each shard, under "flipfarm:POOL:". Every key expires.
//
//   manager          the live manager's term, which is also its lock on the pool
//   ended            set by a manager whose run is over, and deleted by the next
//   turn             a counter that deals workers out among the shards
//   games:TERM       a stream from all workers to the manager
//   work:SESSION     a stream from the manager to one worker; deleting it ends the session
//   weights:HASH     a blob that a present job needs, encoded whole: see blob_stock.h
//   difference:HASH  the same, encoded against a recent blob
//   versions         a stream with a notice of each blob; the last is the current one
//
// A term lasts as long as a manager's connection to a shard, and a session as long as a worker's
// within one term. Any fault ends them, and the ledger says what the next ones have to play.
#pragma once

#include "base/hash.h"
#include "cloud/redis/address.h"

enum {
    KEY_SECONDS = 120, // the life of a key that nobody renews
    ENDED_SECONDS = 24 * 3600,
    LOCK_MILLISECONDS = 4000,
    PROCESS_DIGITS = 16, // that start a term or a session, and name its process
    MAX_WORKER_NAME_BYTES = 100,
};

// A term or a session.
typedef struct {
    char text[48];
} Id;

typedef struct {
    char text[160];
} Key;

// The start of all the ids of a process.
Id id_random(void);
Id id_make(Id process, size_t shard, unsigned serial);
Id id_of(const char *text);
bool id_same_process(Id a, Id b);

Key key_of(const RedisAddress *address, const char *name);
Key key_of_games(const RedisAddress *address, Id term);
Key key_of_work(const RedisAddress *address, Id session);
Key key_of_weights(const RedisAddress *address, Hash hash);
Key key_of_difference(const RedisAddress *address, Hash hash);

// Having no ':' keeps a pool's workers apart from those of other kinds, and from its shards.
bool worker_name_check(const char *name, Error *error);
