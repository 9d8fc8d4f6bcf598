// Tries a worker's commands to no effect. A side that Redis refuses cannot tell the other, so each
// finds the cause for itself.
#pragma once

#include "cloud/redis/mailbox.h"

// With a mailbox that listens, which gets an empty letter.
bool probe_with(Mailbox *mailbox, const RedisAddress *address, Error *error);

// With a mailbox of its own, named as that of a session.
bool probe_alone(const RedisAddress *address, Id session, Hurry hurry, Error *error);
