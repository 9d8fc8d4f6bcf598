// One blob passed from host to host over TCP. The receiver connects, and says the token and in one
// byte whether it has the base. The source answers with an encoding. These calls block, so they
// belong on threads of their own.
#pragma once

#include <stdatomic.h>

#include "farm/blobs/memory_cache.h"

// The longest that either side spends on the bytes of a transfer, however they trickle.
double relay_seconds(const RelayTransfer *relay);

// Opens a free port on the transfer's address alone, and notes it there. Does not block.
// Returns the listening socket, or -1.
int relay_listen(RelayTransfer *relay, Error *error);

// Sends the blob to the first caller with the token. Closes the listener before it does, and on
// failure. The base and encodings come from `cache`.
bool relay_serve(int listener, const RelayTransfer *relay, Blob *blob, MemoryCache *cache,
                 const atomic_bool *stop, Error *error);

// The blob, checked against the hash. It is also put in `cache`, where the base comes from.
Blob *relay_fetch(const RelayTransfer *relay, MemoryCache *cache, const atomic_bool *stop,
                  Error *error);
